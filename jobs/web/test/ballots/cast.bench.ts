// A ballot at 4,000 ads in Chromium, beside its bare scalar multiplications in the same WebAssembly.

import { cpus } from "node:os";

import { chromium } from "playwright-core";

import { CHROMIUM } from "../support.js";
import { Deployment, noon } from "./deployment.js";
import { openTab } from "./tab.js";

const ROUNDS = 5;
const POINTS = 8000;
const EVENTS = 20;

const site = await new Deployment("--ads 4000 --counters view,b,c,d,e,f,g,h").open();
const browser = await chromium.launch(CHROMIUM);
const { page, reporter, record } = await openTab(await browser.newContext(), site, "ann", noon(0));

/** The whole of `flush`, with its worker, storage and upload, and the page's longest pause in it. */
async function timeBallot() {
  for (let ad = 0; ad < EVENTS; ad++) {
    await record(String(199 * ad), "view");
  }
  return reporter.evaluate(async (reporter) => {
    const began = performance.now();
    let [last, pause] = [began, 0];
    const timer = setInterval(() => {
      pause = Math.max(pause, performance.now() - last);
      last = performance.now();
    }, 4);
    await reporter.flush();
    clearInterval(timer);
    return { ms: performance.now() - began, pause };
  });
}

/** The package's worker is started and has compiled its code before the clock starts. */
function timeFloor(): Promise<number> {
  return page.evaluate(async (points) => {
    const worker = new Worker("/dist/browser/worker.js", { type: "module" });
    const multiply = (count: number) => {
      worker.postMessage({ name: "ballots_floor", inputs: [new TextEncoder().encode(`${count}`)] });
      return new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => ("error" in data ? reject : resolve)(data);
      });
    };
    await multiply(1000);
    const began = performance.now();
    await multiply(points);
    worker.terminate();
    return performance.now() - began;
  }, POINTS);
}

try {
  let [ballot, floor, pause] = [Infinity, Infinity, 0];
  for (let round = 0; round < ROUNDS; round++) {
    const timed = await timeBallot();
    [ballot, pause] = [Math.min(ballot, timed.ms), Math.max(pause, timed.pause)];
    floor = Math.min(floor, await timeFloor());
  }
  const { verdicts } = await site.night();
  if (verdicts.accepted !== ROUNDS) {
    throw new Error(`the night did not accept one ballot a round: ${JSON.stringify(verdicts)}`);
  }
  console.log(`Chromium ${browser.version()} on ${cpus()[0]?.model}, best of ${ROUNDS}`);
  console.table({
    "a ballot, from flush to its acknowledgement (ms)": Math.round(ballot),
    [`${POINTS} bare scalar multiplications (ms)`]: Math.round(floor),
    "ballot / bare": Number((ballot / floor).toFixed(2)),
    "the page's longest pause, of all rounds (ms)": Math.round(pause),
    "a ballot's bytes": site.uploads[0]?.ballot.length,
  });
} finally {
  await browser.close();
  site.close();
}
