// Works out, from the client's types, which properties only its own code can see.
// A name is shortened everywhere or nowhere, so one use that is open to the outside keeps it:
//
//   - a game can reach it from the package's exports;
//   - it is written to or read from JSON;
//   - it belongs to the platform, or the compiler cannot tell whose it is;
//   - it is spelt in a string, or found by a computed key or by listing an object.

import ts from "typescript";

/** The engine looks for these by name. */
const HOOKS = ["constructor", "then", "toJSON", "toString", "valueOf", "handleEvent", "next", "done", "value", "return", "throw"];
/** These see the keys of their first argument as text. */
const REFLECTION = /^(Object\.(?!assign$|freeze$)|Reflect\.)/;

/**
 * Returns the names of the properties that may be shortened, sorted.
 * @param {string} entry The path of the module whose exports are public.
 */
export function internalNames(entry) {
  const program = ts.createProgram([entry], {
    allowJs: true, checkJs: true, strict: true, noEmit: true, types: [], target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.NodeNext,
  });
  const survey = new Survey(program);
  survey.keepExports(program.getSourceFile(entry));
  for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) survey.visit(file);
  return [...survey.used].filter((name) => !survey.kept.has(name)).sort();
}

const isOurs = (symbol) => !!symbol?.declarations?.length && symbol.declarations.every((node) => !node.getSourceFile().isDeclarationFile);
const alternatives = (type) => (type.isUnion() ? type.types : [type]);

class Survey {
  used = new Set();
  kept = new Set(HOOKS);
  #exposed = new Set();
  #checker;

  constructor(program) {
    this.#checker = program.getTypeChecker();
  }

  keepExports(file) {
    const checker = this.#checker;
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(file))) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      this.#expose(symbol.flags & ts.SymbolFlags.Value ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol));
    }
  }

  visit(node) {
    const checker = this.#checker, typeOf = (expression) => checker.getTypeAtLocation(expression);
    if (ts.isStringLiteralLike(node)) this.kept.add(node.text);
    else if (ts.isPropertyAccessExpression(node)) this.#use(node.name, typeOf(node.expression));
    else if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken) {
      this.#use(node.propertyName ?? node.name, typeOf(node.parent));
    } else if (ts.isObjectLiteralExpression(node)) this.#literal(node);
    else if (ts.isForInStatement(node)) this.#keepKeys(typeOf(node.expression));
    else if (ts.isElementAccessExpression(node)) this.#lookUp(typeOf(node.argumentExpression), typeOf(node.expression));
    else if (ts.isCallExpression(node)) {
      const callee = node.expression.getText();
      if (callee === "JSON.stringify") this.#expose(typeOf(node.arguments[0]));
      if (callee === "JSON.parse") this.#expose(checker.getContextualType(node));
      if (REFLECTION.test(callee)) this.#keepKeys(typeOf(node.arguments[0]));
    }
    ts.forEachChild(node, (child) => this.visit(child));
  }

  /** Notes that a property of a type is read or written. */
  #use(name, type) {
    if (!ts.isIdentifier(name)) return;
    const known = alternatives(type.getNonNullableType()).every((part) => isOurs(this.#checker.getApparentType(part).getProperty(name.text)));
    (known ? this.used : this.kept).add(name.text);
  }

  /** Keeps the keys of an object that is handed to something that does not declare them, such as a record or the platform. */
  #literal(node) {
    const wanted = this.#checker.getContextualType(node);
    if (!wanted) return;
    for (const { name } of this.#checker.getTypeAtLocation(node).getProperties()) {
      if (!alternatives(wanted).some((part) => isOurs(part.getProperty(name)))) this.kept.add(name);
    }
  }

  /** Keeps the names that a computed key may be. */
  #lookUp(key, type) {
    if (!alternatives(key).every((part) => part.isStringLiteral())) return this.#keepKeys(type);
    for (const { value } of alternatives(key)) this.kept.add(value);
  }

  #keepKeys(type) {
    for (const part of alternatives(type)) for (const property of part.getProperties()) if (isOurs(property)) this.kept.add(property.name);
  }

  /** Keeps every name that can be reached from a value of a type. */
  #expose(type) {
    if (!type || this.#exposed.has(type)) return;
    this.#exposed.add(type);
    const checker = this.#checker, inner = type.isUnionOrIntersection() ? [...type.types] : [];
    if (type.objectFlags & ts.ObjectFlags.Reference) inner.push(...checker.getTypeArguments(type));
    if (type.isTypeParameter()) inner.push(type.getConstraint());
    inner.push(type.getStringIndexType(), type.getNumberIndexType());
    for (const property of type.getProperties()) {
      if (property.name.startsWith("#") || !isOurs(property)) continue;
      this.kept.add(property.name);
      inner.push(checker.getTypeOfSymbol(property));
    }
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      inner.push(signature.getReturnType(), ...signature.parameters.map((parameter) => checker.getTypeOfSymbol(parameter)));
    }
    for (const part of inner) this.#expose(part);
  }
}
