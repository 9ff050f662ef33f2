// The package as `npm pack` makes it, installed outside the checkout.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { date, Deployment } from "../ballots/deployment.js";

test("it installs, type-checks, and shares its storage among processes that then end", async (t) => {
  const site = new Deployment("--ads 3");
  t.after(() => site.close());
  await site.open(["shoes"]);
  const run = async (cwd: string, program: string, ...words: string[]) =>
    (await promisify(execFile)(program, words, { cwd, timeout: 120_000 })).stdout.trim();

  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", site.folder];
  const archive = await run(".", "npm", ...pack);
  writeFileSync(site.path("package.json"), '{"type": "module", "private": true}');
  await run(site.folder, "npm", "install", "--prefer-offline", "--no-audit", `./${archive}`);
  const options = { collector: `${site.url}/ann`, campaign: site.campaign, bucket: "nz" };
  writeFileSync(
    site.path("app.ts"),
    `import { Reporter } from "hushmill/ballots";
     const reporter = await Reporter.open({ ...${JSON.stringify(options)}, storage: "state" });
     for (let click = 0; click < 10; click++) await reporter.record("shoes", "click");
     await reporter.flush();
     // @ts-expect-error The types are not \`any\`.
     export const wrong = () => reporter.record("shoes");`,
  );
  const tsc = resolve("node_modules/typescript/bin/tsc");
  await run(site.folder, process.execPath, tsc, "--strict", "--module", "nodenext", "app.ts");
  await Promise.all([1, 2].map(() => run(site.folder, process.execPath, "app.js")));
  assert.deepEqual((await site.night()).counts, [`${date(0)} nz shoes click 20`]);
});
