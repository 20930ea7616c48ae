// Gives the properties of internal objects short names. Two that never meet on one
// object share a name, since the fewer letters the code uses, the better it compresses.

import { dirname } from "node:path";

import ts from "typescript";

import { propertyAt, survey } from "./survey.js";

/** The letters that a minifier gives to variables, the commonest first. */
const LETTERS = [..."tiesnoahrcfldupwymgbxvkMNRAOIEjSzPTqLCDUBF_JVKHWXGQYZ"];
const NAMES = [...LETTERS, ...LETTERS.flatMap((first) => LETTERS.map((second) => first + second))];

/**
 * Returns the code of each module with the short names, and with a source map, by its path.
 * @param {string} entry The path of the module whose exports are public.
 * @param {string} [outDir] Where the code will lie, which the source maps count from.
 * @param {string} [guest] A test that reaches inside. It is rewritten too, but has no say in the names.
 * @returns {Map<string, string>}
 */
export function shorten(entry, { outDir = `${dirname(entry)}/short`, guest } = {}) {
  const program = ts.createProgram(guest ? [entry, guest] : [entry], {
    allowJs: true, checkJs: true, strict: true, types: [], target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.NodeNext,
    outDir, inlineSourceMap: true, removeComments: true,
  });
  const checker = program.getTypeChecker(), files = program.getSourceFiles().filter((file) => !file.isDeclarationFile), code = new Map();
  const names = chooseNames(survey(checker, files.filter((file) => file !== program.getSourceFile(guest ?? "")), program.getSourceFile(entry)));
  const nameAt = (node) => names.get(propertyAt(checker, node)?.declarations?.[0]);
  for (const file of files) program.emit(file, (_, text) => code.set(file.fileName, text), undefined, false, { before: [renamer(nameAt)] });
  return code;
}

/**
 * Gives each family, the most used first, the first name that no other on the same object has.
 * @param {ReturnType<typeof survey>} surveyed
 * @returns {Map<ts.Declaration, string>}
 */
function chooseNames({ internal, kept, groups }) {
  if (process.env.SHOW) console.log(kept.filter(f=>f.declarations.some(d=>d.getSourceFile&&!d.getSourceFile().isDeclarationFile)).map(f=>f.name+":"+f.uses).join(" "),"\n\n",internal.map(f=>f.name+(f.optional?"?":"")).join(" "));
  const chosen = new Map(), optional = internal.filter((family) => family.optional);
  for (const family of internal.toSorted((a, b) => b.uses - a.uses)) {
    const rivals = family.optional ? internal : [...optional, ...groups.filter((group) => group.includes(family)).flat()];
    const taken = new Set([...kept.map(({ name }) => name), ...rivals.map((rival) => chosen.get(rival))]);
    chosen.set(family, NAMES.find((name) => !taken.has(name)));
  }
  return new Map([...chosen].flatMap(([{ declarations }, name]) => declarations.map((declaration) => [declaration, name])));
}

/** Returns a transformer that renames the property at each node for which there is a name. */
function renamer(nameAt) {
  return (context) => (file) => {
    const { factory } = context, identifier = (name, original) => ts.setSourceMapRange(factory.createIdentifier(name), original);
    const visit = (node) => {
      const name = nameAt(node);
      if (!name) return ts.visitEachChild(node, visit, context);
      if (ts.isShorthandPropertyAssignment(node)) return factory.createPropertyAssignment(identifier(name, node), node.name);
      if (ts.isBindingElement(node)) {
        return factory.updateBindingElement(node, undefined, identifier(name, node), visit(node.name), node.initializer && visit(node.initializer));
      }
      return ts.visitEachChild(node, (child) => (child === node.name ? identifier(name, child) : visit(child)), context);
    };
    return visit(file);
  };
}
