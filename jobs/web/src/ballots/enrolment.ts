// Gets a client its credential, in a campaign that has an enroller.

import { inWorker } from "../background.js";
import type { Bytes } from "../bytes.js";
import type { Store } from "../store.js";
import { ReporterError } from "./error.js";
import type { Settings } from "./options.js";

/** The application's function must not hold the lock of every tab for ever. */
const TIMEOUT_MS = 120_000;

export async function enrol(
  settings: Settings,
  store: Store,
  campaign: Bytes,
  closed: AbortSignal,
) {
  if (!settings.enrol) {
    throw new ReporterError("not_enrolled", "this campaign has an enroller, so `enrol` is needed");
  }
  // It is stored before anyone sees it, since an enroller certifies only a client's first key.
  let key = await store.read("key");
  if (!key) {
    key = await inWorker("ballots_new_key");
    await store.write("key", key);
  }
  const asking = settings.enrol(await inWorker("ballots_public_key", key));
  const certificate = await unlessAborted(asking, [closed, AbortSignal.timeout(TIMEOUT_MS)]);
  if (!certificate) {
    throw new ReporterError("not_enrolled", "the enroller has given no certificate yet", true);
  }
  const credential = await inWorker("ballots_credential", campaign, key, certificate).catch(
    (error: unknown) => {
      const reason = error instanceof Error ? error.message : String(error);
      throw new ReporterError("not_enrolled", `cannot use the certificate: ${reason}`);
    },
  );
  await store.write("credential", credential);
}

function unlessAborted<T>(work: Promise<T>, signals: AbortSignal[]): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.any(signals);
    signal.onabort = () => resolve(undefined);
    work.then(resolve, reject);
    if (signal.aborted) {
      resolve(undefined);
    }
  });
}
