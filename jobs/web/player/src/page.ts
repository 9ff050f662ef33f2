// The elements of index.html.

function find<T extends Element>(id: string, kind: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) {
    throw new Error(`The page lacks #${id}.`);
  }
  return element;
}

export const page = {
  stage: find("stage", HTMLElement),
  video: find("video", HTMLVideoElement),
  buffered: find("buffered", HTMLProgressElement),
  played: find("played", HTMLProgressElement),
  toggle: find("toggle", HTMLButtonElement),
  back: find("back", HTMLButtonElement),
  time: find("time", HTMLElement),
  mute: find("mute", HTMLButtonElement),
  fullscreen: find("fullscreen", HTMLButtonElement),
  title: find("title", HTMLElement),
  error: find("error", HTMLElement),
  trouble: find("trouble", HTMLElement),
  state: find("state", HTMLElement),
  startup: find("startup", HTMLElement),
  ahead: find("ahead", HTMLElement),
  download: find("download", HTMLElement),
  locked: find("locked", HTMLElement),
  filter: find("filter", HTMLInputElement),
  titles: find("titles", HTMLElement),
  count: find("count", HTMLElement),
};
