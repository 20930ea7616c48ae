// Makes the one module that the npm package exports. It does what a game's bundler cannot: it shortens
// the properties of internal objects, writes constants where they are used, and puts like code together.
//
// layout.json holds the names and the order that tune.js found to compress best. They are only
// preferences, so a layout that is out of date costs a few bytes and nothing else.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";

import { buildSync } from "esbuild";

import { label, LABEL } from "./labels.js";
import { moveLines } from "./mappings.js";
import { chooseNames } from "./names.js";
import { orderLines } from "./order.js";
import { BUILT, LAYOUT, MATH, SHORT_NAMES, SOURCE } from "./paths.js";

/** A constant that is a number, or arithmetic on earlier constants, as esbuild prints one at the top level of a bundle. */
const CONSTANT = /^var ([A-Z][A-Z_\d]*) = ([-+\d.e */|()A-Z_]+);$/gm;

const OUTPUT = { format: "esm", outfile: BUILT, sourcesContent: false };

/** @typedef {{order: string[], names: Record<string, string>}} Layout */

/** Writes the build, its source map, and for the tests the short name of each label. */
export function bundle() {
  const joined = joinModules(), { order, names } = JSON.parse(readFileSync(LAYOUT, "utf8")), chosen = chooseNames(joined.rivals, names);
  buildSync({ ...arrange(joined, { order, names: chosen }), sourcemap: true });
  writeFileSync(SHORT_NAMES, JSON.stringify(chosen));
}

/**
 * Returns the labelled modules as one, with its source map, and the constants that have been taken out of it.
 * @param {string[]} [only] The exports to keep, if not all.
 */
export function joinModules(only) {
  const outDir = mkdtempSync(join(tmpdir(), "driftless-"));
  try {
    const { code: modules, rivals } = label(SOURCE, { outDir }), entryPoints = [join(outDir, basename(SOURCE))], constants = {};
    for (const [path, code] of modules) writeFileSync(join(outDir, basename(path)), only ? markPure(code) : code);
    if (only) writeFileSync((entryPoints[0] = join(outDir, "only.js")), `export { ${only} } from "./${basename(SOURCE)}";`);
    const [map, { text }] = buildSync({ ...OUTPUT, entryPoints, bundle: true, inject: [MATH], sourcemap: "external", write: false }).outputFiles;
    // An empty line takes each declaration's place, so the source map still holds.
    const code = text.replace(CONSTANT, (declaration, name, value) => {
      const arithmetic = value.replace(/[A-Z_][A-Z_\d]*/g, (other) => (other in constants ? `(${constants[other]})` : other));
      if (/[A-Z_]/.test(arithmetic)) return declaration;
      constants[name] = `${new Function(`return ${arithmetic}`)()}`;
      return "";
    });
    const short = dropZeros(writePowers(code, constants), constants);
    return { code: only ? short : markPure(short), map: JSON.parse(map.text), constants, rivals };
  } finally {
    rmSync(outDir, { recursive: true });
  }
}

/**
 * Lets a game's bundler drop the working memory of a module that the game does not use.
 * @param {string} code
 */
function markPure(code) {
  return code.replace(/^(var|const|export const) \w+ = \[?(new [A-Z]\w+|newPose|doubles)\(.*;$/gm, (line) => line.replace(/new [A-Z]\w+\(|newPose\(|doubles\(/g, "/* @__PURE__ */ $&"));
}

/**
 * Writes a constant that is a large power of two as that power, which is shorter than its digits.
 * It is padded to the length of the name, so the source map still holds.
 * @param {string} code
 * @param {Record<string, string>} constants
 */
function writePowers(code, constants) {
  return code.replace(/(?<![\w$."])[A-Z][A-Z_\d]*(?![\w$:"])/g, (name) => {
    const exponent = Math.round(Math.log2(+constants[name])), power = `(2**${exponent})`;
    return exponent > 16 && 2 ** exponent === +constants[name] && power.length <= name.length ? power.padEnd(name.length) : name;
  });
}

/**
 * Blanks an offset of zero in an index, as in `row[at + X]`, which a minifier must keep in case `at` is a string.
 * @param {string} code
 * @param {Record<string, string>} constants
 */
function dropZeros(code, constants) {
  return code.replace(/(?<=\[\w+) \+ ([A-Z][A-Z_\d]*)(?= \+|\])/g, (term, name) => (constants[name] === "0" ? " ".repeat(term.length) : term));
}

/**
 * Returns the options with which esbuild makes the build.
 * @param {ReturnType<typeof joinModules>} joined
 * @param {Layout} layout
 */
export function arrange({ code, map, constants }, { order, names }) {
  const lines = code.split("\n"), numbers = orderLines(code, order);
  const moved = Buffer.from(JSON.stringify({ ...map, mappings: moveLines(map.mappings, numbers) })).toString("base64");
  const contents = [...numbers.map((number) => lines[number]), `//# sourceMappingURL=data:application/json;base64,${moved}`].join("\n");
  const stdin = { contents, sourcefile: "joined.js", resolveDir: dirname(BUILT) };
  return { ...OUTPUT, stdin, define: constants, mangleProps: LABEL, mangleCache: names };
}
