// Prints the size of the npm package's client as a game's bundler would ship it, and fails if it has grown.

import { dirname } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { bundle } from "../build/bundle.js";
import { SOURCE } from "../build/paths.js";

/** In bytes, minified and gzipped. The client is not yet within the aim, so the ceiling only stops growth. */
const AIM = 12_000;
const CEILING = 17_500;

/** Prints the sizes of a module with all its exports, and returns the gzipped one. */
function measure(title, module) {
  const stdin = { contents: `export * from ${JSON.stringify(module)}`, resolveDir: dirname(SOURCE) };
  // A game does not have our tsconfig.json, which would lead to the sources.
  const [{ contents }] = buildSync({ stdin, tsconfigRaw: {}, bundle: true, minify: true, format: "esm", write: false }).outputFiles;
  const gzipped = gzipSync(contents, { level: 9 }).length;
  console.log(`${title}: ${contents.length} bytes minified, ${gzipped} gzipped, ${brotliCompressSync(contents).length} with brotli`);
  return gzipped;
}

bundle();
// By its name, so that package.json decides which file that is, as it does for a game.
const shipped = measure("the package", "driftless");
measure("its plain sources", SOURCE);
if (shipped > AIM) console.log(`the package is ${shipped - AIM} above the aim of ${AIM}`);
if (shipped > CEILING) throw new Error(`the client has grown past ${CEILING} bytes`);
