// What an application tells a reporter.

const MAX_BUCKET_BYTES = 256;

const LOOPBACK_HOST = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

export interface CatalogEntry {
  slot: number;
  ad: string;
}

export interface ReporterOptions {
  /** Where `ballots collect` is reached. In a browser it may be relative, such as `/ads`. */
  collector: string | URL;
  /** The campaign's id, in hex. Ship it with the application, and never ask the collector for it. */
  campaign: string;
  /** The public group that this client is counted in, such as its country */
  bucket: string;
  /** In Node, the folder for the reporter's state. In a browser, a prefix for its database. */
  storage?: string;
  /**
   * In an enrolled campaign, takes this client's public key to the enroller. It gives the
   * certificate, or nothing if that is not ready, and is then asked again with the same key.
   */
  enrol?: (publicKey: Uint8Array<ArrayBuffer>) => Promise<Uint8Array | undefined>;
  /**
   * Gives a window's ads in place of the collector, which then cannot mislead this client. An
   * enrolled campaign needs it, unless an ad is its slot's number.
   */
  catalog?: (window: string) => Promise<CatalogEntry[]>;
  /** Makes the requests, for example with the token that your front end asks for. */
  fetch?: (url: string, request: RequestInit) => Promise<Response>;
  /** Hears of failures in the background. By default, those that will not pass are logged. */
  onError?: (error: Error) => void;
}

/** The same options, with the collector as an absolute URL that ends in a slash. */
export type Settings = ReporterOptions & { collector: string };

export function checkOptions(options: ReporterOptions): Settings {
  const campaign = textOf("campaign", options.campaign).trim().toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(campaign)) {
    throw new TypeError("`campaign` must be the 64 hex digits of the campaign's id");
  }
  const bucketBytes = new TextEncoder().encode(textOf("bucket", options.bucket)).length;
  if (bucketBytes === 0 || bucketBytes > MAX_BUCKET_BYTES) {
    throw new TypeError(`\`bucket\` must have 1 to ${MAX_BUCKET_BYTES} bytes`);
  }
  const given = options.collector instanceof URL ? options.collector.href : options.collector;
  const base = "location" in globalThis ? location.href : undefined;
  const url = new URL(textOf("collector", given), base);
  if (
    url.protocol !== "https:" &&
    !(url.protocol === "http:" && LOOPBACK_HOST.test(url.hostname))
  ) {
    throw new TypeError("`collector` must begin with https://, unless it is on loopback");
  }
  return { ...options, campaign, collector: url.origin + url.pathname.replace(/\/*$/, "/") };
}

/** Not every caller has types. */
export function textOf(name: string, value: unknown): string {
  if (typeof value !== "string") {
    throw new TypeError(`\`${name}\` must be a string`);
  }
  return value;
}
