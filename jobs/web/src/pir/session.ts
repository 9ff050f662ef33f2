// What it sends, and when, depends on how many keys it looks up. It does not depend on the keys, on
// whether they are there, or on whether the answers are right.

import { platform } from "#platform";

import type { Bytes } from "../bytes.js";
import { Wasm } from "../wasm.js";
import { LookupError } from "./error.js";
import { encodeKey, type Key, type SessionOptions } from "./options.js";
import { Requests } from "./requests.js";
import { type Addresses, checkUrl, findSite } from "./servers.js";
import { type Outcome, Table } from "./table.js";

/** Gives the newest table that the servers offer, which may be the one that is `known`. */
type Find = (known?: Table) => Promise<Table>;

/** Looks keys up in a table, and keeps its manifest and hint. It never goes back a generation. */
export class Session {
  readonly #find: Find;
  readonly #refreshMs: number;
  #table: Table;
  #askedAt = performance.now();
  /** Look-ups that run together share one search. */
  #search: Promise<void> | undefined;

  private constructor(find: Find, table: Table, refreshMs: number) {
    this.#find = find;
    this.#table = table;
    this.#refreshMs = refreshMs;
  }

  /** Reads the descriptors, the manifest and any hint. */
  static async open(options: SessionOptions): Promise<Session> {
    const code = await platform.readWasm();
    const reader = await Wasm.start(code);
    const addresses = addressesIn(options, reader);
    const requests = new Requests(options);
    const find: Find = async (known) => {
      const site = await findSite(reader, requests, addresses);
      if (known?.site.offer.id === site.offer.id) {
        // Only the offer in hand was checked against the manifest. Its number must stay.
        known.site = { ...site, offer: known.site.offer };
        return known;
      }
      const [had, offered] = [known?.site.offer.number ?? 0, site.offer.number];
      if (offered < had) {
        const problem = `the servers have gone back from generation ${had} to ${offered}`;
        throw new LookupError("unfit", problem);
      }
      return Table.open(site, addresses.keyServer, await Wasm.start(code), requests);
    };
    return new Session(find, await find(), 1000 * (options.refresh ?? 60));
  }

  /** The generation that it asked last. */
  get generation(): { id: string; number: number } {
    const { id, number } = this.#table.site.offer;
    return { id, number };
  }

  /** The key's value, or `null` if the table lacks it. */
  async get(key: Key): Promise<Bytes | null> {
    return (await this.lookup([key]))[0] ?? null;
  }

  /** Each key's value, in order. A wrong answer fails the call, but only once every key is asked. */
  async lookup(keys: readonly Key[]): Promise<(Bytes | null)[]> {
    if (!Array.isArray(keys)) {
      throw new TypeError("`lookup` takes an array of keys; use `get` for one");
    }
    const encoded = keys.map(encodeKey);
    if (performance.now() - this.#askedAt >= this.#refreshMs) {
      // While servers are being updated, the generation in hand may still do.
      await this.#refresh().catch(() => undefined);
    }
    const outcomes: Outcome[] = [];
    for (let done = 0; done < encoded.length;) {
      const table = this.#table;
      try {
        outcomes.push(...(await table.lookUp(encoded.slice(done, done + table.keysAtOnce))));
        done += table.keysAtOnce;
      } catch (error) {
        await this.#leave(table, error);
      }
    }
    return outcomes.flatMap((outcome) => {
      if (outcome instanceof LookupError) {
        throw outcome;
      }
      return outcome;
    });
  }

  /** Moves to a newer generation if a server has dropped this one, and otherwise fails. */
  async #leave(table: Table, error: unknown): Promise<void> {
    const isStale = error instanceof LookupError && error.code === "stale_generation";
    if (isStale && this.#table === table) {
      await this.#refresh();
    }
    if (!isStale || this.generation.number <= table.site.offer.number) {
      throw error;
    }
  }

  #refresh(): Promise<void> {
    this.#search ??= this.#find(this.#table)
      .then((table) => void (this.#table = table))
      .finally(() => {
        this.#askedAt = performance.now();
        this.#search = undefined;
      });
    return this.#search;
  }
}

function addressesIn({ nodes, keyServer, publisher }: SessionOptions, wasm: Wasm): Addresses {
  if (!Array.isArray(nodes) || ![1, 2].includes(nodes.length)) {
    throw new TypeError("`nodes` must be an array of one or two URLs");
  }
  let key: Bytes;
  try {
    key = wasm.call("pir_publisher", new TextEncoder().encode(publisher));
  } catch (cause) {
    throw new TypeError("`publisher` must be the text of the table's publisher.pub", { cause });
  }
  return {
    nodes: nodes.map(checkUrl),
    keyServer: keyServer === undefined ? undefined : checkUrl(keyServer),
    publisher: new TextDecoder().decode(key),
  };
}
