// One machine's answer, chunk by chunk, resumed when its connection breaks.

import type { Bytes } from "./bytes";
import type { Source } from "./descriptor";
import { Exchange, PassingError, TIMEOUT_MS } from "./http";
import { chunkLength, type Layout, playingMs } from "./layout";
import { persist, type Tell } from "./persist";
import { SPEED } from "./timetable";

interface Connection {
  exchange: Exchange;
  unread: Bytes;
  /** The node has until a delay after this for chunk 0, had it been asked for that. */
  start: number;
}

export class AnswerStream {
  readonly #route: string;
  readonly #source: Source;
  readonly #layout: Layout;
  readonly #share: Bytes;
  readonly #tell: Tell;
  #connection: Connection | undefined;

  constructor(route: string, source: Source, layout: Layout, share: Bytes, tell: Tell) {
    this.#route = route;
    this.#source = source;
    this.#layout = layout;
    this.#share = share;
    this.#tell = tell;
  }

  async open(): Promise<void> {
    this.#connection = await persist(this.#route, this.#tell, () =>
      this.#connect(`speed=${SPEED}`, 0),
    );
  }

  serves(chunk: number): boolean {
    return this.#source.start <= chunk && chunk < this.#source.end;
  }

  /** Reads the next chunk. A resumed request repeats the share, so it tells nothing new. */
  read(chunk: number): Promise<Bytes> {
    return persist(this.#route, this.#tell, async () => {
      const connection = this.#connection ?? (await this.#connect(`from=${chunk}`, chunk));
      this.#connection = undefined;
      const bytes = await this.#fill(connection, chunk);
      this.#connection = connection;
      return bytes;
    });
  }

  async #connect(parameter: string, origin: number): Promise<Connection> {
    const url = `${this.#route}?columns=${this.#source.columns}&${parameter}`;
    const exchange = await Exchange.open(url, this.#share);
    const start = performance.now() - playingMs(this.#layout, origin);
    return { exchange, unread: new Uint8Array(0), start };
  }

  async #fill(connection: Connection, chunk: number): Promise<Bytes> {
    const due = connection.start + this.#layout.delayMs + playingMs(this.#layout, chunk);
    const bytes = new Uint8Array(chunkLength(this.#layout, chunk));
    let length = 0;
    while (length < bytes.length) {
      const piece =
        connection.unread.length > 0
          ? connection.unread
          : await connection.exchange.read(Math.max(0, due - performance.now()) + TIMEOUT_MS);
      if (!piece) {
        throw new PassingError(`The answer of ${this.#source.url} ended early.`);
      }
      const taken = piece.subarray(0, bytes.length - length);
      bytes.set(taken, length);
      length += taken.length;
      connection.unread = piece.subarray(taken.length);
    }
    return bytes;
  }
}
