// All that a reporter remembers, in one value, so that each step is stored whole or not at all.

import { fromJson, toJson } from "../bytes.js";
import { checkFormat } from "../format.js";
import type { Store } from "../store.js";
import { drawDue, type Due, windowAt } from "./schedule.js";

const FORMAT = "hushmill-ballot-reporter";

/** What the campaign fixes. */
export interface Terms {
  id: string;
  ads: number;
  counters: string[];
  votes: number;
  maxPerClient: number;
  isEnrolled?: boolean;
}

/** Equal events of one window. */
export interface Events {
  window: string;
  ad: string;
  counter: string;
  count: number;
}

/** One event in a ballot. It keeps its names, in case the ballot must be taken apart again. */
export interface Vote {
  ad: string;
  counter: string;
  slot: number;
}

export interface Ballot {
  window: string;
  votes: Vote[];
  /** What its bytes are bound to, once they are stored. Only the first of the outbox has any. */
  voter?: { client: string | null; bucket: string };
  /** Whether the collector may have it. If so, its votes never go into another ballot. */
  mayHaveArrived: boolean;
}

export interface State {
  terms?: Terms;
  due: Due;
  events: Events[];
  /** For each unique counter, the ads that it has counted. */
  seen: [counter: string, ads: string[]][];
  /** How many ballots the latest window has had. */
  used: { window: string; ballots: number };
  outbox: Ballot[];
}

export class StoredState {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Stores what `change` makes of the state, while no other tab or process can. */
  update<T>(change: (state: State) => T): Promise<T> {
    return this.#store.locked("state", async () => {
      const stored = await this.#store.read("state");
      const state = stored ? parse(stored) : newState();
      const before = JSON.stringify(state);
      // A clock that was once far ahead must not silence the client until then.
      if (state.due.window > windowAt(Date.now())) {
        state.due = drawDue(Date.now());
      }
      const result = change(state);
      if (!stored || JSON.stringify(state) !== before) {
        await this.#store.write("state", toJson({ format: FORMAT, version: 1, ...state }));
      }
      return result;
    });
  }

  read(): Promise<State> {
    return this.update((state) => state);
  }
}

function parse(stored: Uint8Array): State {
  return checkFormat("the reporter's state", FORMAT, fromJson(stored)) as unknown as State;
}

function newState(): State {
  const due = drawDue(Date.now());
  return { due, events: [], seen: [], used: { window: due.window, ballots: 0 }, outbox: [] };
}

export function addEvent(state: State, { window, ad, counter }: Omit<Events, "count">): void {
  const equal = state.events.find(
    (it) => it.ad === ad && it.counter === counter && it.window === window,
  );
  if (equal) {
    equal.count += 1;
  } else {
    state.events.push({ window, ad, counter, count: 1 });
  }
}
