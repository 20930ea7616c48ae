// Improves layout.json by trial: it moves one declaration or renames one property, and keeps the change unless
// the minified client then compresses worse. `npm run tune -- 100000` makes that many trials, about 400 a second.
// A longer run strays further from the layout that it starts with, and ends with a better one.

import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { arrange, joinModules } from "./bundle.js";
import { chooseNames, isFree, LETTERS } from "./names.js";
import { parse, piecesOf } from "./order.js";
import { CORE, LAYOUT } from "./paths.js";

/** The minifier names variables by the code that it is given, so it is run again after this many trials. */
const ROUND = 2500;
/** In the minified code a label is its letter and one of the ideographs from here on, which the minifier leaves out of its counts. */
const FIRST_MARK = 0x4e00;

const joined = joinModules(CORE), everything = joinModules(), labels = [...joined.rivals.keys()];
const sizeOf = (code) => gzipSync(code, { level: 9 }).length;

/** It follows from the layout, so that another run makes other trials. */
let seed = sizeOf(readFileSync(LAYOUT));
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const oneOf = (list) => list[below(list.length)];

/** Returns the code that a layout gives, once a game's bundler has dropped the extensions and minified it. */
function build(layout) {
  const run = (options) => buildSync({ ...options, format: "esm", charset: "utf8", write: false }).outputFiles[0].text;
  const contents = run(arrange(everything, layout)).replace(/^export \{[^}]*\}/m, `export { ${CORE} }`);
  return run({ stdin: { contents }, bundle: true, minify: true });
}

/** Cuts the minified code into its pieces, which have the names that they had before, and the rest. */
function cut({ order, names }) {
  const marked = Object.fromEntries(labels.map((label, i) => [label, names[label] + String.fromCharCode(FIRST_MARK + i)]));
  const code = build({ order, names: marked }), named = piecesOf(parse(arrange(joined, { order, names }).stdin.contents));
  const found = piecesOf(parse(code)), textOf = ({ node }) => node.getText();
  const pieces = found.map((piece, i) => {
    const parts = piece.parts.map((part, j) => ({ name: named[i].parts[j].name, text: textOf(part) }));
    const text = parts.length ? code.slice(piece.node.getStart(), piece.parts[0].node.getStart()) : textOf(piece);
    return { name: named[i].name, text, parts, isFunction: text.startsWith("function ") };
  });
  return { pieces, rest: code.slice(found.at(-1).node.end) };
}

/** Puts the minified code together again. */
function print(pieces, rest, names) {
  const texts = pieces.map(({ text, parts, isFunction }, i) => {
    const whole = parts.length ? `${text}${parts.map((part) => part.text).join("")}}` : text, continues = i > 0 && !pieces[i - 1].isFunction;
    return isFunction ? (continues ? ";" : "") + whole : (continues ? "," : "var ") + whole;
  });
  const code = (texts.join("") + rest).replace(/\w+([\u4e00-\u9fff])/g, (_, mark) => names[labels[mark.charCodeAt(0) - FIRST_MARK]]);
  return code.replace(/(?<=[{,])(\w):\1(?=[,}=])/g, "$1");
}

/** Makes a random change, and returns what undoes it. */
function change(pieces, names) {
  if (below(2)) {
    const list = below(3) ? pieces : oneOf(pieces.filter(({ parts }) => parts.length > 2)).parts, before = [...list];
    const moved = list.splice(below(list.length), below(3) ? 1 : 2 + below(5));
    list.splice(below(list.length + 1), 0, ...moved);
    return () => Object.assign(list, before);
  }
  // A rival that has the new name takes the old one.
  const label = oneOf(labels), name = LETTERS[below(1 + below(LETTERS.length))], before = { ...names };
  const holders = [...joined.rivals.get(label)].filter((rival) => names[rival] === name);
  for (const holder of holders) names[holder] = names[label];
  names[label] = name;
  const undo = () => Object.assign(names, before);
  if (name !== before[label] && [label, ...holders].every((part) => isFree(names[part], joined.rivals.get(part), names))) return undo;
  undo();
  return change(pieces, names);
}

/**
 * Returns the layout after a round of trials.
 * @param {number} slack How many bytes a change may cost on average, to get out of a rut.
 */
function improve(layout, slack) {
  const { pieces, rest } = cut(layout), names = { ...layout.names };
  let size = sizeOf(print(pieces, rest, names));
  for (let i = 0; i < ROUND; i++) {
    const undo = change(pieces, names), next = sizeOf(print(pieces, rest, names));
    if (next <= size - slack * Math.log((1 + below(1000)) / 1000)) size = next;
    else undo();
  }
  return { order: pieces.flatMap((piece) => [piece, ...piece.parts]).map(({ name }) => name), names };
}

const rounds = Math.ceil((process.argv[2] ?? 30_000) / ROUND);
let layout = JSON.parse(readFileSync(LAYOUT, "utf8"));
layout.names = chooseNames(joined.rivals, layout.names);
for (let round = 1, best = sizeOf(build(layout)); round <= rounds; round++) {
  layout = improve(layout, Math.min(0.2 + rounds / 100, 1) * (1 - round / rounds));
  const size = sizeOf(build(layout)), names = Object.fromEntries(Object.entries(layout.names).sort());
  if (size < best) writeFileSync(LAYOUT, `${JSON.stringify({ ...layout, names }, null, 1)}\n`);
  best = Math.min(best, size);
  console.log(`round ${round} of ${rounds}: ${size} bytes, and ${best} at best`);
}
