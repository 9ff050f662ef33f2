// From several profiles of headless Chromium, through the collector, to the night's counts.

import assert from "node:assert/strict";
import { test } from "node:test";

import { type BrowserContext, chromium } from "playwright-core";

import { CHROMIUM, eventually } from "../support.js";
import { date, Deployment, noon } from "./deployment.js";
import { ENTRY, openTab } from "./tab.js";

const ADS = ["shoes", "hats", "socks"];

test("profiles record across a restart and an outage, and the night counts it all", async (t) => {
  const site = new Deployment("--ads 500 --counters view,click,unique_view,unique_click");
  const profiles: BrowserContext[] = [];
  t.after(async () => {
    // They write to the site's folder until they have closed.
    await Promise.all(profiles.map((profile) => profile.close()));
    site.close();
  });
  await site.open(ADS);
  const launch = async (client: string) => {
    const profile = await chromium.launchPersistentContext(site.path(client), CHROMIUM);
    profiles.push(profile);
    return profile;
  };
  const truth = new Map<string, number>();
  const seen = new Set<string>();
  type Tab = Awaited<ReturnType<typeof openTab>>;
  const record = (client: string, tab: Tab, ad: string, counter: string) => {
    const isFirst = seen.size < seen.add(`${client} ${ad} ${counter}`).size;
    for (const name of isFirst ? [counter, `unique_${counter}`] : [counter]) {
      truth.set(`${ad} ${name}`, (truth.get(`${ad} ${name}`) ?? 0) + 1);
    }
    return tab.record(ad, counter);
  };
  const uploadsOf = (client: string) => site.uploads.filter((it) => it.client === client);
  const hasSent = (client: string, tab: Tab, ballots: number) =>
    eventually(`${client} has sent`, async () => {
      return uploadsOf(client).length >= ballots && (await tab.waiting()) === 0;
    });

  // Yesterday.
  const [idle, busy, unlucky] = [
    await launch("idle"),
    await launch("busy"),
    await launch("unlucky"),
  ];
  await (await openTab(idle, site, "idle", noon(-1))).page.close();
  const tabs = await Promise.all([0, 1].map(() => openTab(busy, site, "busy", noon(-1))));
  await Promise.all(
    tabs.flatMap((tab) =>
      [...ADS, ...ADS, ...ADS, ...ADS].map((ad) => record("busy", tab, ad, "view")),
    ),
  );
  await record("unlucky", await openTab(unlucky, site, "unlucky", noon(-1)), "socks", "click");
  for (const counter of ["view", "view", "click"]) {
    const profile = await launch("restarted");
    await record("restarted", await openTab(profile, site, "restarted", noon(-1)), "hats", counter);
    await profile.close();
  }
  assert.equal(site.uploads.length, 0);

  // Today.
  await hasSent("idle", await openTab(idle, site, "idle", noon(0)), 1);
  await hasSent(
    "restarted",
    await openTab(await launch("restarted"), site, "restarted", noon(0)),
    1,
  );
  await Promise.all([idle, busy, unlucky].flatMap((it) => it.pages()).map((page) => page.close()));
  const busyTabs = await Promise.all([0, 1].map(() => openTab(busy, site, "busy", noon(0))));
  await Promise.all(busyTabs.map((tab) => hasSent("busy", tab, 2)));

  // The collector is killed under this upload, and stays down for some retries.
  let killed: Promise<void> | undefined;
  site.meddle = () => {
    killed ??= site.stopCollector("SIGKILL");
    return undefined;
  };
  const tab = await openTab(unlucky, site, "unlucky", noon(0));
  await eventually("the upload has failed", () => killed !== undefined);
  const requests = site.requests;
  await eventually("it has retried", () => site.requests >= requests + 2);
  await site.startCollector();
  await hasSent("unlucky", tab, 2);

  const [first, second] = uploadsOf("unlucky");
  assert.deepEqual(first?.ballot, second?.ballot);
  assert.equal(new Set(site.uploads.map(({ ballot }) => ballot.length)).size, 1);
  const counts = [...truth].map(([name, count]) => `${date(-1)} nz ${name} ${count}`).sort();
  assert.deepEqual(await site.night(), { verdicts: { accepted: 5 }, counts });
});

test("a reporter runs within a worker, and reaches a collector of another origin", async (t) => {
  const site = new Deployment("--ads 3");
  const browser = await chromium.launch(CHROMIUM);
  t.after(async () => {
    await browser.close();
    site.close();
  });
  await site.open();
  const collect = "ballots collect --campaign keys/campaign.pub --client-header x-client --out in";
  const other = await site.start(`${collect} --allow-origin ${site.url}`);
  const page = await browser.newPage();
  await page.goto(site.url);
  const inWorker = (collector: string, prelude = "") => {
    const options = JSON.stringify({ collector, campaign: site.campaign, bucket: "nz" });
    const script = `${prelude}
      const { Reporter } = await import("${site.url}${ENTRY}");
      const reporter = await Reporter.open(${options});
      await reporter.record(2, "click");
      const outcome = await reporter.flush().then(() => "sent", (error) => error.code);
      await reporter.close();
      postMessage(outcome);`;
    return page.evaluate((script) => {
      const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
      const worker = new Worker(url, { type: "module" });
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    }, script);
  };
  // No front end stands before these two, so the one that may be read says that it lacks an id.
  assert.equal(await inWorker(site.collectorUrl), "unreachable");
  assert.equal(await inWorker(other.url), "no_client");
  assert.equal(await inWorker(`${site.url}/ann`), "sent");
  // As in a service worker.
  assert.equal(await inWorker(`${site.url}/ann`, "delete globalThis.Worker;"), "sent");
  assert.deepEqual((await site.night()).counts, [`${date(0)} nz 2 click 4`]);
});
