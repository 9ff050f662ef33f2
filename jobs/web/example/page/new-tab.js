// A new-tab page with one ad. A real one needs only `Reporter.open` and the two calls of `record`.

import { Reporter } from "hushmill/ballots";

import { ADS } from "./ads.js";

const COLUMNS = ["view", "unique_view", "click", "unique_click"];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

const reporter = await Reporter.open({
  collector: "/",
  campaign: document.querySelector("meta[name=campaign]")?.getAttribute("content") ?? "",
  bucket: "everyone",
  onError: (error) => (part("error").textContent = error.message),
});

let shown = Math.floor(Math.random() * ADS.length);

async function showNextAd() {
  shown = (shown + 1) % ADS.length;
  const ad = /** @type {(typeof ADS)[number]} */ (ADS[shown]);
  part("brand").textContent = ad.brand;
  part("line").textContent = ad.line;
  part("action").textContent = "Take a look";
  document.body.style.setProperty("--hue", String(ad.hue));
  part("ad").onclick = async () => {
    await reporter.record(ad.id, "click");
    part("action").textContent = "Click recorded";
    await refresh();
  };
  await reporter.record(ad.id, "view");
  await refresh();
}

async function refresh() {
  const [now, { waiting, dueAt }] = [new Date(), await reporter.status()];
  const texts = {
    clock: now.toLocaleTimeString([], { timeStyle: "short" }),
    date: now.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" }),
    waiting: `${counted(waiting, "event")} waiting`,
    due: dueAt.toLocaleString([], { weekday: "long", hour: "numeric", minute: "2-digit" }),
  };
  for (const [id, text] of Object.entries(texts)) {
    // A screen reader would repeat text that is set again.
    if (part(id).textContent !== text) {
      part(id).textContent = text;
    }
  }
}

async function send() {
  const { waiting } = await reporter.status();
  await reporter.flush();
  return waiting === 0 ? "Sent a blank ballot" : `Sent ${counted(waiting, "event")}`;
}

async function runNight() {
  const response = await fetch("/night", { method: "POST" });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  /** @type {unknown} */
  const answer = await response.json();
  const report = /** @type {string[][]} */ (answer);
  const rows = /** @type {HTMLTableSectionElement} */ (part("rows"));
  rows.replaceChildren();
  for (const { id, brand } of ADS) {
    const counts = COLUMNS.map((name) => report.find((it) => it[0] === id && it[1] === name)?.[2]);
    const row = rows.insertRow();
    for (const text of [brand, ...counts]) {
      row.insertCell().textContent = text ?? "0";
    }
  }
  part("report").hidden = false;
  return "All ballots so far are verified and counted";
}

/** @type {(button: string, status: string, busy: string, work: () => Promise<string>) => void} */
function whenPressed(button, status, busy, work) {
  part(button).onclick = async () => {
    if (part(button).ariaDisabled) {
      return;
    }
    part(button).ariaDisabled = "true";
    part(status).textContent = busy;
    part("error").textContent = "";
    part(status).textContent = await work().catch(messageOf);
    part(button).ariaDisabled = null;
    await refresh();
  };
}

whenPressed("send", "sent", "Encrypting…", send);
whenPressed("night", "counted", "Verifying and adding up…", runNight);
part("next").onclick = showNextAd;
setInterval(() => void refresh(), 1000);

// A tab that opens in the background has shown nothing yet.
if (document.hidden) {
  await new Promise((resolve) => document.addEventListener("visibilitychange", resolve));
}
await showNextAd();
