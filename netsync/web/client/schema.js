// A component as the server declares it, and the plain objects that stand for its values.
// docs/protocol.md has the declarations' grammar.

import { wellFormed } from "./format.js";

const MAX_PARTS = 1024;
const MAX_DEPTH = 8;
const SCALAR = /^(?:(bool|int|uint|entity)|(float|number|angle|loop|quat|rotation)(?: (\S+))?)$/;

/**
 * One number or boolean of a component.
 * @typedef {object} Part
 * @property {string} kind
 * @property {number} perUnit How many steps make a unit, or 0 for a float that is sent as it is.
 */

/**
 * A value in the making. Each of its parts is `holders[n][keys[n]]`, and the whole is `box.value`.
 * @typedef {{box: Record<string, unknown>, holders: Holder[], keys: (string | number)[]}} Shell
 */

/** @typedef {Record<string, unknown> | unknown[]} Holder */

/** A component's declaration, laid out as a list of parts. */
export class Schema {
  /** @type {Part[]} */
  parts = [];
  /** Whether any part is blended from one key to the next. */
  blends = false;
  #declared;

  /** @param {unknown} declared */
  constructor(declared) {
    this.#declared = declared;
    this.#list(declared, 0);
  }

  /**
   * @param {unknown} declared
   * @param {number} depth
   */
  #list(declared, depth) {
    wellFormed(declared && depth <= MAX_DEPTH);
    if (typeof declared === "string") {
      const [, whole, float, precision] = SCALAR.exec(declared) ?? [], kind = whole ?? float;
      const part = { kind, perUnit: whole ? 1 : precision ? 1 / +precision : 0 };
      wellFormed(kind && part.perUnit >= 0 && part.perUnit < Infinity);
      for (let count = isRotation(kind) ? 4 : 1; count--;) this.parts.push(part);
      wellFormed(this.parts.length <= MAX_PARTS);
      this.blends ||= isBlended(kind);
    } else if (Array.isArray(declared)) {
      const before = this.parts.length;
      for (let count = declared[0]; count-- > 0;) {
        this.#list(declared[1], depth + 1);
        wellFormed(this.parts.length > before); // or the count would have no bound
      }
    } else {
      for (const [name, field] of Object.entries(declared)) {
        wellFormed(name !== "__proto__");
        this.#list(field, depth + 1);
      }
    }
  }

  /** Returns a value of zeros. */
  newShell() {
    /** @type {Shell} */
    const shell = { box: {}, holders: [], keys: [] };
    build(shell, this.#declared, shell.box, "value");
    return shell;
  }
}

/** @param {string} kind */
const isRotation = (kind) => kind === "quat" || kind === "rotation";

/** @param {string} kind */
const isBlended = (kind) => kind === "number" || kind === "angle" || kind === "loop" || kind === "rotation";

/**
 * @param {Shell} shell
 * @param {unknown} declared
 * @param {Holder} holder
 * @param {string | number} key
 */
function build(shell, declared, holder, key) {
  const into = /** @type {Record<string | number, unknown>} */ (holder);
  if (typeof declared === "string" && isRotation(declared.split(" ")[0])) {
    build(shell, [4, "float"], holder, key);
  } else if (typeof declared === "string") {
    into[key] = declared === "bool" ? false : 0;
    shell.holders.push(holder);
    shell.keys.push(key);
  } else if (Array.isArray(declared)) {
    const list = (into[key] = /** @type {unknown[]} */ ([]));
    for (let n = 0; n < declared[0]; n++) build(shell, declared[1], list, n);
  } else {
    const fields = (into[key] = {});
    for (const [name, field] of Object.entries(/** @type {object} */ (declared))) build(shell, field, fields, name);
  }
}

/**
 * Writes those of a shell's parts that differ from what it holds.
 * @param {Schema} schema
 * @param {Shell} shell
 * @param {Float64Array} held What the shell holds, which is brought up to date.
 * @param {Float64Array} values
 */
export function fill({ parts }, { holders, keys }, held, values) {
  for (let n = 0; n < parts.length; n++) {
    if (held[n] === values[n]) continue;
    held[n] = values[n];
    const holder = holders[n], key = keys[n];
    // With a line to itself, the engine stores an array's number without boxing it.
    if (parts[n].kind === "bool") /** @type {Record<string, unknown>} */ (holder)[key] = values[n] !== 0;
    else if (typeof key === "number") /** @type {unknown[]} */ (holder)[key] = values[n];
    else /** @type {Record<string, unknown>} */ (holder)[key] = values[n];
  }
}

/**
 * Moves the blended parts of some values a share of the way to others. The share is in
 * an object so that the engine need not box it.
 * @param {Schema} schema
 * @param {Float64Array} values
 * @param {Float64Array} to
 * @param {{share: number}} way
 */
export function blend({ parts }, values, to, { share }) {
  for (let n = 0; n < parts.length; n++) {
    const { kind } = parts[n];
    if (kind === "rotation") {
      let dot = 0, size = 0, same = true;
      for (let i = n; i < n + 4; i++) {
        dot += values[i] * to[i];
        same &&= values[i] === to[i];
      }
      for (let i = n; !same && i < n + 4; i++) size += (values[i] += ((dot < 0 ? -to[i] : to[i]) - values[i]) * share) ** 2;
      for (let i = n; size > 0 && i < n + 4; i++) values[i] /= Math.sqrt(size);
      n += 3;
    } else if (isBlended(kind)) {
      const from = values[n], step = to[n] - from, period = kind === "angle" ? 2 * Math.PI : kind === "loop" ? 1 : Infinity;
      values[n] += step * share;
      if (Math.abs(step) <= period / 2) continue;
      // The short way crosses the seam. The result is wrapped as the ends are.
      let value = from + (step - period * Math.round(step / period)) * share;
      value -= period * Math.round(value / period);
      values[n] = value < 0 && from >= 0 && to[n] >= 0 ? (value + period) % period : value;
    }
  }
}
