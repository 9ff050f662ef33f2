// The two queries that fetch one row.

import type { Bytes } from "./bytes";

/** The most that `getRandomValues` gives at once. */
const RANDOM_BYTES = 65_536;

/** Each alone is uniformly random, and they differ only in the bit of `row`. */
export function queryShares(rows: number, row: number): [Bytes, Bytes] {
  const random = new Uint8Array(Math.ceil(rows / 8));
  for (let offset = 0; offset < random.length; offset += RANDOM_BYTES) {
    crypto.getRandomValues(random.subarray(offset, offset + RANDOM_BYTES));
  }
  const lastBits = 0xff >> (8 * random.length - rows);
  const first = random.map((byte, i) => (i === random.length - 1 ? byte & lastBits : byte));
  return [first, first.map((byte, i) => byte ^ (Number(i === row >> 3) << (row & 7)))];
}
