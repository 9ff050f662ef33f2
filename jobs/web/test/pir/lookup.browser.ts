// Look-ups from a page of Chromium, whose servers are on other origins.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { test } from "node:test";

import type * as Pir from "hushmill/pir";
import { chromium } from "playwright-core";

import { CHROMIUM } from "../support.js";
import { Service } from "./service.js";

const ENTRY = "/dist/browser/pir.js";

const TYPES = new Map([
  [ENTRY, "text/javascript"],
  ["/dist/hushmill.wasm", "application/wasm"],
]);

function application() {
  return createServer(({ url = "" }, response) => {
    const type = TYPES.get(url);
    response.setHeader("content-type", type ?? "text/html");
    void (type ? readFile(`.${url}`) : Promise.resolve("")).then((body) => response.end(body));
  });
}

for (const [scheme, nodes] of [["xor", 2] as const, ["lwe", 1] as const]) {
  test(`a page that the servers allow looks keys up with ${scheme}, and no other does`, async (t) => {
    const service = new Service();
    const browser = await chromium.launch(CHROMIUM);
    t.after(() => browser.close().finally(() => service.close()));
    const allowed = await service.listen(application());
    service.pack("caller", `--scheme ${scheme} --device cpu`);
    const servers = await service.serve(nodes, true, `--allow-origin ${allowed}`);

    const page = await browser.newPage();
    const lookUpFrom = async (origin: string) => {
      await page.goto(origin);
      return page.evaluate(
        async ({ entry, options }) => {
          const { Session } = (await import(entry)) as typeof Pir;
          const session = await Session.open(JSON.parse(options) as Pir.SessionOptions);
          const values = [await session.get("7"), ...(await session.lookup([499, "nobody"]))];
          return values.map((value) => value && new TextDecoder().decode(value));
        },
        { entry: ENTRY, options: JSON.stringify(servers) },
      );
    };
    assert.deepEqual(await lookUpFrom(allowed), ["caller 7", "caller 499", null]);
    await assert.rejects(lookUpFrom(await service.listen(application())), /--allow-origin/);
  });
}
