// Makes the one module that the npm package exports. It does what a game's bundler cannot:
// it shortens the properties of internal objects, and writes constants where they are used.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";

import { buildSync } from "esbuild";

import { shorten } from "./names.js";
import { BUILT, MATH, SOURCE } from "./paths.js";

/** A constant that is a short number, as esbuild prints one at the top level of a bundle. */
const CONSTANT = /^var ([A-Z][A-Z_\d]*) = (-?[\d.e-]{1,6});$/gm;

const OUTPUT = { format: "esm", outfile: BUILT, sourcesContent: false };

/** Writes the build and its source map. */
export function bundle() {
  const define = {};
  // An empty line takes each declaration's place, so the source map still holds.
  const contents = joinModules().replace(CONSTANT, (_, name, value) => {
    define[name] = value;
    return "";
  });
  buildSync({ ...OUTPUT, stdin: { contents, sourcefile: "joined.js", resolveDir: dirname(BUILT) }, sourcemap: true, define });
}

/** Returns the modules as one, with short names and an inline source map. */
function joinModules() {
  const outDir = mkdtempSync(join(tmpdir(), "driftless-"));
  try {
    for (const [path, code] of shorten(SOURCE, { outDir })) writeFileSync(join(outDir, basename(path)), code);
    const entryPoints = [join(outDir, basename(SOURCE))];
    return buildSync({ ...OUTPUT, entryPoints, bundle: true, inject: [MATH], sourcemap: "inline", write: false }).outputFiles[0].text;
  } finally {
    rmSync(outDir, { recursive: true });
  }
}
