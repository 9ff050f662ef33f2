// `hushmill/ballots`: reports ad events in encrypted ballots.

export type { CatalogEntry } from "./ballots/collector.js";
export { ReporterError } from "./ballots/error.js";
export type { ReporterOptions } from "./ballots/options.js";
export { Reporter, type ReporterStatus } from "./ballots/reporter.js";
