// The worker of `inWorker`.

import { platform } from "#platform";

import { answer } from "./calls.js";

platform.serveParent((call) => answer(platform.readWasm, call));
