// `hushmill/pir`: looks keys up in a table, without any server learning which.

export { LookupError } from "./pir/error.js";
export type { Key, SessionOptions } from "./pir/options.js";
export { Session } from "./pir/session.js";
