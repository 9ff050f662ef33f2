// `hushmill/ballots`: reports ad events in encrypted ballots.

export { ReporterError } from "./ballots/error.js";
export type { CatalogEntry, ReporterOptions } from "./ballots/options.js";
export { Reporter, type ReporterStatus } from "./ballots/reporter.js";
