// Runs the WebAssembly where it cannot hold up the application.

import { platform } from "#platform";

import type { Bytes } from "./bytes.js";

/** Calls an exported function in a worker that ends with it. */
export async function inWorker(name: string, ...inputs: Uint8Array[]): Promise<Bytes> {
  const reply = await platform.askWorker({ name, inputs });
  if ("error" in reply) {
    throw new Error(reply.error);
  }
  return reply.result;
}
