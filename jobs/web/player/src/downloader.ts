// The worker that downloads. It takes one order, and never hears from the page again, so nothing
// that the viewer or the video does can show on the network.

import { fetchRows, type Order } from "./rows";

/** A chunk is a blob, which a browser moves to disk when there are many. */
export type Report = { chunk: Blob } | { failure: string };

function report(message: Report): void {
  postMessage(message);
}

addEventListener(
  "message",
  ({ data }: MessageEvent<Order>) => {
    fetchRows(data, (bytes) => report({ chunk: new Blob([bytes]) })).catch((error: unknown) => {
      report({ failure: error instanceof Error ? error.message : String(error) });
    });
  },
  { once: true },
);
