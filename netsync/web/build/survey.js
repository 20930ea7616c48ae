// Works out, from the client's types, which properties only its own code can see.
//
// Wherever a value of one type is taken for another, their properties of the same name must stay
// alike, and so join one family. A family keeps its name if any member is open to the outside:
//
//   - a game can reach it from the package's exports;
//   - it belongs to the platform;
//   - its object comes from or goes to where the compiler cannot follow, such as JSON;
//   - it is found by a computed key, or by listing its object.
//
// So a waypoint's `tick` can be shortened although an event's cannot.

import ts from "typescript";

/** The engine looks for these by name. */
const HOOKS = ["constructor", "then", "toJSON", "toString", "valueOf", "handleEvent"];
/** These see the keys of their first argument as text. */
const REFLECTION = /^(Object\.(?!assign$|freeze$)|Reflect\.)/;
const OPAQUE = ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.NonPrimitive | ts.TypeFlags.TypeParameter;
const STRUCTURED = ts.TypeFlags.Object | ts.TypeFlags.Intersection;
const CHOOSING = [ts.SyntaxKind.BarBarToken, ts.SyntaxKind.AmpersandAmpersandToken, ts.SyntaxKind.QuestionQuestionToken];

/**
 * Properties that must have the same name.
 * @typedef {object} Family
 * @property {string} name
 * @property {ts.Declaration[]} declarations
 * @property {number} uses
 * @property {boolean} kept
 * @property {boolean} optional An object may lack it, so it must not be mistaken for any other.
 */

/**
 * Returns the families that may be shortened, and the groups of families that one object may have together.
 * @param {ts.TypeChecker} checker
 * @param {ts.SourceFile[]} files All of the code.
 * @param {ts.SourceFile} entry The module whose exports are public.
 * @returns {{internal: Family[], kept: Family[], groups: Family[][]}}
 */
export function survey(checker, files, entry) {
  const found = new Survey(checker);
  found.keepExports(entry);
  for (const file of files) found.visit(file);
  return found.result();
}

/** Returns the property that a node reads, writes or declares, if it does. */
export function propertyAt(checker, node) {
  if (ts.isPropertyAccessExpression(node)) return checker.getSymbolAtLocation(node.name);
  if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken) {
    return checker.getTypeAtLocation(node.parent).getNonNullableType().getProperty((node.propertyName ?? node.name).text);
  }
  return (ts.isClassElement(node) || ts.isObjectLiteralElement(node)) && node.name ? node.symbol : undefined;
}

const isOurs = (symbol) => !!symbol.declarations?.length && symbol.declarations.every((node) => !node.getSourceFile().isDeclarationFile);
const isPrivate = (symbol) => symbol.name.startsWith("#");
const alternatives = (type) => (type.isUnion() ? type.types : [type]).map((part) => (part.isThisType ? part.getConstraint() : part));
const signaturesOf = (type) => [...type.getCallSignatures(), ...type.getConstructSignatures()];

class Survey {
  #checker;
  /** @type {Map<ts.Declaration | ts.Symbol, Family>} */
  #families = new Map();
  /** For each type, those that it has been taken for. */
  #matched = new Map();
  #exposed = new Set();
  /** The names that are read from a value of unknown type. */
  #untyped = new Set(HOOKS);

  constructor(checker) {
    this.#checker = checker;
  }

