// Reads the JSON documents of docs/specs/pir.md. Nothing in them is taken on trust.

/** One JSON object, whose fields are checked as they are read. */
export class Fields {
  readonly #what: string;
  readonly #values: Record<string, unknown>;

  constructor(what: string, value: unknown) {
    this.#what = what;
    this.require(typeof value === "object" && value !== null, "it is not a JSON object");
    this.#values = value as Record<string, unknown>;
  }

  /** Checks the format and version first, since a newer version may change any other field. */
  static parse(what: string, format: string, json: Uint8Array, newest = 1): Fields {
    let value: unknown;
    try {
      value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(json));
    } catch {
      value = null;
    }
    const fields = new Fields(what, value);
    fields.require(fields.text("format") === format, `its format is not ${format}`);
    if (fields.integer("version", 1, Number.MAX_SAFE_INTEGER) > newest) {
      throw new Error(`${what} is newer than this player. Its operator must upgrade it.`);
    }
    return fields;
  }

  require(holds: boolean, otherwise: string): void {
    if (!holds) {
      throw new Error(`${this.#what} is malformed: ${otherwise}.`);
    }
  }

  has(name: string): boolean {
    return this.#values[name] !== undefined && this.#values[name] !== null;
  }

  text(name: string): string {
    const value = this.#values[name];
    this.require(typeof value === "string", `${name} is not text`);
    return value as string;
  }

  hex(name: string, bytes: number): string {
    const value = this.text(name);
    const isHex = value.length === 2 * bytes && /^[0-9a-f]*$/.test(value);
    this.require(isHex, `${name} is not ${bytes} bytes of hex`);
    return value;
  }

  integer(name: string, least: number, most: number): number {
    const value = this.#values[name] as number;
    const fits = Number.isInteger(value) && least <= value && value <= most;
    this.require(fits, `${name} is not a whole number from ${least} to ${most}`);
    return value;
  }

  list(name: string): unknown[] {
    const value = this.#values[name];
    this.require(Array.isArray(value), `${name} is not a list`);
    return value as unknown[];
  }

  object(name: string): Fields {
    return new Fields(this.#what, this.#values[name]);
  }

  objects(name: string): Fields[] {
    return this.list(name).map((value) => new Fields(this.#what, value));
  }
}
