// A controlled entity, and its state and input as words and as plain objects.

import { Bend } from "./predict-bend.js";
import { BODY_PARTS, bodyPartName, MAX_STEPS, perUnitOf, Place, round } from "./predict-body.js";
import { Latch } from "./predict-latch.js";
import { Schema } from "./schema.js";

/** @import { Step } from "./predict-step.js" */

/** @typedef {Record<string | number, unknown>} Fields */

/**
 * A game's step function. Its state and input have the fields of the server's structs.
 * @typedef {(step: Step, state: never, input: never) => void} StepFunction
 */

/** A state or an input as one plain object, which is written again and again. */
export class Plain {
  /**
   * For each part, the keys that lead to it.
   * @type {(string | number)[][]}
   */
  paths = [];
  /**
   * Each array and object within, and where it belongs. A step may have put another there.
   * @type {[Fields, string | number, Fields][]}
   */
  #links = [];
  #shell;

  /** @param {unknown} declared */
  constructor(declared) {
    const schema = new Schema(declared);
    this.parts = schema.parts;
    this.#shell = schema.newShell();
    this.#list(this.#shell.box, "value", []);
  }

  /**
   * @param {Fields} holder
   * @param {string | number} key
   * @param {(string | number)[]} path
   */
  #list(holder, key, path) {
    const value = /** @type {Fields} */ (holder[key]);
    if (typeof value !== "object") {
      this.paths.push(path);
      return;
    }
    this.#links.push([holder, key, value]);
    for (const inner of Array.isArray(value) ? value.keys() : Object.keys(value)) this.#list(value, inner, [...path, inner]);
  }

  /**
   * Returns the object, with the values of some words.
   * @param {Float64Array} words
   * @param {number} first
   */
  of(words, first) {
    const { parts } = this, { box, holders, keys } = this.#shell;
    for (const link of this.#links) link[0][link[1]] = link[2];
    for (let n = 0; n < parts.length; n++) {
      /** @type {Fields} */ (holders[n])[keys[n]] = parts[n].kind === "bool" ? words[first + n] !== 0 : words[first + n] / parts[n].perUnit;
    }
    return box.value;
  }

  /**
   * Rounds a value into words. A field that it lacks, or that is out of range, keeps its word.
   * It returns the last part that was out of range, or −1.
   * @param {unknown} value
   * @param {Float64Array} words
   * @param {number} first
   */
  read(value, words, first) {
    let bad = -1;
    for (let n = 0; n < this.parts.length; n++) {
      const { kind, perUnit } = this.parts[n];
      let field = value;
      for (const key of this.paths[n]) field = /** @type {Fields | undefined} */ (field)?.[key];
      if (field === undefined) continue;
      const whole = kind === "int" || kind === "uint", steps = kind === "bool" ? +!!field : Number(field) * perUnit;
      if (whole && !isNaN(steps)) words[first + n] = Math.min(Math.max(Math.trunc(steps), kind === "int" ? 1 - 2 ** 53 : 0), 2 ** 53 - 1) + 0;
      else if (Math.abs(steps) <= MAX_STEPS) words[first + n] = round(steps);
      else bad = n;
    }
    return bad;
  }

  /** @param {number} part */
  pathOf(part) {
    return this.paths[part].map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  }
}

/**
 * What a server's `control` line says.
 * @typedef {{control: number, id: number, kind: string, name: string, step_rate: number, state: unknown, input: unknown, presses: number[]}} Control
 */

/** An entity that the client's commands move. */
export class Pawn {
  /** Where the frame has it, and its count of teleports there. */
  place = new Place();
  teleports = 0;
  bend = new Bend();
  /** Working memory for a view. */
  viewed = new Place();
  /** A fault of its step has been reported. */
  misused = false;

  /**
   * @param {Control} control
   * @param {StepFunction} step
   * @param {number} rows How many commands it keeps.
   */
  constructor({ control, id, kind, name, state, input, presses }, step, rows) {
    this.control = control;
    this.id = id;
    this.kind = kind;
    this.name = name;
    this.step = step;
    /** What the step is given, and what the game is. */
    this.plainState = new Plain(state);
    this.plainInput = new Plain(input);
    this.shownState = new Plain(state);
    this.latch = new Latch(this.plainInput.parts, presses);
    /** The state is as of the last step, and the input is for the next. */
    this.state = new Float64Array(BODY_PARTS + this.plainState.parts.length);
    this.input = new Float64Array(this.plainInput.parts.length);
    /** The server's newest state, and the input of the connection's last command. */
    this.told = this.state.slice();
    this.sent = this.input.slice();
    /** Those of the commands that the server has yet to answer. */
    this.states = Array.from({ length: rows }, () => this.state.slice());
    this.inputs = Array.from({ length: rows }, () => this.input.slice());
  }

  /** @param {number} number It may be a little below 0. */
  stateAt(number) {
    return this.states[(number + this.states.length) % this.states.length];
  }

  /** @param {number} number */
  inputAt(number) {
    return this.inputs[(number + this.inputs.length) % this.inputs.length];
  }

  /**
   * Names a part of its whole state.
   * @param {number} part
   */
  fieldOf(part) {
    return part < BODY_PARTS ? `Body.${bodyPartName(part)}` : this.name + this.plainState.pathOf(part - BODY_PARTS);
  }

  /**
   * Returns what a part of a whole state stands for.
   * @param {Float64Array} state
   * @param {number} part
   */
  valueIn(state, part) {
    return state[part] / (part < BODY_PARTS ? perUnitOf(part) : this.plainState.parts[part - BODY_PARTS].perUnit);
  }
}

/**
 * Returns the first part in which two lists of words differ, or −1.
 * @param {Float64Array} a
 * @param {Float64Array} b
 */
export function firstDifference(a, b) {
  for (let part = 0; part < a.length; part++) if (a[part] !== b[part]) return part;
  return -1;
}
