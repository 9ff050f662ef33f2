// The video, its controls, and what is said about it. All of that is on the stage, so that it shows
// in full screen too.

import { type Feed, secondsAhead, UNDECODABLE } from "./feed";
import { page } from "./page";
import type { Notice } from "./persist";
import { Unplayable } from "./webm";

const BACK_SECONDS = 10;

const REFRESH_MS = 200;

const { video } = page;

export class Screen {
  /** Hears whether the title turned out to play. */
  onVerdict: ((isPlayable: boolean) => void) | undefined;
  /** By server. */
  readonly #notices = new Map<string, Notice>();
  #feed: Feed | undefined;
  /** What is going on until the video starts. */
  #step = "Reading the library";
  #chosenAt = 0;
  #hasStarted = false;
  /** The latest moment that has been played. */
  #reached = 0;

  constructor() {
    page.toggle.onclick = () => (video.paused ? this.#play() : video.pause());
    page.back.onclick = () => (video.currentTime = Math.max(0, video.currentTime - BACK_SECONDS));
    page.mute.onclick = () => (video.muted = !video.muted);
    page.fullscreen.onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : page.stage.requestFullscreen();
    video.onerror = () => this.fail(new Unplayable(UNDECODABLE));
    video.onplaying = () => this.#started();
    video.onseeking = () => this.#keepToThePast();
    video.ontimeupdate = () => this.#refresh();
    setInterval(() => this.#refresh(), REFRESH_MS);
  }

  /** Clears what was said of the last title, and brings the viewer to the new one. */
  begin(name: string, feed: Feed): void {
    this.#feed = feed;
    this.#chosenAt = performance.now();
    this.#hasStarted = false;
    this.#reached = 0;
    page.title.textContent = name;
    page.error.hidden = true;
    page.startup.textContent = page.download.textContent = "–";
    page.toggle.disabled = page.back.disabled = false;
    page.toggle.focus({ preventScroll: true });
    page.stage.scrollIntoView({ block: "nearest" });
    this.#play();
  }

  note(notice: Notice): void {
    this.#notices.set(notice.server, notice);
    this.#refresh();
  }

  forgetNotices(): void {
    this.#notices.clear();
  }

  announce(step: string): void {
    this.#step = step;
    this.#refresh();
  }

  /** Only the first error is shown, since the others follow from it. */
  fail(error: unknown): void {
    if (page.error.hidden) {
      page.error.textContent = error instanceof Error ? error.message : String(error);
      page.error.hidden = false;
      if (error instanceof Unplayable) {
        this.onVerdict?.(false);
        video.pause();
      }
    }
    this.#refresh();
  }

  /** A browser that forbids this leaves the video paused, with its button to press. */
  #play(): void {
    video.play().catch(() => this.#refresh());
  }

  #started(): void {
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      this.onVerdict?.(true);
      page.startup.textContent = `${((performance.now() - this.#chosenAt) / 1000).toFixed(1)} s`;
    }
    this.#refresh();
  }

  /** Media keys and the browser's own menu can seek too. What it has evicted cannot come back. */
  #keepToThePast(): void {
    const earliest = video.buffered.length > 0 ? video.buffered.start(0) : 0;
    const allowed = Math.max(earliest, Math.min(video.currentTime, this.#reached));
    // A browser may round the time that it is given.
    if (Math.abs(allowed - video.currentTime) > 0.1) {
      video.currentTime = allowed;
    }
  }

  #state(): string {
    const canGoOn = video.readyState >= video.HAVE_FUTURE_DATA && !video.error;
    if (video.ended) {
      return "Ended";
    }
    if (canGoOn) {
      return video.paused ? "Paused" : "Playing";
    }
    if (!page.error.hidden) {
      return "Stopped";
    }
    const awaited = [...this.#notices.values()].filter(({ state }) => state !== "well");
    if (awaited.length > 0) {
      return `Waiting for ${awaited.map(({ server }) => server).join(" and ")}`;
    }
    return this.#hasStarted ? "Buffering" : this.#step;
  }

  #trouble(): string {
    const reasons = [...this.#notices.values()].flatMap((it) => ("reason" in it ? it.reason : []));
    const cure = this.#hasStarted
      ? "The player keeps your place, and tries again."
      : "Trying again.";
    return reasons.length > 0 ? [...reasons, cure].join(" ") : "";
  }

  #refresh(): void {
    if (!video.seeking) {
      this.#reached = Math.max(this.#reached, video.currentTime);
    }
    const start = this.#feed?.start ?? 0;
    const [currentTime, duration] = [
      Math.max(0, video.currentTime - start),
      video.duration - start,
    ];
    const hasMedia = video.readyState >= video.HAVE_METADATA;
    const hasLength = Number.isFinite(duration) && duration > 0;
    const ahead = secondsAhead(video);
    page.played.value = hasLength ? currentTime / duration : 0;
    page.buffered.value = hasLength ? (currentTime + ahead) / duration : 0;
    say(page.time, hasLength ? `${clock(currentTime)} / ${clock(duration)}` : clock(currentTime));
    say(page.ahead, hasMedia ? `${ahead.toFixed(1)} s` : "–");
    say(page.toggle, video.paused ? "Play" : "Pause");
    say(page.mute, video.muted ? "Unmute" : "Mute");
    say(page.fullscreen, document.fullscreenElement ? "Leave full screen" : "Full screen");
    say(page.state, this.#state());
    page.state.classList.toggle("unseen", page.state.textContent === "Playing");
    say(page.trouble, this.#trouble());
    page.trouble.hidden = page.trouble.textContent === "";
  }
}

/** A screen reader would repeat text that is set again. */
function say(element: HTMLElement, text: string): void {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

function clock(seconds: number): string {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
