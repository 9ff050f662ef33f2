// The list of titles. It is filtered here, so no server sees a search.

import type { Library } from "./discover";
import type { Title } from "./manifest";
import { page } from "./page";

/** A library may have a million. */
const MAX_SHOWN = 200;

export interface Choice {
  library: Library;
  title: Title;
}

export function showList(libraries: Library[], onChoice: (choice: Choice) => void): void {
  const all = libraries.flatMap((library) =>
    library.generation.titles.map((title) => ({ library, title })),
  );
  let chosen: Choice | undefined;
  const item = (choice: Choice) => {
    const button = document.createElement("button");
    button.append(text("bdi", choice.title.name), text("small", size(choice.title.bytes)));
    button.ariaCurrent = choice === chosen ? "true" : null;
    button.onclick = () => {
      chosen = choice;
      refresh();
      onChoice(choice);
    };
    const item = document.createElement("li");
    item.append(button);
    return item;
  };
  const refresh = () => {
    const wanted = page.filter.value.toLowerCase();
    const found = all.filter(({ title }) => title.name.toLowerCase().includes(wanted));
    const shown = found.slice(0, MAX_SHOWN);
    page.titles.replaceChildren(...shown.map(item));
    page.count.textContent = `Showing ${shown.length} of ${all.length}`;
  };
  page.filter.oninput = refresh;
  refresh();
}

/** A name is the publisher's text, and never markup. */
function text(tag: string, content: string): HTMLElement {
  const element = document.createElement(tag);
  element.textContent = content;
  return element;
}

function size(bytes: number): string {
  if (bytes < 1e6) {
    return `${Math.ceil(bytes / 1e3)} kB`;
  }
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
