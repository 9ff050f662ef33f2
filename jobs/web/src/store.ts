// Where a client keeps what must outlast its process.

import type { Bytes } from "./bytes.js";

/** Named values, which several tabs or processes may share. */
export interface Store {
  read(name: string): Promise<Bytes | undefined>;
  /** Replaces the value whole, and resolves once that would survive a power cut. */
  write(name: string, value: Bytes): Promise<void>;
  /** Runs `work` while nobody else who shares the store holds this lock. */
  locked<T>(lock: string, work: () => Promise<T>): Promise<T>;
}
