// Reads the codecs from the head of a WebM file, since Media Source must be told them first.

const EBML = 0x1a45dfa3;
const SEGMENT = 0x18538067;
const TRACKS = 0x1654ae6b;
const TRACK_ENTRY = 0xae;
const CODEC_ID = 0x86;

/** The tracks come before any frame, so they end well within this. */
const MAX_HEAD_BYTES = 2 ** 20;

const CODECS = new Map([
  ["V_VP8", "vp8"],
  ["V_VP9", "vp9"],
  ["V_AV1", "av01.0.08M.08"],
  ["A_OPUS", "opus"],
  ["A_VORBIS", "vorbis"],
]);

export const NOT_WEBM = "This title is not a WebM file. Fetch it with hushmill pir get.";

/** A fault of the title in this browser, and not of its delivery. */
export class Unplayable extends Error {}

interface Element {
  /** As much of it as there is so far. */
  body: Uint8Array;
  isWhole: boolean;
}

/** The MIME type of a file that begins with `head`, or nothing if more of it is needed. */
export function webmType(head: Uint8Array): string | undefined {
  if (head.length >= 4 && bigEndian(head.subarray(0, 4)) !== EBML) {
    throw new Unplayable(NOT_WEBM);
  }
  const tracks = children(head, SEGMENT).flatMap(({ body }) => children(body, TRACKS))[0];
  if (!tracks?.isWhole) {
    if (head.length > MAX_HEAD_BYTES) {
      throw new Unplayable(NOT_WEBM);
    }
    return undefined;
  }
  const ids = children(tracks.body, TRACK_ENTRY)
    .flatMap(({ body }) => children(body, CODEC_ID))
    .map(({ body }) => new TextDecoder().decode(body).replaceAll("\0", ""))
    .filter((id) => /^[AV]_/.test(id));
  const codecs = ids.map((id) => {
    const codec = CODECS.get(id);
    if (codec === undefined) {
      throw new Unplayable(`This title uses ${id.slice(0, 40)}, which is no codec of WebM.`);
    }
    return codec;
  });
  const kind = ids.some((id) => id.startsWith("V_")) ? "video" : "audio";
  return `${kind}/webm; codecs="${codecs.join(",")}"`;
}

function children(bytes: Uint8Array, wanted: number): Element[] {
  const found = [];
  let offset = 0;
  for (;;) {
    const id = variableInteger(bytes, offset);
    const size = id && variableInteger(bytes, offset + id.length);
    if (!id || !size) {
      return found;
    }
    const start = offset + id.length + size.length;
    // A size leaves out the bit that marks its length. An unknown one is all ones, so it is long.
    offset =
      start + bigEndian(size.map((byte, i) => (i > 0 ? byte : byte & (0xff >> size.length))));
    if (bigEndian(id) === wanted) {
      found.push({ body: bytes.subarray(start, offset), isWhole: offset <= bytes.length });
    }
  }
}

/** Its first byte has a leading zero for each further byte. Nothing, if it is cut short. */
function variableInteger(bytes: Uint8Array, offset: number): Uint8Array | undefined {
  const length = Math.clz32(bytes[offset] ?? 0) - 23;
  return offset + length <= bytes.length ? bytes.subarray(offset, offset + length) : undefined;
}

function bigEndian(bytes: Uint8Array): number {
  return bytes.reduce((number, byte) => 256 * number + byte, 0);
}
