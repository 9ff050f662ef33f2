// What an application holds.

import { platform } from "#platform";

import type { Store } from "../store.js";
import { Refusal, ReporterError } from "./error.js";
import { faultOfCounter } from "./filling.js";
import { checkOptions, type ReporterOptions, type Settings, textOf } from "./options.js";
import { windowAt } from "./schedule.js";
import { Sender } from "./sender.js";
import { addEvent, StoredState } from "./state.js";

/** The clock is read this often, since a timer stands still while its device sleeps. */
const LONGEST_SLEEP_MS = 60_000;

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 15 * 60_000;

export interface ReporterStatus {
  /** The events that the collector has not acknowledged */
  waiting: number;
  /** When the next window's ballot is due */
  dueAt: Date;
}

/** Keeps one client's events for one campaign, and sends each day's in a ballot. */
export class Reporter {
  readonly #settings: Settings;
  readonly #store: Store;
  readonly #state: StoredState;
  readonly #sender: Sender;
  readonly #closed = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #running: Promise<void> = Promise.resolve();
  #failures = 0;

  private constructor(settings: Settings, store: Store) {
    this.#settings = settings;
    this.#store = store;
    this.#state = new StoredState(store);
    this.#sender = new Sender(settings, store, this.#closed.signal, (it) => this.#warn(it));
  }

  /** Opens the storage, and goes on in the background. It does not wait for the network. */
  static async open(options: ReporterOptions): Promise<Reporter> {
    const settings = checkOptions(options);
    const store = await platform.openStore(settings.storage, settings.campaign);
    const reporter = new Reporter(settings, store);
    await reporter.#state.read();
    reporter.#running = reporter.#tick();
    return reporter;
  }

  /**
   * Counts one event, and resolves once that is stored. It makes no request. `ad` is a name in the
   * catalog, or a slot's number if there is no catalog.
   */
  async record(ad: string | number, counter: string): Promise<void> {
    const name = textOf("ad", typeof ad === "number" ? String(ad) : ad).normalize();
    const event = { window: windowAt(Date.now()), ad: name, counter: textOf("counter", counter) };
    await this.#state.update((state) => {
      const fault = state.terms && faultOfCounter(state.terms, counter);
      if (fault) {
        throw new RangeError(fault);
      }
      addEvent(state, event);
    });
  }

  /**
   * Sends what is recorded now, in an extra ballot, and resolves once the collector has it. The
   * collector sees when this is called, so never call it because of an event.
   */
  async flush(): Promise<void> {
    await this.#store.locked("sending", () => this.#sender.send(true));
  }

  async status(): Promise<ReporterStatus> {
    const { events, outbox, due } = await this.#state.read();
    const counts = [...events.map(({ count }) => count), ...outbox.map((it) => it.votes.length)];
    return { waiting: counts.reduce((sum, count) => sum + count, 0), dueAt: new Date(due.at) };
  }

  /** Stops sending. What is unsent goes when the storage is next opened. */
  async close(): Promise<void> {
    this.#closed.abort();
    clearTimeout(this.#timer);
    await this.#running;
  }

  async #tick(): Promise<void> {
    let sleepMs;
    try {
      await this.#store.locked("sending", () => this.#sender.send(false));
      this.#failures = 0;
      sleepMs = Math.min(LONGEST_SLEEP_MS, (await this.#state.read()).due.at - Date.now());
    } catch (error) {
      this.#warn(error instanceof Error ? error : new Error(String(error)));
      const asked = error instanceof Refusal ? error.retryAfterMs : 0;
      const pause = Math.max(asked, FIRST_RETRY_MS * 2 ** this.#failures++);
      // At random, so that a crowd does not come back together.
      sleepMs = Math.min(pause, LAST_RETRY_MS) * (1 + Math.random());
    }
    if (!this.#closed.signal.aborted) {
      this.#timer = setTimeout(
        () => {
          this.#running = this.#tick();
        },
        Math.max(0, sleepMs),
      );
      // In Node, a reporter alone keeps no process alive.
      (this.#timer as { unref?: () => void }).unref?.();
    }
  }

  #warn(error: Error): void {
    const { onError } = this.#settings;
    if (this.#closed.signal.aborted) {
      return;
    } else if (onError) {
      // What it throws is the application's, and must not stop the schedule.
      queueMicrotask(() => onError(error));
    } else if (!(error instanceof ReporterError && error.isPassing)) {
      console.warn("hushmill:", error);
    }
  }
}
