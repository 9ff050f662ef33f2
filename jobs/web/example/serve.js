// The example's front end: node example/serve.js [PORT]
//
// It serves the page, and passes the page's requests to the collector under the client's id.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";

import { ADS } from "./page/ads.js";
import { Operator } from "./operator.js";

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */

const folder = mkdtempSync(join(tmpdir(), "hushmill-example-"));
const operator = new Operator(folder);
const campaign = operator.makeCampaign(ADS.map(({ id }) => id));

/** @type {(path: string, type: string) => [string, string | Buffer]} */
const file = (path, type) => [type, readFileSync(new URL(path, import.meta.url))];
const [HTML, SCRIPT] = ["text/html; charset=utf-8", "text/javascript; charset=utf-8"];
const page = file("page/index.html", HTML)[1].toString().replace("CAMPAIGN_ID", campaign);

const FILES = new Map([
  ["/", [HTML, page]],
  ["/style.css", file("page/style.css", "text/css")],
  ["/new-tab.js", file("page/new-tab.js", SCRIPT)],
  ["/ads.js", file("page/ads.js", SCRIPT)],
  ["/hushmill/browser/ballots.js", file("../dist/browser/ballots.js", SCRIPT)],
  ["/hushmill/browser/worker.js", file("../dist/browser/worker.js", SCRIPT)],
  ["/hushmill/hushmill.wasm", file("../dist/hushmill.wasm", "application/wasm")],
]);

/** Stands in for accounts. A real front end must make ids hard to get, and this one does not. */
const clients = new Set();

/** @type {(request: Request, response: Response) => string} */
function logIn(request, response) {
  const claimed = /(?:^|; )hushmill-example=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1];
  const client = claimed && clients.has(claimed) ? claimed : randomUUID();
  clients.add(client);
  response.setHeader("set-cookie", `hushmill-example=${client}; Path=/; HttpOnly; SameSite=Strict`);
  return client;
}

/** @type {(request: Request, response: Response) => Promise<void>} */
async function respond(request, response) {
  const { method, url = "/" } = request;
  const client = logIn(request, response);
  const [type, content] = FILES.get(url) ?? [];
  if (url.startsWith("/v1/")) {
    // This replaces any such header that the client sent.
    const headers = { ...request.headers, "x-client": client };
    const upstream = forward(collector + url, { method, headers }, (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    request.pipe(upstream).on("error", () => response.destroy());
  } else if (url === "/night" && method === "POST") {
    const rows = JSON.stringify(await operator.runNight());
    response.writeHead(200, { "content-type": "application/json" }).end(rows);
  } else {
    response.writeHead(content ? 200 : 404, { "content-type": type ?? HTML }).end(content);
  }
}

const server = createServer((request, response) => {
  respond(request, response).catch((/** @type {unknown} */ error) => {
    const message = error instanceof Error ? error.message : String(error);
    response.writeHead(409, { "content-type": "text/plain; charset=utf-8" }).end(message);
  });
});
await once(server.listen(Number(process.argv[2] ?? 0), "127.0.0.1"), "listening");
const collector = await operator.startCollector();
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
console.log(`\nThe files are in ${folder}, until Ctrl-C.\nOpen http://127.0.0.1:${port}/\n`);

await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
server.close().closeAllConnections();
await operator.stop();
rmSync(folder, { recursive: true });
