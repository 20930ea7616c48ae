// The records that carry commands, states and effects. docs/protocol.md has their bits.

import { BitReader, BitWriter, MAX_NAME } from "./bits.js";
import { COMMANDS, END, TICK_STEPS, wellFormed } from "./format.js";

/** @import { Effect } from "./predict-ledger.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { Settings } from "./settings.js" */

/** A command's render tick travels in whole steps, of which so many make a tick. */
export const STAMP_STEPS = 4096;
export const MAX_HOLDS = 64;
export const MAX_EFFECT_DATA = 1024;
export const MAX_CONTROLS = 1024;
const MAX_RECORD = 2 ** 20;
const STAMP_ORDER = 5;
const LONGEST_STRIDE = 2 ** 20;

/** @param {number} tick */
export const roundStamp = (tick) => Math.round(tick * STAMP_STEPS) / STAMP_STEPS;

/** How a client saw the world. */
export class Stamp {
  /** The render tick, and the newest snapshot that it had. */
  tick = -Infinity;
  horizon = -Infinity;
  /** @type {Settings["curve"]} */
  drawnCurve = "linear";
  /** @type {Settings["extrapolate"]} */
  extrapolation = "reported";
  /**
   * For how many ticks it guessed the starved entities for which that was not as long as usual.
   * @type {{id: number, reach: number}[]}
   */
  holds = [];
  /** Its command is not sent. The server runs it as an idle step, at the next one's stamp. */
  skipped = false;

  /**
   * Takes all but the holds of another.
   * @param {Stamp} other
   */
  set({ tick, horizon, drawnCurve, extrapolation }) {
    this.tick = tick;
    this.horizon = horizon;
    this.drawnCurve = drawnCurve;
    this.extrapolation = extrapolation;
    this.holds.length = 0;
    this.skipped = false;
    return this;
  }
}

/** Writes the commands of one connection. */
export class CommandWriter {
  /** @type {BitWriter | null} */
  #bits = null;
  // What the next command is coded against.
  #number = 0;
  #horizon = 0;
  #tick = 0;
  #stride = 0;
  #style = 0;

  /**
   * Adds a command, with the inputs that differ from those that were sent.
   * @param {number} number
   * @param {Stamp} stamp
   * @param {Pawn[]} pawns
   */
  add(number, stamp, pawns) {
    const bits = (this.#bits = this.#bits?.put(1, 1) ?? new BitWriter());
    bits.int(number - this.#number - 1);
    this.#number = number;
    this.#stamp(bits, stamp);
    let control = 0;
    for (const pawn of pawns) {
      const input = pawn.inputAt(number);
      for (let part = 0; part < input.length; part++) {
        if (input[part] === pawn.sent[part]) continue;
        pawn.sent[part] = input[part];
        const size = Math.abs(input[part]), length = size && size.toString(2).length;
        bits.uint(pawn.control - control + 1).uint(part).uint(length);
        // The sign takes the place of the leading 1.
        if (length) bits.put(+(input[part] < 0), 1).put(size, length - 1);
        control = pawn.control;
      }
    }
    bits.uint(0);
  }

  /**
   * @param {BitWriter} bits
   * @param {Stamp} stamp
   */
  #stamp(bits, stamp) {
    const { drawnCurve, extrapolation, holds } = stamp;
    const horizon = Math.round(stamp.horizon * TICK_STEPS), whole = Math.floor((horizon - this.#horizon) / TICK_STEPS), rest = horizon - this.#horizon - whole * TICK_STEPS;
    bits.int(whole).put(+(rest > 0), 1).put(rest, rest && 8);
    const tick = Math.round(stamp.tick * STAMP_STEPS), stride = tick - this.#tick, miss = stride - this.#stride;
    const code = (miss < 0 ? -2 * miss - 1 : 2 * miss) + 2 ** STAMP_ORDER;
    bits.put(code, 2 * code.toString(2).length - 1 - STAMP_ORDER);
    this.#horizon = horizon;
    this.#tick = tick;
    this.#stride = stride < 0 || stride > LONGEST_STRIDE ? 0 : stride;

    const style = +(drawnCurve === "smooth") + 2 * ["reported", "estimated", "off"].indexOf(extrapolation), unusual = style !== this.#style || holds.length > 0;
    bits.put(+unusual, 1);
    this.#style = style;
    if (unusual) bits.put(style, 3).uint(holds.length);
    for (const { id, reach } of holds) bits.uint(id).uint(Math.round(reach * STAMP_STEPS));
  }

  /** Returns the message of the commands that have been added. It leaves the connection's frame tick as it is. */
  finish() {
    const record = /** @type {BitWriter} */ (this.#bits).put(0, 1).finish();
    this.#bits = null;
    return new BitWriter().int(0).uint(0).uint(COMMANDS).bytes(record).uint(END).finish();
  }
}

/** What a server has made of a client's commands. */
export class State {
  /** The last command that it has run, and by how many steps its clock is past that. */
  number = 0;
  behind = 0;
  /** It is running steps with no input. */
  idle = false;
  /** A bit for each cause of a misprediction that it has known of, since this was last set to 0. */
  causes = 0;
  /** @type {number[]} */
  controls = [];
}

/** Reads the states and effects of one connection. */
export class StateReader {
  #bits = new BitReader();
  #number = 0;

  /** @param {BitReader} message */
  #open(message) {
    this.#bits.load(message.bytes(MAX_RECORD) ?? new Uint8Array(0));
    return this.#bits;
  }

  /**
   * Reads a state, and its words into the pawns' `told`.
   * @param {BitReader} message
   * @param {State} state
   * @param {Map<number, Pawn>} declared
   */
  state(message, state, declared) {
    const bits = this.#open(message);
    state.number = this.#number += bits.int();
    state.behind = bits.int(STAMP_ORDER) / 8;
    const flags = bits.uint();
    state.idle = flags % 2 === 1;
    state.causes |= flags >> 1;
    state.controls.length = 0;
    for (let control = 0, gap; (gap = bits.uint());) {
      control += gap;
      state.controls.push(control);
      wellFormed(state.controls.length <= MAX_CONTROLS && declared.has(control));
    }
    for (let control = 0, gap; (gap = bits.uint());) {
      control += gap - 1;
      const told = declared.get(control)?.told, part = bits.uint(), length = bits.uint();
      wellFormed(told && part < told.length && length <= 53);
      told[part] = length && (bits.take(1) ? -1 : 1) * (2 ** (length - 1) + bits.take(length - 1));
    }
    wellFormed(bits.done && state.number >= 0 && state.number <= 2 ** 48);
  }

  /**
   * @param {BitReader} message
   * @returns {Effect}
   */
  effect(message) {
    const bits = this.#open(message);
    const number = this.#number + bits.int(), id = bits.uint();
    wellFormed(id && number >= 0);
    return { number, id, name: bits.text(MAX_NAME), data: bits.bytes(MAX_EFFECT_DATA), spawned: bits.uint(), projectile: null, serial: 0 };
  }
}
