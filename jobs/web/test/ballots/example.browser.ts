// The example, as its visitor meets it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { CHROMIUM, DESKTOP, HUSHMILL, PHONE, photograph, stop } from "../support.js";

test("the report shows what two visitors saw and clicked", async (t) => {
  const example = spawn(process.execPath, ["example/serve.js"], {
    env: { ...process.env, HUSHMILL },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const browser = await chromium.launch(CHROMIUM);
  t.after(() => Promise.all([browser.close(), stop(example, "SIGTERM")]));
  const url = await new Promise<string>((resolve) => {
    createInterface(example.stdout).on("line", (line) => {
      if (line.startsWith("Open ")) {
        resolve(line.slice("Open ".length));
      }
    });
  });

  const sums = [0, 0, 0, 0];
  const visitors = { desktop: DESKTOP, phone: { ...PHONE, colorScheme: "dark" as const } };
  for (const [name, device] of Object.entries(visitors)) {
    const page = await browser.newPage(device);
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(url);
    await page.getByText("1 event waiting").waitFor();
    if (name === "desktop") {
      await page.click("#night");
      await page.getByText("No ballot has arrived").waitFor();
    }
    for (const id of ["next", "next", "next", "next", "ad", "ad"]) {
      await page.click(`#${id}`);
    }
    await page.getByText("7 events waiting").waitFor();
    await page.click("#send");
    await page.getByText("Sent 7 events").waitFor();
    await page.click("#night");
    await page.getByText("verified and counted").waitFor();
    await photograph(page, `example-${name}`, true);

    for (const [column, added] of [5, 4, 2, 1].entries()) {
      const cells = await page.locator(`#rows td:nth-child(${column + 2})`).allTextContents();
      sums[column] = (sums[column] ?? 0) + added;
      assert.equal(
        cells.reduce((sum, cell) => sum + Number(cell), 0),
        sums[column],
      );
    }
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.deepEqual([width, errors], [device.viewport.width, []]);
  }
});
