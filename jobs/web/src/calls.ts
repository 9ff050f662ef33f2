// One call into the WebAssembly, in a form that can be sent to a worker.

import type { Bytes } from "./bytes.js";
import { Wasm } from "./wasm.js";

export interface Call {
  name: string;
  inputs: Uint8Array[];
}

export type Reply = { result: Bytes } | { error: string };

/** Makes the call on this thread, in an instance whose memory is then let go with its secrets. */
export async function answer(readWasm: () => Promise<Bytes>, call: Call): Promise<Reply> {
  try {
    return { result: (await Wasm.start(await readWasm())).call(call.name, ...call.inputs) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}