  result() {
    const familiesOf = (type) => type.getProperties().filter(isOurs).map((property) => this.#family(property));
    const groups = [...this.#matched].flatMap(([type, others]) => [...others].map((other) => [...familiesOf(type), ...familiesOf(other)]));
    const all = [...new Set(this.#families.values())], isKept = ({ name, kept }) => kept || this.#untyped.has(name);
    return { internal: all.filter((family) => !isKept(family)), kept: all.filter(isKept), groups };
  }

  keepExports(file) {
    const checker = this.#checker;
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(file))) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      this.#expose(symbol.flags & ts.SymbolFlags.Value ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol));
    }
  }

  visit(node) {
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return;
    const checker = this.#checker, typeOf = (part) => checker.getTypeAtLocation(part), property = propertyAt(checker, node);
    if (property) this.#family(property).uses++;
    else if (ts.isPropertyAccessExpression(node)) this.#untyped.add(node.name.text);
    else if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) this.#untyped.add((node.propertyName ?? node.name).text);

    if (ts.isExpression(node) && node.parent.name !== node) this.#follow(node);
    if (ts.isClassLike(node)) {
      const type = checker.getDeclaredTypeOfSymbol(node.symbol);
      for (const base of [type, ...type.getBaseTypes()]) this.#match(type, base);
    } else if (ts.isComputedPropertyName(node)) {
      this.#expose(typeOf(node.parent)); // it may be an iterator, for one
    } else if (ts.isSpreadAssignment(node)) {
      this.#copy(typeOf(node.expression), typeOf(node.parent));
    } else if (ts.isForInStatement(node)) {
      this.#keepKeys(typeOf(node.expression));
    } else if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InKeyword) {
      this.#keepKeys(typeOf(node.right));
    } else if (ts.isElementAccessExpression(node)) {
      this.#lookUp(typeOf(node.argumentExpression), typeOf(node.expression));
    } else if (ts.isCallExpression(node)) {
      const callee = node.expression.getText(), [first, ...rest] = node.arguments;
      if (callee === "Object.assign") for (const source of rest) this.#copy(typeOf(source), typeOf(first));
      if (REFLECTION.test(callee)) this.#keepKeys(typeOf(first));
    }
    ts.forEachChild(node, (child) => this.visit(child));
  }

  /** Matches an expression's type with those that its value is taken for. */
  #follow(node) {
    const checker = this.#checker, { parent } = node, type = checker.getTypeAtLocation(node);
    if (!alternatives(type).some(({ flags }) => flags & (STRUCTURED | OPAQUE))) return;
    if (!(type.flags & OPAQUE)) for (const part of alternatives(type)) this.#match(part, part);
    if (node === parent.condition || (node === parent.left && parent.operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken)) return;
    // Where the compiler merges the types of several values, it may drop one that is like another.
    if (ts.isConditionalExpression(parent) || ts.isParenthesizedExpression(parent) || CHOOSING.includes(parent.operatorToken?.kind)) {
      return this.#match(type, checker.getTypeAtLocation(parent));
    }
    if (!this.#isInferredFrom(node)) this.#match(type, checker.getContextualType(node));
    if (ts.isArrayLiteralExpression(parent)) {
      this.#match(type, checker.getTypeAtLocation(parent).getNumberIndexType());
    } else if (ts.isReturnStatement(parent)) {
      this.#match(type, checker.getSignatureFromDeclaration(ts.findAncestor(parent, ts.isFunctionLike)).getReturnType());
    }
  }

  /** Says whether a value goes to a pattern or a variable that takes on its type, and only seems to be untyped. */
  #isInferredFrom({ parent }) {
    if (ts.isVariableDeclaration(parent)) return !ts.getJSDocType(parent);
    if (!ts.isBinaryExpression(parent) || parent.operatorToken.kind !== ts.SyntaxKind.EqualsToken) return false;
    const declaration = this.#checker.getSymbolAtLocation(parent.left)?.valueDeclaration;
    return !!declaration && ts.isVariableDeclaration(declaration) && !ts.getJSDocType(declaration) &&
      (!declaration.initializer || declaration.initializer.kind === ts.SyntaxKind.NullKeyword);
  }

  /** Returns the family of a property, which holds all its declarations. */
  #family(property) {
    const { name, declarations = [] } = property, optional = !!(property.flags & ts.SymbolFlags.Optional);
    let family;
    for (const key of declarations.length ? declarations : [property]) {
      if (!this.#families.has(key)) this.#families.set(key, { name, declarations: [key], uses: 0, kept: !isOurs(property), optional });
      family = this.#join(family ?? this.#families.get(key), this.#families.get(key));
    }
    return family;
  }

  #join(family, other) {
    if (family === other) return family;
    for (const declaration of other.declarations) this.#families.set(declaration, family);
    family.declarations.push(...other.declarations);
    family.uses += other.uses;
    family.kept ||= other.kept;
    family.optional ||= other.optional;
    return family;
  }

  /** Notes that a value of one type may be taken for another. */
  #match(given, wanted) {
    if (!given || !wanted) return;
    for (const a of alternatives(given)) {
      for (const b of alternatives(wanted)) {
        if (a.flags & OPAQUE) this.#expose(b);
        else if (b.flags & OPAQUE) this.#expose(a);
        else if (a.flags & STRUCTURED && b.flags & STRUCTURED) this.#matchParts(a, b);
      }
    }
  }

  #matchParts(a, b) {
    const checker = this.#checker, matched = this.#matched.get(a) ?? new Set();
    if (matched.has(b)) return;
    this.#matched.set(a, matched.add(b));
    if (a === b) return;
    for (const [type, other] of [[a, b], [b, a]]) {
      for (const property of type.getProperties().filter((part) => isOurs(part) && !isPrivate(part))) {
        const twin = other.getProperty(property.name);
        if (twin) this.#join(this.#family(property), this.#family(twin));
        else if (other.getStringIndexType()) this.#family(property).kept = true;
        this.#match(checker.getTypeOfSymbol(property), twin ? checker.getTypeOfSymbol(twin) : other.getStringIndexType());
      }
    }
    for (const held of this.#contents(a)) for (const other of this.#contents(b)) this.#match(held, other);
    for (const signature of signaturesOf(a)) {
      for (const other of signaturesOf(b)) {
        this.#match(signature.getReturnType(), other.getReturnType());
        signature.parameters.forEach((_, i) => i < other.parameters.length && this.#match(signature.getTypeParameterAtPosition(i), other.getTypeParameterAtPosition(i)));
      }
    }
  }

  /** Returns the types that a collection holds. */
  #contents(type) {
    const held = type.objectFlags & ts.ObjectFlags.Reference ? this.#checker.getTypeArguments(type).slice(0, type.target.typeParameters?.length ?? 0) : [];
    // That is the type of an empty one, as in `new Map()`.
    if (/^(Map|Set)$/.test(type.symbol?.name) && held.every(({ flags }) => flags & ts.TypeFlags.Any)) return [];
    return [...held, type.getStringIndexType(), type.getNumberIndexType()].filter(Boolean);
  }

  /** Notes that one object's properties are copied to another. Its private ones must stay private, or they would be too. */
  #copy(source, target) {
    this.#match(source, target);
    for (const part of alternatives(source)) for (const property of part.getProperties().filter(isPrivate)) this.#family(property).kept = true;
  }

  /** Keeps the properties that a computed key may name. */
  #lookUp(key, type) {
    if (key.flags & ts.TypeFlags.NumberLike) return;
    const known = alternatives(key).every((part) => part.isStringLiteral());
    this.#keepKeys(type, ({ name }) => !known || alternatives(key).some(({ value }) => value === name));
  }

  #keepKeys(type, isListed = () => true) {
    for (const part of alternatives(type)) for (const property of part.getProperties().filter(isOurs).filter(isListed)) this.#family(property).kept = true;
  }

  /** Keeps every property that can be reached from a value of a type. */
  #expose(type) {
    if (!type || this.#exposed.has(type)) return;
    this.#exposed.add(type);
    const checker = this.#checker, inner = [...(type.isUnionOrIntersection() ? type.types : []), ...this.#contents(type)];
    if (type.isTypeParameter()) inner.push(type.getConstraint());
    this.#keepKeys(type);
    for (const property of type.getProperties()) if (isOurs(property) && !isPrivate(property)) inner.push(checker.getTypeOfSymbol(property));
    for (const signature of signaturesOf(type)) {
      inner.push(signature.getReturnType(), ...signature.parameters.map((parameter) => checker.getTypeOfSymbol(parameter)));
    }
    for (const part of inner) this.#expose(part);
  }
}
