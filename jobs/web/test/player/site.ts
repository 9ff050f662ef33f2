// A library of ffmpeg's making, behind real nodes and a real key server on loopback.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";

import { Sandbox } from "../support";

export const PICTURE =
  "-f lavfi -i testsrc2=size=480x270:rate=15 -b:v 250k -deadline realtime -cpu-used 8 -g 15";

export const FILM = "Amélie.webm";
export const FILM_SECONDS = 6;
export const MARKUP = '<img src=x onerror="document.title=1"> & <b>clip.webm';
export const NOTES = "notes.txt";

/** What befalls the first node's answers on their way. A test may change it at any time. */
export interface Trouble {
  /** The byte of each answer that is changed. */
  corruptAt?: number;
  /** Answers stop once they have this many bytes. */
  stopAt?: number;
  /** If so, their connections are cut too, and otherwise they hang. */
  isDown?: boolean;
}

interface Options {
  library?: string;
  patience?: number;
  allowsPlayer?: boolean;
  trouble?: Trouble;
}

export class Site extends Sandbox {
  /** The notes are the longest object, so every film ends in padding. */
  constructor() {
    super();
    mkdirSync(this.path("films"));
    this.encode(FILM, `${PICTURE} -t ${FILM_SECONDS} -c:v libvpx-vp9 -c:a libopus -b:a 48k`);
    this.encode(MARKUP, `${PICTURE} -t 1 -c:v libvpx -c:a libvorbis -b:a 48k`);
    writeFileSync(this.path(`films/${NOTES}`), "no film\n".repeat(50_000));
    this.pack("--mbps 0.4 --out lib");
  }

  /** Adds a title with a tone, and whatever else the options give it. */
  encode(name: string, options: string): void {
    const words = `-v error -f lavfi -i sine ${options}`.split(" ");
    execFileSync("ffmpeg", [...words, this.path(`films/${name}`)]);
  }

  pack(options: string): void {
    this.run(`pir pack films --chunk 4KiB --delay 1 ${options}`);
  }

  /** Starts two nodes, the second on two machines. Gives the URLs of the player and the first. */
  async serve(options: Options = {}) {
    const { library = "lib", patience = 0.05, allowsPlayer = true, trouble } = options;
    const start = async (command: string) => (await this.start(command)).url;
    const keys = await this.#freeUrl();
    const origin = allowsPlayer ? `--player-origin ${keys}` : "";
    const node = `pir serve --device cpu --library ${library}/public --patience ${patience} ${origin}`;
    const honest = await start(node);
    const first = trouble ? await this.#relay(honest, trouble) : honest;
    const peer = await start(`${node} --operator b --columns 2-`);
    const second = await start(`${node} --operator b --columns 0-1 --peer 2-=${peer}`);
    await start(
      `pir keys --library ${library}/public --secret ${library}/secret ` +
        `--listen ${new URL(keys).host} --player-nodes ${first},${second} --player-peers ${peer}`,
    );
    return { url: `${keys}/player`, first };
  }

  #relay(node: string, trouble: Trouble): Promise<string> {
    const relay = createServer((incoming, outgoing) => {
      const options = { method: incoming.method, headers: incoming.headers };
      const { searchParams } = new URL(incoming.url ?? "", node);
      let sent = 4096 * Number(searchParams.get("from"));
      const isStopped = () => incoming.method === "POST" && sent >= (trouble.stopAt ?? Infinity);
      const forwarded = request(`${node}${incoming.url}`, options, (response) => {
        outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
        response.on("data", (piece: Buffer) => {
          if (!isStopped()) {
            outgoing.write(piece.map((byte, i) => byte ^ Number(sent + i === trouble.corruptAt)));
            sent += piece.length;
            return;
          }
          response.destroy();
          if (trouble.isDown) {
            outgoing.socket?.end();
          }
        });
        response.on("end", () => isStopped() || outgoing.end());
      });
      incoming.pipe(forwarded);
    });
    return this.listen(relay);
  }

  /** The nodes must be told the key server's address before it starts. */
  async #freeUrl(): Promise<string> {
    const server = createServer();
    const url = await this.listen(server);
    await once(server.close(), "close");
    return url;
  }
}
