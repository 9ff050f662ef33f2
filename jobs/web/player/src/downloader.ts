// The worker that downloads. It takes one order, and never hears from the page again, so nothing
// that the viewer or the video does can show on the network.

import type { Bytes } from "./bytes";
import type { Notice } from "./persist";
import { fetchRows, type Order } from "./rows";

/** A chunk is a blob, which a browser moves to disk when there are many. */
export type Report = { chunk: Blob } | { notice: Notice } | { failure: string };

function report(message: Report): void {
  postMessage(message);
}

addEventListener(
  "message",
  ({ data }: MessageEvent<Order>) => {
    const deliver = (bytes: Bytes) => report({ chunk: new Blob([bytes]) });
    fetchRows(data, deliver, (notice) => report({ notice })).catch((error: unknown) => {
      report({ failure: error instanceof Error ? error.message : String(error) });
    });
  },
  { once: true },
);
