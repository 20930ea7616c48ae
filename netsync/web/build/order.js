// Puts a bundle's functions, classes and methods in another order. Code compresses better next to code that is like it.

import ts from "typescript";

/**
 * A declaration that may change places with its siblings. Its parts are the methods of a class.
 * @typedef {{name: string, node: ts.Node, parts: Piece[]}} Piece
 */

/** Says whether a value can be made before any other statement has run. */
function isInert(value) {
  if (!value || !ts.isClassExpression(value)) return !!value && ts.isArrowFunction(value);
  const runsAtOnce = (member) => ts.isClassStaticBlockDeclaration(member) || ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static ||
    (member.name && ts.isComputedPropertyName(member.name));
  return !value.heritageClauses && !value.members.some(runsAtOnce);
}

/**
 * Returns the declarations of a bundle that may move to its start, in any order.
 * @param {ts.SourceFile} file
 * @returns {Piece[]}
 */
export function piecesOf(file) {
  return file.statements.flatMap((statement) => {
    if (ts.isFunctionDeclaration(statement)) return [{ name: statement.name.text, node: statement, parts: [] }];
    const declarations = statement.declarationList?.declarations ?? [];
    return declarations.filter(({ initializer }) => isInert(initializer)).map((node) => {
      // Fields stay where they are, as their order is that of their work, and of their places in memory.
      const methods = (node.initializer.members ?? []).filter(ts.isFunctionLike), name = node.name.text;
      const nameOf = (method) => `${name}.${ts.isSetAccessor(method) ? "set " : ""}${method.name?.text ?? "constructor"}`;
      return { name, node, parts: methods.map((method) => ({ name: nameOf(method), node: method, parts: [] })) };
    });
  });
}

/** @param {string} code */
export const parse = (code) => ts.createSourceFile("bundle.js", code, ts.ScriptTarget.Latest, true);

/**
 * Returns the numbers of a bundle's lines, with its pieces first and in a given order. Those that are not listed come
 * last, so that a bundler that drops an extension leaves no gaps.
 * @param {string} code As esbuild prints it, with each declaration on lines of its own.
 * @param {string[]} order
 * @returns {number[]}
 */
export function orderLines(code, order) {
  const file = parse(code), lineAt = (position) => file.getLineAndCharacterOfPosition(position).line;
  const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const sorted = (pieces) => {
    const ranks = new Map(pieces.map((piece) => [piece, order.includes(piece.name) ? order.indexOf(piece.name) : order.length]));
    return pieces.toSorted((a, b) => ranks.get(a) - ranks.get(b));
  };
  const without = (lines, taken) => lines.filter((line) => !taken.includes(line));
  const linesOf = ({ node, parts }) => {
    const lines = range(lineAt(node.getStart()), lineAt(node.end)), methods = sorted(parts).flatMap(linesOf);
    return without(lines, methods).toSpliced(-1, 0, ...methods);
  };
  const moved = sorted(piecesOf(file)).flatMap(linesOf);
  return [...moved, ...without(range(0, lineAt(code.length)), moved)];
}
