// Gives each family of internal properties a label of its own, such as `tick$waypoint`. A tool
// that knows no types can then tell it from a public `tick`, and shorten it.

import { basename, dirname } from "node:path";

import ts from "typescript";

import { propertyAt, survey } from "./survey.js";

/** Matches the labels, and no other property. */
export const LABEL = /^\w+\$\w+$/;

/**
 * @typedef {object} Labelled
 * @property {Map<string, string>} code Each module with its labels and a source map, by its path.
 * @property {Map<string, Set<string>>} rivals For each label, the most used first, the properties that it must not be mistaken for.
 */

/**
 * @param {string} entry The path of the module whose exports are public.
 * @param {object} [options]
 * @param {string} [options.outDir] Where the code will lie, which the source maps count from.
 * @param {string} [options.guest] A test that reaches inside. It gets the labels too, but has no say in them.
 * @returns {Labelled}
 */
export function label(entry, { outDir = `${dirname(entry)}/labelled`, guest } = {}) {
  const options = {
    allowJs: true, checkJs: true, strict: true, types: [], target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.NodeNext,
    outDir, inlineSourceMap: true, removeComments: true,
  };
  // The comments in the platform's declarations would take a good part of the time.
  const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeInfo };
  const program = ts.createProgram(guest ? [entry, guest] : [entry], options, host);
  const checker = program.getTypeChecker(), files = program.getSourceFiles().filter((file) => !file.isDeclarationFile);
  const surveyed = files.filter((file) => !guest || file !== program.getSourceFile(guest));
  const { internal, groups } = survey(checker, surveyed, program.getSourceFile(entry)), labels = labelsOf(internal);

  const byDeclaration = new Map(internal.flatMap((family) => family.declarations.map((node) => [node, labels.get(family)])));
  const before = [renamer((node) => byDeclaration.get(propertyAt(checker, node)?.declarations?.[0]))], code = new Map();
  for (const file of files) program.emit(file, (_, text) => code.set(file.fileName, text), undefined, false, { before });

  const rivals = new Map(internal.toSorted((a, b) => b.uses - a.uses).map((family) => {
    const others = groups.filter((group) => group.includes(family)).flat();
    others.push(...internal.filter((other) => family.optional || other.optional));
    return [labels.get(family), new Set(others.filter((other) => other !== family).map((other) => labels.get(other) ?? other.name))];
  }));
  return { code, rivals };
}

/** Labels each family by its name and its module, so that an edit elsewhere leaves the label as it is. */
function labelsOf(families) {
  const counts = new Map();
  return new Map(families.map((family) => {
    const [module] = basename(family.declarations[0].getSourceFile().fileName).match(/\w+/), stem = `${family.name.replace("#", "_")}$${module}`;
    const count = (counts.get(stem) ?? 0) + 1;
    counts.set(stem, count);
    return [family, count > 1 ? stem + count : stem];
  }));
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
