// How every row is cut into chunks and columns, and when each chunk is due.

import type { Fields } from "./document";

export const LINK_BYTES = 32;
export const TAG_BYTES = 16;

export interface Layout {
  rowBytes: number;
  chunkBytes: number;
  /** The first chunk of each column. */
  columns: number[];
  bitsPerSecond: number;
  delayMs: number;
}

export function readLayout(fields: Fields): Layout {
  const layout = {
    rowBytes: fields.integer("row_bytes", 1, 2 ** 40),
    chunkBytes: fields.integer("chunk_bytes", 2 ** 12, 2 ** 24),
    columns: fields.list("columns") as number[],
    bitsPerSecond: fields.integer("bits_per_second", 1e3, 1e12),
    delayMs: fields.integer("delay_ms", 1, 3_600_000),
  };
  const rises = layout.columns.every(
    (start, column) => Number.isInteger(start) && start < firstChunk(layout, column + 1),
  );
  fields.require(layout.columns[0] === 0 && rises, "its columns do not divide the row");
  return layout;
}

export function chunkCount(layout: Layout): number {
  return Math.ceil(layout.rowBytes / layout.chunkBytes);
}

export function chunkLength(layout: Layout, chunk: number): number {
  return Math.min(layout.chunkBytes, layout.rowBytes - chunk * layout.chunkBytes);
}

/** A column past the last begins where the row ends. */
export function firstChunk(layout: Layout, column: number): number {
  return layout.columns[column] ?? chunkCount(layout);
}

/** The content of a whole chunk. */
export function capacity(layout: Layout): number {
  return layout.chunkBytes - LINK_BYTES - TAG_BYTES;
}

/** How long after its start a player needs a chunk. */
export function playingMs(layout: Layout, chunk: number): number {
  return (8000 * chunk * capacity(layout)) / layout.bitsPerSecond;
}
