// What a server says of itself, and the checks on what several say together.

import { Fields } from "./document";
import { chunkCount, firstChunk, type Layout } from "./layout";

export const MAX_DESCRIPTOR_BYTES = 2 ** 20;

const MAX_SHARDS = 64;

/** Begins the operator of a server that was given no name. */
const UNNAMED = "unnamed-";

const LOOPBACK_HOST = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

export type Role = "node" | "key_server";

export interface Offer {
  publisher: string;
  number: number;
  id: string;
}

/** One machine of a node, and its range of columns, such as `2-5`, `2` or `2-`. */
export interface Shard {
  url: string;
  columns: string;
}

/** A server that has described itself. */
export interface Party {
  url: string;
  operator: string;
  offers: Offer[];
  shards: Shard[];
}

/** Where the chunks from `start` to before `end` come from. */
export interface Source extends Shard {
  start: number;
  end: number;
}

export function readDescriptor(url: string, role: Role, json: Uint8Array): Party {
  const fields = Fields.parse(`The descriptor of ${url}`, "hushmill-pir-descriptor", json);
  if (fields.text("role") !== role) {
    throw new Error(`${url} is not a ${role.replace("_", " ")}. Tell the site’s operator.`);
  }
  const offers = fields.objects("generations").map((offer) => ({
    publisher: offer.hex("publisher", 32),
    number: offer.integer("number", 1, Number.MAX_SAFE_INTEGER),
    id: offer.hex("id", 32),
  }));
  const shards = (role === "node" ? fields.objects("shards") : []).map((shard) => {
    const columns = shard.text("columns");
    shard.require(/^\d{1,3}(-\d{0,3})?$/.test(columns), "columns is not a range");
    return { url: shard.has("url") ? shard.text("url") : url, columns };
  });
  fields.require(shards.length <= MAX_SHARDS, "it names too many machines");
  return { url, operator: fields.text("operator"), offers, shards };
}

/** Takes each node's machines. It catches one operator that is named twice, not one that lies. */
export function checkApart(first: Party[], second: Party[]): void {
  for (const { url, operator } of [...first, ...second]) {
    if (operator.startsWith(UNNAMED) && !LOOPBACK_HOST.test(new URL(url).hostname)) {
      throw new Error(
        `${url} has no --operator, so one party might run both nodes. Tell the site’s operator.`,
      );
    }
  }
  const origin = (party: Party) => new URL(party.url).origin;
  for (const ours of first) {
    const twin = second.find((it) => it.operator === ours.operator || origin(it) === origin(ours));
    if (twin) {
      throw new Error(
        `${ours.url} and ${twin.url} have the same operator, who would see your choice. ` +
          "Tell the site’s operator.",
      );
    }
  }
}

/** For each publisher, the newest generation that the key server and all machines offer. */
export function newestInCommon(keyServer: Party, machines: Party[]): Offer[] {
  const newest = new Map<string, Offer>();
  for (const offer of keyServer.offers) {
    const isEverywhere = machines.every(({ offers }) => offers.some(({ id }) => id === offer.id));
    if (isEverywhere && offer.number > (newest.get(offer.publisher)?.number ?? 0)) {
      newest.set(offer.publisher, offer);
    }
  }
  if (newest.size === 0) {
    throw new Error("The servers have no generation of the library in common. Try again later.");
  }
  return [...newest.values()];
}

/** The sources of a whole row, in order. */
export function sourcesOf(node: Party, layout: Layout): Source[] {
  const sources = node.shards
    .map((shard) => {
      const [first = "", last = first] = shard.columns.split("-");
      const end = last === "" ? chunkCount(layout) : firstChunk(layout, Number(last) + 1);
      return { ...shard, start: firstChunk(layout, Number(first)), end };
    })
    .filter(({ start, end }) => start < end);
  const isSeamless = sources.every(({ start }, i) => start === (sources[i - 1]?.end ?? 0));
  if (!isSeamless || sources.at(-1)?.end !== chunkCount(layout)) {
    throw new Error(`${node.url} does not serve each column once. Tell its operator.`);
  }
  return sources;
}
