// Gives a file to a video element through Media Source Extensions, as its bytes come.

import { type Bytes, concat } from "./bytes";
import { sleep } from "./http";
import { NOT_WEBM, Unplayable, webmType } from "./webm";

/** The rest waits in the download, which has far more room than a media buffer. */
const AHEAD_SECONDS = 60;

const POLL_MS = 250;

export const UNDECODABLE = "This browser cannot decode the title. Fetch it with hushmill pir get.";

export function secondsAhead(video: HTMLMediaElement): number {
  const { buffered, currentTime } = video;
  return buffered.length > 0 ? Math.max(0, buffered.end(buffered.length - 1) - currentTime) : 0;
}

export class Feed {
  /** The time of the first frame, once it has come. A cut from a longer film may not begin at 0. */
  start: number | undefined;
  readonly #video: HTMLMediaElement;
  readonly #source = new MediaSource();
  readonly #opened = nextEvent(this.#source, "sourceopen");
  #buffer: SourceBuffer | undefined;
  /** What has come while the codecs are still unknown. */
  #head: Bytes = new Uint8Array(0);

  /** Takes the element from any earlier feed, whose calls then fail. */
  constructor(video: HTMLMediaElement) {
    this.#video = video;
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(this.#source);
  }

  /** Waits for as long as the video is far enough ahead. */
  async append(bytes: Bytes): Promise<void> {
    if (this.#buffer) {
      return this.#appendTo(this.#buffer, bytes);
    }
    this.#head = concat(this.#head, bytes);
    const type = webmType(this.#head);
    if (type === undefined) {
      return;
    }
    if (!MediaSource.isTypeSupported(type)) {
      throw new Unplayable(`This browser cannot play ${type}. Try another.`);
    }
    await this.#opened;
    this.#buffer = this.#source.addSourceBuffer(type);
    return this.#appendTo(this.#buffer, this.#head);
  }

  /** Says that the file is whole. */
  finish(): void {
    if (!this.#buffer) {
      throw new Unplayable(NOT_WEBM);
    }
    if (this.#source.readyState === "open") {
      this.#source.endOfStream();
      this.#goToStart();
    }
  }

  /** The element would wait for ever at 0, for frames that the file does not have. */
  #goToStart(): void {
    const { buffered } = this.#video;
    if (this.start === undefined && this.#source.readyState !== "closed" && buffered.length > 0) {
      this.start = buffered.start(0);
      if (this.start > 0) {
        this.#video.currentTime = this.start;
      }
    }
  }

  async #appendTo(buffer: SourceBuffer, bytes: Bytes): Promise<void> {
    for (;;) {
      if (this.#source.readyState !== "open") {
        throw new Unplayable(UNDECODABLE);
      }
      if (secondsAhead(this.#video) < AHEAD_SECONDS && tryToAppend(buffer, bytes)) {
        await nextEvent(buffer, "updateend");
        this.#goToStart();
        return;
      }
      await sleep(POLL_MS);
    }
  }
}

/** Starts to append the bytes, unless the buffer is full until more has been played. */
function tryToAppend(buffer: SourceBuffer, bytes: Bytes): boolean {
  try {
    buffer.appendBuffer(bytes);
    return true;
  } catch (cause) {
    if (cause instanceof DOMException && cause.name === "QuotaExceededError") {
      return false;
    }
    throw new Unplayable(UNDECODABLE, { cause });
  }
}

function nextEvent(target: EventTarget, type: string): Promise<void> {
  return new Promise((resolve) => target.addEventListener(type, () => resolve(), { once: true }));
}
