// Bytes, and JSON in them.

export type Bytes = Uint8Array<ArrayBuffer>;

export function toJson(value: unknown): Bytes {
  return new TextEncoder().encode(JSON.stringify(value));
}

export function fromJson(bytes: Uint8Array): unknown {
  return JSON.parse(new TextDecoder().decode(bytes));
}
