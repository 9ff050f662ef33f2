// What the tests share: the real command, servers on loopback, and Chromium.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import type { Page } from "playwright-core";

export const HUSHMILL = resolve(process.env.HUSHMILL ?? "../../target/debug/hushmill");

export const CHROMIUM = {
  executablePath: process.env.HUSHMILL_CHROMIUM ?? "/usr/bin/chromium",
  // Nothing beyond loopback can be reached.
  args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
};

export const DESKTOP = { viewport: { width: 1200, height: 820 } };
export const PHONE = { viewport: { width: 375, height: 720 }, isMobile: true, hasTouch: true };

/** A scratch folder, and the servers that run in it. */
export class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), "hushmill-web-"));
  readonly #processes: ChildProcess[] = [];
  readonly #servers: Server[] = [];

  path(name: string): string {
    return join(this.folder, name);
  }

  run(command: string): string {
    const words = [...command.split(" ").filter(Boolean), "--quiet"];
    return execFileSync(HUSHMILL, words, { cwd: this.folder, encoding: "utf8" });
  }

  /** Starts one of hushmill's servers. */
  async start(command: string): Promise<{ url: string; process: ChildProcess }> {
    const process = spawn(HUSHMILL, command.split(" ").filter(Boolean), {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#processes.push(process);
    for await (const line of createInterface(process.stdout)) {
      return { url: line.replace("listening on ", ""), process };
    }
    throw new Error(`hushmill ${command} did not start`);
  }

  /** Starts a server of the test's own, and gives its URL. */
  async listen(server: Server): Promise<string> {
    this.#servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  close(): void {
    for (const process of this.#processes) {
      process.kill("SIGKILL");
    }
    for (const server of this.#servers) {
      server.close().closeAllConnections();
    }
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
  }
}

export async function stop(process: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  process.kill(signal);
  await once(process, "exit");
}

export async function eventually(what: string, holds: () => boolean | Promise<boolean>) {
  for (const deadline = performance.now() + 60_000; !(await holds());) {
    if (performance.now() > deadline) {
      throw new Error(`gave up waiting until ${what}`);
    }
    await sleep(20);
  }
}

/** HUSHMILL_SCREENSHOTS names a folder for pictures of the pages. */
export async function photograph(page: Page, name: string, fullPage = false): Promise<void> {
  const folder = process.env.HUSHMILL_SCREENSHOTS;
  if (folder) {
    await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
  }
}
