// Why a look-up gave no values.

export class LookupError extends Error {
  override readonly name = "LookupError";

  constructor(
    /**
     * `corrupt` for what the publisher did not sign, `unreachable`, `unfit` for servers that cannot
     * be used together, or a server's own code, such as `rate_limited`
     */
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Runs a check of the WebAssembly, whose message completes the sentence that `what` begins. */
export function checked<T>(code: string, what: string, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    throw new LookupError(code, `${what} ${cause instanceof Error ? cause.message : "failed"}`);
  }
}
