// When each chunk of a row is read. It depends on nothing but the layout.

/** The download's pace, as a multiple of the playback rate. */
export const SPEED = 4;

const CATCH_UP = 2;

/** A wait may overrun by this much, as timers do, and still be made up at once. */
const TIMER_SLACK_MS = 10;

/**
 * Makes up lost time only gradually. Otherwise a node could hold its answer back, send it all at
 * once, and see from the rate where content, which takes more work, gives way to padding.
 */
export class Timetable {
  readonly #start: number;
  /** The start of a second, faster timetable, which moves back by whatever time is lost. */
  #hurriedStart: number;

  constructor(now: number) {
    this.#start = now;
    this.#hurriedStart = now;
  }

  /** The turn of the chunk that plays this long after the first. */
  turn(now: number, playingMs: number): number {
    const hurriedMs = playingMs / (SPEED * CATCH_UP);
    this.#hurriedStart = Math.max(this.#hurriedStart, now - hurriedMs - TIMER_SLACK_MS);
    return Math.max(this.#hurriedStart + hurriedMs, this.#start + playingMs / SPEED);
  }
}
