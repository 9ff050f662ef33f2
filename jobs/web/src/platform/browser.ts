// Pages and workers. URLs are relative to dist/browser/, in the form that bundlers look for.

import type { Bytes } from "../bytes.js";
import { answer, type Call, type Reply } from "../calls.js";
import type { Store } from "../store.js";
import type { Platform } from "./platform.js";

const VALUES = "values";

async function readWasm(): Promise<Bytes> {
  const response = await fetch(new URL("../hushmill.wasm", import.meta.url));
  if (!response.ok) {
    throw new Error(`cannot load ${response.url}: status ${response.status}`);
  }
  return new Uint8Array(await response.arrayBuffer());
}

function askWorker(call: Call): Promise<Reply> {
  // A service worker can start no others, and has no page to hold up.
  if (!("Worker" in globalThis)) {
    return answer(readWasm, call);
  }
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  return new Promise<Reply>((resolve) => {
    worker.onmessage = ({ data }: MessageEvent<Reply>) => resolve(data);
    worker.onerror = () => resolve({ error: "cannot start the package's worker.js" });
    worker.postMessage(call);
  }).finally(() => worker.terminate());
}

function serveParent(answer: (call: Call) => Promise<Reply>): void {
  onmessage = async ({ data }: MessageEvent<Call>) => postMessage(await answer(data));
}

async function openStore(place: string | undefined, name: string): Promise<Store> {
  if (!isSecureContext) {
    throw new Error("hushmill needs a page that is served over HTTPS, or from loopback");
  }
  const fullName = `${place ?? "hushmill"}/${name}`;

  /** The database is opened for each use, so that the browser may close or clear it in between. */
  async function transact<T>(mode: IDBTransactionMode, use: (it: IDBObjectStore) => IDBRequest<T>) {
    const database = await new Promise<IDBDatabase>((resolve, reject) => {
      const opening = indexedDB.open(fullName);
      opening.onupgradeneeded = () => opening.result.createObjectStore(VALUES);
      opening.onsuccess = () => resolve(opening.result);
      opening.onerror = () => reject(opening.error ?? new Error("cannot open IndexedDB"));
    });
    return new Promise<T>((resolve, reject) => {
      const transaction = database.transaction(VALUES, mode, { durability: "strict" });
      const request = use(transaction.objectStore(VALUES));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error ?? new Error("IndexedDB gave up"));
    }).finally(() => database.close());
  }

  await transact("readonly", (values) => values.count());
  return {
    read: (key) => transact("readonly", (it) => it.get(key) as IDBRequest<Bytes | undefined>),
    async write(key, value) {
      await transact("readwrite", (it) => it.put(value, key));
    },
    locked: async (lock, work) => navigator.locks.request(`${fullName}/${lock}`, work),
  };
}

export const platform: Platform = { readWasm, askWorker, serveParent, openStore };
