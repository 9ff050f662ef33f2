// All that differs between browsers and Node. `#platform` names one or the other when bundling.

import type { Bytes } from "../bytes.js";
import type { Call, Reply } from "../calls.js";
import type { Store } from "../store.js";

export interface Platform {
  readWasm: () => Promise<Bytes>;
  /** Has a new worker answer one call. */
  askWorker: (call: Call) => Promise<Reply>;
  /** The worker's side of that. */
  serveParent: (answer: (call: Call) => Promise<Reply>) => void;
  /** `place` is the application's name for a database, or its folder. */
  openStore: (place: string | undefined, name: string) => Promise<Store>;
}
