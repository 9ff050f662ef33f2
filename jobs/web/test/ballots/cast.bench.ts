// A ballot at 4,000 ads in Chromium, beside its bare scalar multiplications in the same WebAssembly.

import { cpus } from "node:os";

import { chromium } from "playwright-core";

import { CHROMIUM } from "../support.js";
import { Deployment, noon } from "./deployment.js";
import { openTab } from "./tab.js";

const ROUNDS = 8;
const POINTS = 8000;
const EVENTS = 20;

const site = await new Deployment("--ads 4000 --counters view,b,c,d,e,f,g,h").open();
const browser = await chromium.launch(CHROMIUM);
const { page, reporter, record } = await openTab(await browser.newContext(), site, "ann", noon(0));

/** Times `flush`, the worker in it that makes the ballot, and the page's longest pause meanwhile. */
async function timeBallot() {
  for (let ad = 0; ad < EVENTS; ad++) {
    await record(String(199 * ad), "view");
  }
  return reporter.evaluate(async (reporter) => {
    const [began, Untimed] = [performance.now(), Worker];
    let [last, pause, making] = [began, 0, Infinity];
    const timer = setInterval(() => {
      pause = Math.max(pause, performance.now() - last);
      last = performance.now();
    }, 4);
    globalThis.Worker = class extends Untimed {
      constructor(url: string | URL, options?: WorkerOptions) {
        const started = performance.now();
        super(url, options);
        this.addEventListener("message", () => (making = performance.now() - started));
      }
    };
    await reporter.flush();
    globalThis.Worker = Untimed;
    clearInterval(timer);
    return { making, whole: performance.now() - began, pause };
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
  let [making, whole, floor, pause] = [Infinity, Infinity, Infinity, 0];
  for (let round = 0; round < ROUNDS; round++) {
    const timed = await timeBallot();
    [making, whole] = [Math.min(making, timed.making), Math.min(whole, timed.whole)];
    pause = Math.max(pause, timed.pause);
    floor = Math.min(floor, await timeFloor());
  }
  const { verdicts } = await site.night();
  if (verdicts.accepted !== ROUNDS) {
    throw new Error(`the night did not accept one ballot a round: ${JSON.stringify(verdicts)}`);
  }
  console.log(`Chromium ${browser.version()} on ${cpus()[0]?.model}, best of ${ROUNDS}`);
  const row = (ms: number) => ({ ms: Math.round(ms), "of bare": Number((ms / floor).toFixed(2)) });
  console.table({
    [`${POINTS} bare scalar multiplications`]: row(floor),
    "a ballot, from the start of its worker": row(making),
    "the same, with storage and upload": row(whole),
    "the page's longest pause, of all rounds": { ms: Math.round(pause) },
  });
} finally {
  await browser.close();
  site.close();
}
