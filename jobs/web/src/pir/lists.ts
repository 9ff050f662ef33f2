// Lists of byte strings, as wasm/src/pir.rs takes and gives them.

import type { Bytes } from "../bytes.js";

const LENGTH_BYTES = 4;
const ABSENT = 2 ** 32 - 1;

export function join(pieces: Uint8Array[]): Bytes {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

export function toList(items: Uint8Array[]): Bytes {
  const lengthOf = (item: Uint8Array) => {
    const length = new Uint8Array(LENGTH_BYTES);
    new DataView(length.buffer).setUint32(0, item.length, true);
    return length;
  };
  return join(items.flatMap((item) => [lengthOf(item), item]));
}

export function fromList(list: Bytes): (Bytes | null)[] {
  const view = new DataView(list.buffer, list.byteOffset);
  const items: (Bytes | null)[] = [];
  for (let offset = 0; offset < list.length; offset += items.at(-1)?.length ?? 0) {
    const length = view.getUint32(offset, true);
    offset += LENGTH_BYTES;
    items.push(length === ABSENT ? null : list.slice(offset, offset + length));
  }
  return items;
}

/** Consecutive parts of an array or of bytes, of which only the last may be shorter. */
export function cut<T extends { length: number; slice(start: number, end: number): T }>(
  whole: T,
  size: number,
): T[] {
  const length = Math.ceil(whole.length / size);
  return Array.from({ length }, (_, part) => whole.slice(part * size, (part + 1) * size));
}
