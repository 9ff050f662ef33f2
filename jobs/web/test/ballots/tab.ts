// The built package in a page of Chromium.

import type * as Ballots from "hushmill/ballots";
import type { BrowserContext } from "playwright-core";

import type { Deployment } from "./deployment.js";

export const ENTRY = "/dist/browser/ballots.js";

/** Opens a tab whose clock stands at `now`, and a reporter in it. */
export async function openTab(
  profile: BrowserContext,
  site: Deployment,
  client: string,
  now: number,
) {
  const page = await profile.newPage();
  await page.addInitScript((now) => (Date.now = () => now), now);
  await page.goto(site.url);
  const reporter = await page.evaluateHandle(
    async ({ entry, ...options }) => {
      const { Reporter } = (await import(entry)) as typeof Ballots;
      return Reporter.open({ ...options, bucket: "nz" });
    },
    { entry: ENTRY, collector: `/${client}`, campaign: site.campaign },
  );
  return {
    page,
    reporter,
    record: (ad: string, counter: string) =>
      reporter.evaluate((it, { ad, counter }) => it.record(ad, counter), { ad, counter }),
    waiting: () => reporter.evaluate(async (it) => (await it.status()).waiting),
  };
}
