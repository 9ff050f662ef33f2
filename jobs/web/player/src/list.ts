// The list of titles. It is filtered here, so no server sees a search.

import type { Library } from "./discover";
import type { Title } from "./manifest";
import { fold, looksPlayable } from "./names";
import { page } from "./page";

/** A library may have a million. */
const MAX_SHOWN = 200;

export interface Choice {
  library: Library;
  title: Title;
}

interface Entry extends Choice {
  /** Its name as searches see it, from the first search on. */
  folded?: string;
  /** Why it is not expected to play. */
  mark?: string;
}

export class List {
  readonly #entries: Entry[];
  readonly #onChoice: (choice: Choice) => void;
  #shown = new Map<Entry, HTMLButtonElement>();
  #chosen: Entry | undefined;
  #isLocked = false;

  constructor(libraries: Library[], onChoice: (choice: Choice) => void) {
    this.#entries = libraries.flatMap((library) =>
      library.generation.titles.map((title) => ({ library, title, mark: markOf(title) })),
    );
    this.#onChoice = onChoice;
    page.filter.oninput = () => this.#filter();
    this.#filter();
  }

  /** The buttons stay enabled, so that they keep the focus and can say why they do nothing. */
  lock(isLocked: boolean): void {
    this.#isLocked = isLocked;
    page.locked.hidden = !isLocked;
    this.#dress();
  }

  /** Records what playing the chosen title has shown, which its name could only suggest. */
  markChosen(isPlayable: boolean): void {
    if (this.#chosen) {
      this.#chosen.mark = isPlayable ? undefined : "Cannot play here";
      this.#dress();
    }
  }

  #choose(entry: Entry): void {
    if (this.#isLocked) {
      page.locked.focus();
    } else {
      this.#chosen = entry;
      this.#onChoice(entry);
    }
  }

  #filter(): void {
    const words = fold(page.filter.value).split(/\s+/).filter(Boolean);
    const found = this.#entries.filter((entry) =>
      words.every((word) => (entry.folded ??= fold(entry.title.name)).includes(word)),
    );
    this.#shown = new Map(found.slice(0, MAX_SHOWN).map((entry) => [entry, this.#button(entry)]));
    page.titles.replaceChildren(...[...this.#shown.values()].map((it) => element("li", it)));
    page.count.textContent =
      found.length === 0
        ? "No title matches."
        : `Showing ${this.#shown.size} of ${this.#entries.length}`;
    this.#dress();
  }

  #button(entry: Entry): HTMLButtonElement {
    const { name, bytes } = entry.title;
    const parts = [element("bdi", name), element("small", size(bytes)), element("em")];
    const button = element("button", ...parts);
    button.onclick = () => this.#choose(entry);
    return button;
  }

  #dress(): void {
    for (const [entry, button] of this.#shown) {
      button.ariaCurrent = entry === this.#chosen ? "true" : null;
      button.ariaDisabled = this.#isLocked ? "true" : null;
      button.lastElementChild?.replaceChildren(...(entry.mark ? [entry.mark] : []));
    }
  }
}

function markOf({ name, bytes }: Title): string | undefined {
  if (bytes === 0) {
    return "Cannot play: it is empty";
  }
  return looksPlayable(name) ? undefined : "Cannot play: not WebM";
}

/** A name is the publisher's text, and never markup. */
function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...content: (string | Node)[]) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function size(bytes: number): string {
  if (bytes < 1e6) {
    return `${Math.ceil(bytes / 1e3)} kB`;
  }
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
