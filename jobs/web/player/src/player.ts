// The page: lists the library, and takes a chosen title from its key to the screen.

import { discover } from "./discover";
import { Download } from "./download";
import { Feed } from "./feed";
import { fetchWhole, routeOf } from "./http";
import { KEY_RESPONSE_BYTES, obtainKey } from "./key";
import { chunkCount } from "./layout";
import { type Choice, List } from "./list";
import { page } from "./page";
import { type Notice, persist } from "./persist";
import { Opener } from "./row";
import { Screen } from "./screen";

const screen = new Screen();

const tell = (notice: Notice) => screen.note(notice);

/** The choice that has the screen. An earlier one's errors are of no interest. */
let current: Feed | undefined;

async function start(): Promise<void> {
  if (!isSecureContext || !("MediaSource" in window)) {
    throw new Error("The player needs HTTPS, and a browser with Media Source Extensions.");
  }
  const libraries = await discover(new URL("..", location.href).href, tell);
  const list: List = new List(libraries, (choice) => void watch(list, choice));
  screen.onVerdict = (isPlayable) => list.markChosen(isPlayable);
  screen.announce("Choose a title");
}

/** Ends when the download does, whatever has become of the video. */
async function watch(list: List, choice: Choice): Promise<void> {
  const feed = new Feed(page.video);
  current = feed;
  const fail = (error: unknown) => {
    if (current === feed) {
      screen.fail(error);
    }
  };
  screen.begin(choice.title.name, feed);
  holdViewer(list, true);
  try {
    screen.announce("Fetching the key");
    const key = await fetchKey(choice);
    screen.announce("Waiting for the nodes");
    const download = startDownload(choice);
    decrypt(choice, key, download, feed).catch(fail);
    await download.finished;
  } catch (error) {
    fail(error);
  }
  screen.forgetNotices();
  holdViewer(list, false);
}

/** Leaving, or starting a second download, would show the nodes when this title was given up. */
function holdViewer(list: List, isHeld: boolean): void {
  list.lock(isHeld);
  window.onbeforeunload = isHeld ? (event) => event.preventDefault() : null;
}

function fetchKey({ library, title }: Choice): Promise<CryptoKey> {
  const route = routeOf(library.keyServer, library.generation.id, "key");
  return obtainKey(title.id, library.generation.oprfKey, (blinded) =>
    persist(route, tell, () => fetchWhole(route, KEY_RESPONSE_BYTES, blinded)),
  );
}

function startDownload({ library: { generation, sources }, title }: Choice): Download {
  const order = {
    generation: generation.id,
    layout: generation.layout,
    libraryRows: generation.rows,
    sources,
    firstRow: title.firstRow,
    rows: title.parts.length,
  };
  return new Download(order, tell, (share) => {
    page.download.textContent = share < 1 ? `${Math.floor(100 * share)}%` : "Complete";
  });
}

/** Checks every chunk, padding too, and feeds the video only what the publisher signed. */
async function decrypt({ library, title }: Choice, key: CryptoKey, download: Download, feed: Feed) {
  const { layout } = library.generation;
  let unfed = title.bytes;
  for (const [number, part] of title.parts.entries()) {
    const opener = new Opener(layout, key, part, number);
    for (let chunk = 0; chunk < chunkCount(layout); chunk++) {
      const content = await opener.open(await download.next());
      if (content.length > 0) {
        await feed.append(content);
        unfed -= content.length;
      }
      if (unfed === 0) {
        feed.finish();
      }
    }
  }
}

start().catch((error: unknown) => screen.fail(error));
