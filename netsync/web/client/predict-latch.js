/** @import { Part } from "./schema.js" */

/** The most presses of one button that wait for commands. */
const MOST_PRESSES = 4;

/** Holds the input that a game has set, and keeps a press that falls between two steps. */
export class Latch {
  /** A boolean has turned true since the last command. */
  fresh = false;

  /**
   * @param {Part[]} parts
   * @param {number[]} presses The parts that are true for one command at a time.
   */
  constructor(parts, presses) {
    this.parts = parts;
    this.presses = presses;
    this.wanted = new Float64Array(parts.length);
    /** For each boolean, the times that it has turned true since a command last had it. */
    this.pressed = new Uint8Array(parts.length);
  }

  /**
   * Takes the input from now on, and says whether a boolean has turned true.
   * @param {Float64Array} input
   */
  set(input) {
    let presses = false;
    for (let part = 0; part < input.length; part++) {
      if (this.parts[part].kind !== "bool" || input[part] <= this.wanted[part]) continue;
      this.pressed[part] = Math.min(this.pressed[part] + 1, this.presses.includes(part) ? MOST_PRESSES : 1);
      this.fresh = presses = true;
    }
    this.wanted.set(input);
    return presses;
  }

  /**
   * Fills in the input that the next command would have.
   * @param {Float64Array} input
   */
  peek(input) {
    for (let part = 0; part < input.length; part++) input[part] = this.pressed[part] ? 1 : this.presses.includes(part) ? 0 : this.wanted[part];
  }

  /**
   * Is {@link peek} for a command that is made.
   * @param {Float64Array} input
   */
  take(input) {
    this.peek(input);
    this.fresh = false;
    for (let part = 0; part < input.length; part++) if (this.pressed[part]) this.pressed[part]--;
  }

  /** Forgets the presses that wait. */
  drop() {
    this.pressed.fill(0);
    this.fresh = false;
  }
}
