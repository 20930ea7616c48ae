// Makes the one module that the npm package exports. It does two things that a game's bundler cannot:
// it shortens the properties of internal objects, and writes constants where they are used.

import { writeFileSync } from "node:fs";
import { dirname } from "node:path";

import { buildSync } from "esbuild";

import { internalNames } from "./names.js";
import { BUILT, SHORT_NAMES, SOURCE } from "./paths.js";

/** A constant that is a short number, as esbuild prints one at the top level of a bundle. */
const CONSTANT = /^var ([A-Z][A-Z_\d]*) = (-?[\d.e-]{1,6});$/gm;

/** Writes the build, its source map, and for the tests the short name of each internal property. */
export function bundle() {
  const shared = { format: "esm", outfile: BUILT, sourcesContent: false };
  const [{ text }] = buildSync({ ...shared, entryPoints: [SOURCE], bundle: true, sourcemap: "inline", write: false }).outputFiles;
  const define = {};
  // An empty line takes each declaration's place, so the source map still holds.
  const contents = text.replace(CONSTANT, (_, name, value) => {
    define[name] = value;
    return "";
  });
  const stdin = { contents, sourcefile: "joined.js", resolveDir: dirname(BUILT) };
  const internal = new RegExp(`^(${internalNames(SOURCE).join("|")})$`);
  const { mangleCache } = buildSync({ ...shared, stdin, sourcemap: true, define, mangleProps: internal, mangleCache: {} });
  writeFileSync(SHORT_NAMES, JSON.stringify(mangleCache));
}
