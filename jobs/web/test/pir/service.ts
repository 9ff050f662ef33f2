// A table of 500 callers, and its servers.

import type { ChildProcess } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";

import type { SessionOptions } from "hushmill/pir";

import { Sandbox } from "../support.js";

export class Service extends Sandbox {
  readonly #servers: ChildProcess[] = [];

  /** The key `n` has the value `${word} n`. */
  pack(word: string, options: string): void {
    const rows = Array.from({ length: 500 }, (_, key) => `${key},${word} ${key}\n`);
    writeFileSync(this.path("t.csv"), `phone,name\n${rows.join("")}é,""\n`);
    this.run(`pir pack t.csv --key phone --value name ${options} --out lib`);
  }

  async serve(nodes: number, isEncrypted: boolean, options = ""): Promise<SessionOptions> {
    const start = async (command: string) => {
      const server = await this.start(`pir ${command} --library lib/public ${options}`);
      this.#servers.push(server.process);
      return server.url;
    };
    return {
      nodes: await Promise.all(Array.from({ length: nodes }, () => start("serve"))),
      keyServer: isEncrypted ? await start("keys --secret lib/secret") : undefined,
      publisher: readFileSync(this.path("lib/public/publisher.pub"), "utf8"),
    };
  }

  /** Has the servers offer the next generation in place of this one. */
  publish(word: string): void {
    renameSync(this.path("lib"), this.path("old"));
    this.pack(word, "--from old");
    for (const server of this.#servers) {
      server.kill("SIGHUP");
    }
  }
}
