// From the servers' descriptors to one generation, and the machines that serve it.

import { fromJson } from "../bytes.js";
import type { Wasm } from "../wasm.js";
import { checked, LookupError } from "./error.js";
import type { Requests } from "./requests.js";

const MAX_DESCRIPTOR_BYTES = 2 ** 20;

const LOOPBACK_HOST = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

export interface Offer {
  publisher: string;
  number: number;
  id: string;
}

interface Descriptor {
  role: string;
  operator: string;
  generations: Offer[];
  shards?: { columns: string; url: string | null }[];
}

interface Party extends Descriptor {
  url: string;
}

/** Whom a session asks, and whom it believes. */
export interface Addresses {
  nodes: string[];
  keyServer: string | undefined;
  /** In hex */
  publisher: string;
}

/** A generation that all the servers offer. */
export interface Site {
  offer: Offer;
  /** For each operator, the machine that has a table's one column */
  machines: string[];
}

function isLoopback(url: string): boolean {
  return LOOPBACK_HOST.test(new URL(url).hostname);
}

/** As an absolute URL without a final slash. */
export function checkUrl(given: string | URL): string {
  const url = new URL(given, "location" in globalThis ? location.href : undefined);
  if (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback(url.href))) {
    throw new TypeError(`${url.href} must begin with https://, unless it is on loopback`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function unfit(url: string, reason: string): LookupError {
  return new LookupError("unfit", `${url} cannot be used: ${reason}`);
}

/** Finds the newest generation of the publisher that every server offers. */
export async function findSite(wasm: Wasm, requests: Requests, given: Addresses): Promise<Site> {
  const ask = async (url: string, role: string): Promise<Party> => {
    const file = await requests.send(`${url}/v1/descriptor`, MAX_DESCRIPTOR_BYTES);
    const read = () => fromJson(wasm.call("pir_descriptor", file)) as Descriptor;
    const descriptor = checked("unfit", `the descriptor of ${url}`, read);
    if (descriptor.role !== role) {
      throw unfit(url, `it is not a ${role.replace("_", " ")}`);
    }
    return { ...descriptor, url };
  };
  const askOperator = async (url: string): Promise<[Party, Party]> => {
    const front = await ask(url, "node");
    const shard = front.shards?.find(({ columns }) => columns.startsWith("0-"));
    if (!shard) {
      throw unfit(url, "it names no machine for column 0");
    }
    if (shard.url === null) {
      return [front, front];
    }
    // A stranger's descriptor must not point this client at its own machine's ports.
    if (isLoopback(shard.url) && !isLoopback(url)) {
      throw unfit(url, "it names a loopback address as one of its machines");
    }
    const machine = await ask(checkUrl(shard.url), "node");
    if (machine.operator !== front.operator) {
      throw unfit(machine.url, "its --operator is not that of the node that names it");
    }
    return [front, machine];
  };
  const [operators, keyServer] = await Promise.all([
    Promise.all(given.nodes.map(askOperator)),
    given.keyServer === undefined ? undefined : ask(given.keyServer, "key_server"),
  ]);
  if (operators[0] && operators[1]) {
    checkApart(operators[0], operators[1]);
  }

  const parties = [...operators.flat(), ...(keyServer ? [keyServer] : [])];
  const isEverywhere = ({ id }: Offer) =>
    parties.every(({ generations }) => generations.some((offer) => offer.id === id));
  const offers = parties[0]?.generations.filter((it) => it.publisher === given.publisher);
  const offer = offers?.filter(isEverywhere).sort((a, b) => b.number - a.number)[0];
  if (!offer) {
    const problem = "the servers have no generation of this publisher's table in common";
    throw new LookupError("unfit", problem);
  }
  return { offer, machines: operators.map(([, machine]) => machine.url) };
}

/** Catches the mistake of naming one operator twice. It cannot catch one that lies. */
function checkApart(first: Party[], second: Party[]): void {
  for (const { url, operator } of [...first, ...second]) {
    if (operator.startsWith("unnamed-") && !isLoopback(url)) {
      throw unfit(url, "it has no --operator, so one party might run both nodes");
    }
  }
  const origin = (party: Party) => new URL(party.url).origin;
  for (const ours of first) {
    const twin = second.find((it) => it.operator === ours.operator || origin(it) === origin(ours));
    if (twin) {
      throw unfit(twin.url, `it has the same operator as ${ours.url}, who would learn each key`);
    }
  }
}
