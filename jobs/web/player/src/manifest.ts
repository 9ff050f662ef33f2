// What the publisher signed: one generation's titles, and how they are laid out.

import { ed25519 } from "@noble/curves/ed25519.js";

import { type Bytes, concat, fromHex, sha256, utf8 } from "./bytes";
import type { Offer } from "./descriptor";
import { Fields } from "./document";
import { type Layout, readLayout } from "./layout";

export const MAX_MANIFEST_BYTES = 256 * 2 ** 20;

/** A manifest of this version is a table's, and has no titles. */
const TABLE_VERSION = 2;

const MAX_ROWS = 2 ** 20;
const SIGNATURE_LABEL = utf8("hushmill pir v1 manifest\n");
const LINE_FEED = 10;

export interface Part {
  bytes: number;
  root: string;
}

export interface Title {
  name: string;
  id: string;
  parts: Part[];
  bytes: number;
  /** Counted ahead: counting it after the choice would take a time that depends on the choice. */
  firstRow: number;
}

export interface Generation {
  id: string;
  oprfKey: string;
  layout: Layout;
  rows: number;
  titles: Title[];
}

/** A sound library that is not a folder for two servers. */
export class OtherScheme extends Error {}

/** Checks that a manifest is the one on offer, and that its publisher signed it. */
export async function verifyManifest(file: Bytes, offer: Offer): Promise<Generation> {
  if ((await sha256(file)) !== offer.id) {
    throw new Error("The manifest is not that of the generation on offer. Reload the page.");
  }
  const body = file.subarray(0, file.indexOf(LINE_FEED));
  const fields = Fields.parse("The manifest", "hushmill-pir-manifest", body, TABLE_VERSION);
  if (!isSigned(body, file.subarray(body.length + 1), offer.publisher)) {
    throw new Error("The manifest is not signed by its publisher. Tell the site’s operator.");
  }
  if (fields.integer("version", 1, TABLE_VERSION) === TABLE_VERSION) {
    throw new OtherScheme(
      "This library is a table, with nothing to play. Use hushmill pir lookup.",
    );
  }
  if (fields.text("scheme") !== "xor") {
    throw new OtherScheme("This player plays only two-server libraries. Use hushmill pir get.");
  }
  const number = fields.integer("number", 1, Number.MAX_SAFE_INTEGER);
  const isOffered = fields.text("publisher") === offer.publisher && number === offer.number;
  fields.require(isOffered, "it names another publisher or number than was offered");

  const layout = readLayout(fields.object("layout"));
  let rows = 0;
  const titles = fields.objects("objects").map((object) => {
    const title = readTitle(object, layout, rows);
    rows += title.parts.length;
    return title;
  });
  fields.require(rows > 0 && rows <= MAX_ROWS, "it has no rows, or too many");
  return { id: offer.id, oprfKey: fields.hex("oprf_key", 32), layout, rows, titles };
}

function isSigned(body: Bytes, line: Bytes, publisher: string): boolean {
  const digits = /^([0-9a-f]{128})\n$/.exec(new TextDecoder().decode(line))?.[1];
  if (digits === undefined) {
    return false;
  }
  const message = concat(SIGNATURE_LABEL, body);
  return ed25519.verify(fromHex(digits), message, fromHex(publisher), { zip215: false });
}

function readTitle(object: Fields, layout: Layout, firstRow: number): Title {
  const parts = object.objects("parts").map((part) => ({
    bytes: part.integer("bytes", 0, layout.rowBytes),
    root: part.hex("root", 32),
  }));
  object.require(parts.length > 0, "a title has no parts");
  const bytes = parts.reduce((sum, part) => sum + part.bytes, 0);
  return { name: object.text("name"), id: object.hex("id", 16), parts, bytes, firstRow };
}
