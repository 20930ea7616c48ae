// Prints the size of the npm package's client as a game's bundler would ship it, and fails if it has grown.

import { dirname } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { bundle } from "../build/bundle.js";
import { CORE, SOURCE } from "../build/paths.js";

/** In bytes, minified and gzipped. The client is not yet within the aim, so the ceiling only stops growth. */
const AIM = 12_000;
const CEILING = 17_500;
/** What importing `Components` may add. */
const COMPONENTS_CEILING = 2000;
/** What importing `Prediction` may add. */
const PREDICTION_CEILING = 12_000;
/** What importing `Moves` may add. */
const MOVES_CEILING = 2000;
/** What importing `Datagrams` may add. */
const DATAGRAMS_CEILING = 5000;

/** Prints the sizes of some exports of a module, and returns the gzipped one. */
function measure(title, module, names = CORE) {
  const stdin = { contents: `export { ${names} } from ${JSON.stringify(module)}`, resolveDir: dirname(SOURCE) };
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
const added = measure("the package with components", "driftless", [...CORE, "Components"]) - shipped;
const predicts = measure("the package with prediction", "driftless", [...CORE, "Prediction"]) - shipped;
const moves = measure("the package with moves", "driftless", [...CORE, "Moves"]) - shipped;
const datagrams = measure("the package with datagrams", "driftless", [...CORE, "Datagrams"]) - shipped;
if (shipped > AIM) console.log(`the package is ${shipped - AIM} above the aim of ${AIM}`);
if (shipped > CEILING) throw new Error(`the client has grown past ${CEILING} bytes`);
if (added > COMPONENTS_CEILING) throw new Error(`components add more than ${COMPONENTS_CEILING} bytes`);
if (predicts > PREDICTION_CEILING) throw new Error(`prediction adds more than ${PREDICTION_CEILING} bytes`);
if (moves > MOVES_CEILING) throw new Error(`moves add more than ${MOVES_CEILING} bytes`);
if (datagrams > DATAGRAMS_CEILING) throw new Error(`datagrams add more than ${DATAGRAMS_CEILING} bytes`);
