// The page's end of a download: chunks wait here, however slowly the video takes them.

import type { Bytes } from "./bytes";
import type { Report } from "./downloader";
import { chunkCount } from "./layout";
import type { Tell } from "./persist";
import type { Order } from "./rows";

interface TrustedTypes {
  createPolicy<Rules>(name: string, rules: Rules): Rules;
}

/** The only script URL that the page's policy lets it make. */
const rules: { createScriptURL(input: string): string } = {
  createScriptURL: () => "downloader.js",
};
const { trustedTypes } = globalThis as { trustedTypes?: TrustedTypes };
const policy = trustedTypes?.createPolicy("downloader", rules) ?? rules;

export class Download {
  /** Resolves when the last row is in, or rejects when the nodes have failed for good. */
  readonly finished: Promise<void>;
  readonly #waiting = new Map<number, Blob>();
  #received = 0;
  #taken = 0;
  #failure: Error | undefined;
  #wake: (() => void) | undefined;

  /** `onProgress` gets the share that is in. */
  constructor(order: Order, tell: Tell, onProgress: (share: number) => void) {
    const chunks = order.rows * chunkCount(order.layout);
    const worker = new Worker(policy.createScriptURL(""), { type: "module" });
    this.finished = new Promise<void>((resolve, reject) => {
      const fail = (message: string) => {
        this.#failure = new Error(message);
        this.#wake?.();
        worker.terminate();
        reject(this.#failure);
      };
      worker.onerror = () => fail("The downloader did not start. Reload the page.");
      worker.onmessage = ({ data }: MessageEvent<Report>) => {
        if ("failure" in data) {
          fail(data.failure);
          return;
        }
        if ("notice" in data) {
          tell(data.notice);
          return;
        }
        this.#waiting.set(this.#received++, data.chunk);
        this.#wake?.();
        onProgress(this.#received / chunks);
        if (this.#received === chunks) {
          worker.terminate();
          resolve();
        }
      };
    });
    worker.postMessage(order);
  }

  /** The next chunk, unchecked. Those that came before a failure are still given. */
  async next(): Promise<Bytes> {
    for (;;) {
      const blob = this.#waiting.get(this.#taken);
      if (blob) {
        this.#waiting.delete(this.#taken++);
        return new Uint8Array(await blob.arrayBuffer());
      }
      if (this.#failure) {
        throw this.#failure;
      }
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}
