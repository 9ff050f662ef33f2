// Fetches whole padded rows. It holds no key, and cannot tell content from padding or corruption.

import { AnswerStream } from "./answer";
import { type Bytes, xorInto } from "./bytes";
import type { Source } from "./descriptor";
import { routeOf, sleep } from "./http";
import { chunkCount, type Layout, playingMs } from "./layout";
import type { Tell } from "./persist";
import { queryShares } from "./query";
import { Timetable } from "./timetable";

/** Which rows of which library to fetch. */
export interface Order {
  generation: string;
  layout: Layout;
  libraryRows: number;
  /** By operator. */
  sources: [Source[], Source[]];
  firstRow: number;
  rows: number;
}

type Deliver = (chunk: Bytes) => void;

export async function fetchRows(order: Order, deliver: Deliver, tell: Tell): Promise<void> {
  for (let row = order.firstRow; row < order.firstRow + order.rows; row++) {
    await fetchRow(order, row, deliver, tell);
  }
}

async function fetchRow(order: Order, row: number, deliver: Deliver, tell: Tell) {
  const { generation, layout } = order;
  const shares = queryShares(order.libraryRows, row);
  const streamsOf = (operator: 0 | 1) =>
    order.sources[operator].map((source) => {
      const route = routeOf(source.url, generation, "answer");
      return new AnswerStream(route, source, layout, shares[operator], tell);
    });
  const [first, second] = [streamsOf(0), streamsOf(1)];
  // All at once, so that the late columns can gather their batches.
  await Promise.all([...first, ...second].map((stream) => stream.open()));

  const timetable = new Timetable(performance.now());
  for (let chunk = 0; chunk < chunkCount(layout); chunk++) {
    const now = performance.now();
    const waitMs = timetable.turn(now, playingMs(layout, chunk)) - now;
    if (waitMs > 0) {
      await sleep(waitMs);
    }
    const [bytes, other] = await Promise.all([read(first, chunk), read(second, chunk)]);
    xorInto(bytes, other);
    deliver(bytes);
  }
}

function read(streams: AnswerStream[], chunk: number): Promise<Bytes> {
  const stream = streams.find((stream) => stream.serves(chunk));
  return stream?.read(chunk) ?? Promise.reject(new Error(`No machine serves chunk ${chunk}.`));
}
