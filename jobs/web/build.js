// Builds the parts that are named: node build.js [wasm] [package] [player] [tests]

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";

import { buildSync } from "esbuild";

/** Each is a file in src/, and all but the worker are in the `exports` of package.json. */
const ENTRIES = ["ballots", "pir", "worker"];

/** @type {import("esbuild").BuildOptions} */
const BUNDLE = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

/** @type {Record<string, () => void>} */
const PARTS = {
  wasm() {
    // A folder of its own, so that it never waits for the lock of a native build.
    const target = resolve(process.env.HUSHMILL_WASM_TARGET_DIR ?? "../../target/web");
    const rust = process.env.HUSHMILL_WASM_RUST;
    const env = { ...process.env, ...(rust && { RUSTC: join(rust, "bin/rustc") }) };
    const build = "build --locked -p hushmill-wasm --profile wasm --target wasm32-unknown-unknown";
    execFileSync("cargo", [...build.split(" "), "--target-dir", target], { env, stdio: "inherit" });
    cpSync(join(target, "wasm32-unknown-unknown/wasm/hushmill_wasm.wasm"), "dist/hushmill.wasm");
  },

  package() {
    const entryPoints = ENTRIES.map((name) => `src/${name}.ts`);
    for (const platform of /** @type {const} */ (["browser", "node"])) {
      const external = ["proper-lockfile"];
      buildSync({ ...BUNDLE, entryPoints, platform, external, outdir: `dist/${platform}` });
    }
    const tsc = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.package.json"];
    execFileSync(process.execPath, tsc, { stdio: "inherit" });
    cpSync("../../LICENSE", "dist/LICENSE");
  },

  player() {
    const entryPoints = ["player/src/player.ts", "player/src/downloader.ts"];
    const outdir = process.env.HUSHMILL_PLAYER_BUNDLE ?? "player/bundle";
    buildSync({ ...BUNDLE, entryPoints, minify: true, lineLimit: 200, outdir });
  },

  /** Node 20 cannot run TypeScript as it is. */
  tests() {
    const entryPoints = readdirSync("test", { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(test|browser|bench)\.ts$/.test(name))
      .map((name) => join("test", name));
    const external = ["hushmill", "playwright-core", "proper-lockfile"];
    const places = { outbase: ".", outdir: "build" };
    buildSync({ ...BUNDLE, ...places, entryPoints, platform: "node", external });
  },
};

for (const name of process.argv.slice(2)) {
  const part = PARTS[name];
  if (!part) {
    throw new Error(`${name} is not one of ${Object.keys(PARTS).join(", ")}`);
  }
  part();
}
