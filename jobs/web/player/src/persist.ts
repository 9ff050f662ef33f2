// Waits out a server that is slow, busy or down, and says so meanwhile.

import { PassingError, sleep } from "./http";

/** A server is named once it has kept the player waiting for this long. */
const SLOW_MS = 3000;

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 4000;

/** How one server is doing. A later notice about it replaces this one. */
export type Notice =
  { server: string; state: "well" | "slow" } | { server: string; state: "failing"; reason: string };

export type Tell = (notice: Notice) => void;

/** Never gives up on a failure that may pass: a viewer who starts again has lost their place. */
export async function persist<T>(url: string, tell: Tell, attempt: () => Promise<T>): Promise<T> {
  const server = new URL(url).origin;
  let last: Notice | undefined;
  const timer = setTimeout(() => tell((last ??= { server, state: "slow" })), SLOW_MS);
  try {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof PassingError)) {
          throw error;
        }
        // One broken connection is no news, if the next attempt mends it.
        if (pauseMs > FIRST_PAUSE_MS || last) {
          tell((last = { server, state: "failing", reason: error.message }));
        }
      }
      await sleep(pauseMs);
    }
  } finally {
    clearTimeout(timer);
    if (last) {
      tell({ server, state: "well" });
    }
  }
}
