// Calls into the WebAssembly. wasm/src/calls.rs is the other side.

import type { Bytes } from "./bytes.js";

/** The most that `getRandomValues` gives at once. */
const RANDOM_BYTES = 65_536;

interface Exports {
  memory: WebAssembly.Memory;
  argument(length: number): number;
  result_start(): number;
  result_length(): number;
}

/** One instance, with a memory of its own. */
export class Wasm {
  readonly #exports: Exports & WebAssembly.Exports;

  private constructor(instance: WebAssembly.Instance) {
    this.#exports = instance.exports as Exports & WebAssembly.Exports;
  }

  /** `code` is what the platform's `readWasm` gives. */
  static async start(code: Bytes): Promise<Wasm> {
    const fill_random = (start: number, length: number) => {
      const bytes = wasm.#view(start, length);
      for (let offset = 0; offset < bytes.length; offset += RANDOM_BYTES) {
        crypto.getRandomValues(bytes.subarray(offset, offset + RANDOM_BYTES));
      }
    };
    const { instance } = await WebAssembly.instantiate(code, { host: { fill_random } });
    const wasm = new Wasm(instance);
    return wasm;
  }

  /** Runs an exported function on this thread. */
  call(name: string, ...inputs: Uint8Array[]): Bytes {
    const exports = this.#exports;
    const run = exports[name] as () => number;
    for (const input of inputs) {
      this.#view(exports.argument(input.length), input.length).set(input);
    }
    const succeeded = run() !== 0;
    const result = this.#view(exports.result_start(), exports.result_length()).slice();
    if (!succeeded) {
      throw new Error(new TextDecoder().decode(result));
    }
    return result;
  }

  /** A view is made anew each time, since it dies when the memory grows. Numbers come signed. */
  #view(start: number, length: number): Bytes {
    return new Uint8Array(this.#exports.memory.buffer, start >>> 0, length >>> 0);
  }
}
