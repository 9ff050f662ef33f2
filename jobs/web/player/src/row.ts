// Checks and decrypts one row, chunk by chunk from the first.

import { bytesToHex } from "@noble/hashes/utils.js";

import { type Bytes, sha256 } from "./bytes";
import { capacity, type Layout, LINK_BYTES, TAG_BYTES } from "./layout";
import type { Part } from "./manifest";

/** The chain of hashes vouches for the content. A tag could not: any node can get the key. */
export class Opener {
  readonly #capacity: number;
  readonly #key: CryptoKey;
  readonly #partNumber: number;
  #chunk = 0;
  #unreadBytes: number;
  /** The next chunk's hash, or nothing once only padding is left. */
  #expected: string | undefined;

  constructor(layout: Layout, key: CryptoKey, part: Part, partNumber: number) {
    this.#capacity = capacity(layout);
    this.#key = key;
    this.#partNumber = partNumber;
    this.#unreadBytes = part.bytes;
    this.#expected = part.root;
  }

  /** The next chunk's content. Padding has none, but must be zero, or a node could probe it. */
  async open(bytes: Bytes): Promise<Bytes> {
    const chunk = this.#chunk++;
    if (this.#expected === undefined) {
      requireIntact(isZero(bytes), chunk);
      return new Uint8Array(0);
    }
    const contentBytes = Math.min(this.#unreadBytes, this.#capacity);
    const isLast = contentBytes === this.#unreadBytes;
    const linkStart = contentBytes + TAG_BYTES;
    const end = linkStart + (isLast ? 0 : LINK_BYTES);
    requireIntact((await sha256(bytes.subarray(0, end))) === this.#expected, chunk);
    requireIntact(isZero(bytes.subarray(end)), chunk);
    this.#unreadBytes -= contentBytes;
    this.#expected = isLast ? undefined : bytesToHex(bytes.subarray(linkStart, end));
    return this.#decrypt(chunk, bytes.subarray(0, linkStart));
  }

  async #decrypt(chunk: number, sealed: Bytes): Promise<Bytes> {
    const iv = new DataView(new ArrayBuffer(12));
    iv.setUint32(0, this.#partNumber);
    iv.setBigUint64(4, BigInt(chunk));
    try {
      return new Uint8Array(
        await crypto.subtle.decrypt({ name: "AES-GCM", iv }, this.#key, sealed),
      );
    } catch {
      throw new Error(`Chunk ${chunk} is as signed, but its key does not open it.`);
    }
  }
}

function isZero(bytes: Bytes): boolean {
  return bytes.every((byte) => byte === 0);
}

function requireIntact(isIntact: boolean, chunk: number): void {
  if (!isIntact) {
    throw new Error(
      `Chunk ${chunk} is not what the publisher signed: a node answered wrongly, ` +
        "or its library is damaged.",
    );
  }
}
