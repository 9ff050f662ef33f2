// The operator's side of the example: a campaign, its collector and its nights, in one folder.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const HUSHMILL = process.env.HUSHMILL ?? "hushmill";

/** `ballots report` ends so while a night is still open, as today's is. */
const NOT_FINAL = 3;

const JOB = `campaign = "keys/campaign.pub"
keys = ["keys/trustee-1.key"]
catalog = "catalog.csv"
input = "ballots/{date}"
windows = ["{date}", "{date-1}"]
close = "{date-1}"
out = "runs/{date}"
`;

const today = () => new Date().toISOString().slice(0, 10);

export class Operator {
  #folder;
  #firstNight = today();
  #adminUrl = "";
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #collector;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  /**
   * Returns the campaign's id. A real one needs far more than one client behind each count.
   * @param {string[]} ads
   */
  makeCampaign(ads) {
    const rows = ads.map((ad, slot) => `${slot},${ad}\n`);
    writeFileSync(join(this.#folder, "catalog.csv"), `slot,ad\n${rows.join("")}`);
    writeFileSync(join(this.#folder, "nightly.toml"), JOB);
    const counters = "--counters view,click,unique_view,unique_click";
    const summary = this.#run(
      `ballots keygen --ads 100 ${counters} --min-clients 1 --out keys --json`,
    );
    return /"campaign":"(\w+)"/.exec(summary)?.[1] ?? "";
  }

  /** Returns its URL. */
  async startCollector() {
    const command =
      "ballots collect --campaign keys/campaign.pub --catalog catalog.csv --client-header X-Client " +
      "--out ballots --file-seconds 1 --admin-listen 127.0.0.1:0";
    console.log(`$ hushmill ${command} &`);
    const collector = spawn(HUSHMILL, command.split(" "), {
      cwd: this.#folder,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.#collector = collector;
    const urls = [];
    for await (const line of createInterface(collector.stdout)) {
      if (urls.push(line.replace(/.* /, "")) === 2) {
        this.#adminUrl = urls[1] ?? "";
        return urls[0] ?? "";
      }
    }
    throw new Error("the collector did not start");
  }

  /** Counts what has arrived, and returns the report's rows: ad, counter and count. */
  async runNight() {
    const metrics = async () => (await fetch(`${this.#adminUrl}/metrics`)).text();
    while (!/^hushmill_collect_unpublished 0$/m.test(await metrics())) {
      await sleep(100);
    }
    if (!existsSync(join(this.#folder, "ballots", today()))) {
      throw new Error("No ballot has arrived today. Send one first.");
    }
    const report = join(this.#folder, "report.csv");
    rmSync(report, { force: true });
    console.log(this.#run(`run nightly.toml --date ${today()} --quiet`));
    const nights = `--from ${this.#firstNight} --to ${today()}`;
    this.#run(`ballots report nightly.toml ${nights} --out report.csv`, NOT_FINAL);
    const table = readFileSync(report, "utf8");
    console.log(table);
    const [, ...rows] = table.trim().split(/\r?\n/);
    return rows.map((row) => row.split(","));
  }

  async stop() {
    if (this.#collector?.exitCode === null && this.#collector.kill()) {
      await once(this.#collector, "exit");
    }
  }

  /** @param {string} command */
  #run(command, allowedStatus = 0) {
    console.log(`$ hushmill ${command}`);
    const ran = spawnSync(HUSHMILL, command.split(" "), { cwd: this.#folder, encoding: "utf8" });
    if (ran.status !== 0 && ran.status !== allowedStatus) {
      throw ran.error ?? new Error(ran.stderr || ran.stdout);
    }
    return ran.stdout;
  }
}
