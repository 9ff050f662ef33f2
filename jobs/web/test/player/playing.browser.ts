// The player in headless Chromium. HUSHMILL_SCREENSHOTS names a folder for pictures of it.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium, type Page } from "playwright-core";

import { FILM, FILM_SECONDS, MARKUP, NOTES, Site } from "./site";

const browser = await chromium.launch({
  executablePath: process.env.HUSHMILL_CHROMIUM ?? "/usr/bin/chromium",
  // Nothing beyond loopback can be reached.
  args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const site = new Site();
after(async () => {
  site.close();
  await browser.close();
});

/** A page, with the errors that it logs and the requests that it and its worker make. */
async function visit(url: string) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 820 } });
  const errors: string[] = [];
  const requests: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  page.context().on("request", (request) => {
    if (request.method() !== "GET") {
      requests.push(
        `${request.method()} ${request.url()} ${request.postDataBuffer()?.length ?? 0}`,
      );
    }
  });
  await page.goto(url);
  return { page, errors, requests };
}

const choose = (page: Page, name: string) => page.getByText(name, { exact: true }).click();

const shows = (page: Page, id: string, text: string | RegExp) =>
  page.locator(`#${id}`, { hasText: text }).waitFor();

async function photograph(page: Page, name: string): Promise<void> {
  const folder = process.env.HUSHMILL_SCREENSHOTS;
  if (folder) {
    await page.screenshot({ path: join(folder, `${name}.png`) });
  }
}

test("a film starts before its download ends, cannot skip, and plays to its end", async () => {
  // These nodes hold each column back until it is nearly due.
  const { page, errors } = await visit(await site.serve({ patience: 0.9 }));
  await choose(page, FILM);
  const video = page.locator("video");
  const downloadAtStart = await video.evaluate(async (video: HTMLVideoElement) => {
    while (video.currentTime === 0) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return document.querySelector("#download")?.textContent;
  });
  assert.match(downloadAtStart ?? "", /^\d\d?%$/);
  await shows(page, "startup", /^\d+\.\d s$/);
  await shows(page, "ahead", /^\d+\.\d s$/);
  await photograph(page, "playing");

  await page.click("#toggle");
  await shows(page, "download", "Complete");
  const skipped = await video.evaluate(async (video: HTMLVideoElement) => {
    const before = video.currentTime;
    video.currentTime = video.duration;
    await new Promise((resolve) => (video.onseeked = resolve));
    return video.currentTime - before;
  });
  assert.ok(skipped < 0.2, `skipped ${skipped} s`);
  await page.click("#back");
  await shows(page, "time", /^0:00/);

  await page.click("#toggle");
  await shows(page, "state", "Ended");
  const end = await video.evaluate((video: HTMLVideoElement) => ({
    time: video.currentTime,
    played: [video.played.length, video.played.start(0)],
    frames: video.getVideoPlaybackQuality().totalVideoFrames,
    hasControls: video.controls,
  }));
  assert.ok(Math.abs(end.time - FILM_SECONDS) < 0.2 && end.frames >= 14 * FILM_SECONDS);
  assert.deepEqual([end.played, end.hasControls], [[1, 0], false]);
  assert.deepEqual([await page.isVisible("#error"), errors], [false, []]);
  await page.close();
});

test("markup stays text, and a clip and a file that fails make the same requests", async () => {
  const { page, errors, requests } = await visit(await site.serve());
  await choose(page, MARKUP);
  await shows(page, "state", "Ended");
  await shows(page, "download", "Complete");
  assert.deepEqual(await page.locator("bdi").allTextContents(), [MARKUP, FILM, NOTES]);
  assert.equal(await page.textContent("#title"), MARKUP);
  assert.equal(await page.locator("img, b").count(), 0);
  const forTheClip = requests.splice(0).sort();
  assert.equal(forTheClip.length, 4, "a key, and an answer from each machine");

  await choose(page, NOTES);
  await shows(page, "error", "not a WebM file");
  await shows(page, "download", "Complete");
  await photograph(page, "error");
  assert.deepEqual([requests.sort(), errors], [forTheClip, []]);

  await page.fill("#filter", "FILM");
  assert.deepEqual(await page.locator("bdi").allTextContents(), [FILM]);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
  await page.close();
});

test("a long title in several rows is buffered only a minute ahead, and plays through", async () => {
  site.encode("talk.webm", "-t 90 -c:a libopus -b:a 16k -compression_level 0");
  site.pack("--row-size 70000 --split --out split");
  const { page, errors } = await visit(await site.serve({ library: "split" }));
  await choose(page, "talk.webm");
  await shows(page, "download", "Complete");
  await shows(page, "ahead", /^(59|6\d)\./);
  await page.locator("video").evaluate((video: HTMLVideoElement) => (video.playbackRate = 16));
  await shows(page, "state", "Ended");
  await shows(page, "time", "1:30 / 1:30");
  assert.deepEqual([await page.isVisible("#error"), errors], [false, []]);
  await page.close();
});

test("a corrupt answer is reported, and downloaded to its end", async () => {
  const { page } = await visit(await site.serve({ corruptAt: 9000 }));
  await choose(page, FILM);
  await shows(page, "error", "Chunk 2 is not what the publisher signed");
  await shows(page, "download", "Complete");
  await page.close();
});

test("a node that does not allow the page is named", async () => {
  const { page } = await visit(await site.serve({ allowsPlayer: false }));
  await shows(page, "error", /Cannot reach http:\/\/127\.0\.0\.1:\d+.*--player-origin/);
  await page.close();
});
