// The calls into the WebAssembly, on a campaign that the first release made.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { fromJson, toJson } from "../../src/bytes.js";
import { Wasm } from "../../src/wasm.js";

const CAMPAIGN = readFileSync("../frozen/ballots/keys/campaign.pub");

const start = () => Wasm.start(new Uint8Array(readFileSync("dist/hushmill.wasm")));

test("a campaign is named by its checksum, and an error leaves the instance usable", async () => {
  const wasm = await start();
  assert.throws(() => wasm.call("ballots_describe", CAMPAIGN.subarray(0, -1)), /damaged/);
  assert.throws(() => wasm.call("ballots_describe"), /takes 1 arguments/);
  const { id } = fromJson(wasm.call("ballots_describe", CAMPAIGN)) as { id: string };
  assert.equal(id, CAMPAIGN.subarray(-32).toString("hex"));
});

test("each instance draws its own randomness", async () => {
  const request = toJson({ window: "w", client: "ann", bucket: "nz", votes: [] });
  const cast = async () =>
    (await start()).call("ballots_cast", CAMPAIGN, request, new Uint8Array());
  const [first, second] = [await cast(), await cast()];
  assert.equal(first.length, second.length);
  assert.notDeepEqual(first, second);
});
