// Node. URLs are relative to dist/node/.

import { once } from "node:events";
import { mkdir, open, readFile, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parentPort, Worker, workerData } from "node:worker_threads";

import lockfile from "proper-lockfile";

import type { Bytes } from "../bytes.js";
import type { Call, Reply } from "../calls.js";
import type { Store } from "../store.js";
import type { Platform } from "./platform.js";

/** A lock is waited for ten minutes. That of a process that died is taken after ten seconds. */
const LOCKING = {
  realpath: false,
  stale: 10_000,
  retries: { retries: 6000, minTimeout: 5, maxTimeout: 100 },
  // The library would end the process, as after a laptop's sleep with a second process waiting.
  onCompromised: () => undefined,
};

/** For each lock's path, the last in this process's line for it. */
const lines = new Map<string, Promise<unknown>>();

async function readWasm(): Promise<Bytes> {
  return new Uint8Array(await readFile(new URL("../hushmill.wasm", import.meta.url)));
}

async function askWorker(call: Call): Promise<Reply> {
  // The application's flags, such as --eval, are not for this file.
  const options = { workerData: call, execArgv: [] };
  const worker = new Worker(new URL("./worker.js", import.meta.url), options);
  return (await once(worker, "message"))[0] as Reply;
}

function serveParent(answer: (call: Call) => Promise<Reply>): void {
  void answer(workerData as Call).then((reply) => parentPort?.postMessage(reply));
}

class Folder implements Store {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  async read(name: string): Promise<Bytes | undefined> {
    try {
      return new Uint8Array(await readFile(join(this.#path, name)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") {
        return undefined;
      }
      throw error;
    }
  }

  async write(name: string, value: Bytes): Promise<void> {
    const aside = join(this.#path, `${name}.new`);
    const file = await open(aside, "w", 0o600);
    await file
      .writeFile(value)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(aside, join(this.#path, name));
    // Windows cannot sync a folder.
    if (process.platform !== "win32") {
      const folder = await open(this.#path);
      await folder.sync().finally(() => folder.close());
    }
  }

  locked<T>(lock: string, work: () => Promise<T>): Promise<T> {
    const path = join(this.#path, lock);
    const hold = async () => {
      const release = await lockfile.lock(path, LOCKING);
      return work().finally(release);
    };
    const turn = (lines.get(path) ?? Promise.resolve()).then(hold, hold);
    lines.set(path, turn);
    return turn;
  }
}

async function openStore(place: string | undefined, name: string): Promise<Store> {
  if (!place) {
    throw new TypeError("in Node, `storage` must name a folder that outlasts the process");
  }
  const path = resolve(place, name);
  await mkdir(path, { recursive: true, mode: 0o700 });
  return new Folder(path);
}

export const platform: Platform = { readWasm, askWorker, serveParent, openStore };
