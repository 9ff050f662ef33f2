// A library of ffmpeg's making, behind real nodes and a real key server on loopback.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const HUSHMILL = resolve(process.env.HUSHMILL ?? "../../target/debug/hushmill");

const PICTURE =
  "-f lavfi -i testsrc2=size=480x270:rate=15 -b:v 250k -deadline realtime -cpu-used 8 -g 15";

export const FILM = "film.webm";
export const FILM_SECONDS = 6;
export const MARKUP = '<img src=x onerror="document.title=1"> & <b>clip.webm';
export const NOTES = "notes.txt";

interface Options {
  library?: string;
  patience?: number;
  allowsPlayer?: boolean;
  /** The byte of each of the first node's answers that is changed on its way. */
  corruptAt?: number;
}

export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "hushmill-player-"));
  readonly #servers: ChildProcess[] = [];
  readonly #relays: Server[] = [];

  /** The notes are the longest object, so every film ends in padding. */
  constructor() {
    mkdirSync(join(this.folder, "films"));
    this.encode(FILM, `${PICTURE} -t ${FILM_SECONDS} -c:v libvpx-vp9 -c:a libopus -b:a 48k`);
    this.encode(MARKUP, `${PICTURE} -t 1 -c:v libvpx -c:a libvorbis -b:a 48k`);
    writeFileSync(join(this.folder, "films", NOTES), "no film\n".repeat(50_000));
    this.pack("--mbps 0.4 --out lib");
  }

  /** Adds a title with a tone, and whatever else the options give it. */
  encode(name: string, options: string): void {
    const words = `-v error -f lavfi -i sine ${options}`.split(" ");
    execFileSync("ffmpeg", [...words, join(this.folder, "films", name)]);
  }

  pack(options: string): void {
    const command = `pir pack films --chunk 4KiB --delay 1 --quiet ${options}`;
    execFileSync(HUSHMILL, command.split(" "), { cwd: this.folder });
  }

  /** Starts two nodes, the second on two machines, and gives the player's URL. */
  async serve(options: Options = {}) {
    const { library = "lib", patience = 0.05, allowsPlayer = true, corruptAt } = options;
    const address = await freeAddress();
    const origin = allowsPlayer ? `--player-origin http://${address}` : "";
    const node = `pir serve --device cpu --library ${library}/public --patience ${patience} ${origin}`;
    const honest = await this.#start(node);
    const first = corruptAt === undefined ? honest : await this.#corrupt(honest, corruptAt);
    const peer = await this.#start(`${node} --operator b --columns 2-`);
    const second = await this.#start(`${node} --operator b --columns 0-1 --peer 2-=${peer}`);
    const keys = await this.#start(
      `pir keys --library ${library}/public --secret ${library}/secret --listen ${address} ` +
        `--player-nodes ${first},${second} --player-peers ${peer}`,
    );
    return `${keys}/player`;
  }

  close(): void {
    for (const server of this.#servers) {
      server.kill("SIGKILL");
    }
    for (const relay of this.#relays) {
      relay.close();
    }
    rmSync(this.folder, { recursive: true });
  }

  /** Relays to a node, and flips a bit at this offset of every response that is so long. */
  async #corrupt(node: string, offset: number): Promise<string> {
    const relay = createServer((incoming, outgoing) => {
      const options = { method: incoming.method, headers: incoming.headers };
      const forwarded = request(`${node}${incoming.url}`, options, (response) => {
        outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
        let sent = 0;
        response.on("data", (piece: Buffer) => {
          outgoing.write(piece.map((byte, i) => byte ^ Number(sent + i === offset)));
          sent += piece.length;
        });
        response.on("end", () => outgoing.end());
      });
      incoming.pipe(forwarded);
    });
    this.#relays.push(relay);
    return `http://${await listen(relay)}`;
  }

  async #start(command: string): Promise<string> {
    const server = spawn(HUSHMILL, command.split(" ").filter(Boolean), {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#servers.push(server);
    for await (const line of createInterface(server.stdout)) {
      return line.replace("listening on ", "");
    }
    throw new Error(`hushmill ${command} did not start`);
  }
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The nodes must be told the key server's address before it starts. */
async function freeAddress(): Promise<string> {
  const server = createServer();
  const address = await listen(server);
  await once(server.close(), "close");
  return address;
}
