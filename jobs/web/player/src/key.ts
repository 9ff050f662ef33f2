// A title's key, from a key server that does not learn which title: RFC 9497, verifiable mode.

import { ristretto255_oprf } from "@noble/curves/ed25519.js";

import { type Bytes, concat, fromHex, utf8 } from "./bytes";

const ELEMENT_BYTES = 32;
const ID_LABEL = utf8("hushmill pir v1 object id");
const KEY_LABEL = utf8("hushmill pir v1 object key");

export const KEY_RESPONSE_BYTES = 3 * ELEMENT_BYTES;

/** `evaluate` takes the blinded id to the key server, whose public key is `oprfKey`. */
export async function obtainKey(
  id: string,
  oprfKey: string,
  evaluate: (blinded: Bytes) => Promise<Bytes>,
): Promise<CryptoKey> {
  const { voprf } = ristretto255_oprf;
  const input = concat(ID_LABEL, fromHex(id));
  const { blind, blinded } = voprf.blind(input);
  const response = await evaluate(new Uint8Array(blinded));
  const evaluated = response.subarray(0, ELEMENT_BYTES);
  const proof = response.subarray(ELEMENT_BYTES);
  let output;
  try {
    output = voprf.finalize(input, blind, evaluated, blinded, fromHex(oprfKey), proof);
  } catch {
    throw new Error("The key server did not use the publisher’s key. Tell the site’s operator.");
  }

  const { subtle } = crypto;
  const secret = await subtle.importKey("raw", new Uint8Array(output), "HKDF", false, [
    "deriveKey",
  ]);
  const hkdf = { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(0), info: KEY_LABEL };
  return subtle.deriveKey(hkdf, secret, { name: "AES-GCM", length: 256 }, false, ["decrypt"]);
}
