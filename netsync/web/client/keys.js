// Reads the records that carry components. docs/protocol.md has their bits.

import { BitReader } from "./bits.js";
import { idIn } from "./decoder.js";
import { TICK_STEPS, wellFormed } from "./format.js";
import { Schema } from "./schema.js";

/** @import { Part } from "./schema.js" */

const MAX_TYPES = 64;
const MAX_RECORD = 2 ** 23;
const MAX_ORDER = 20;

// The flags of a key.
const HAS_TICK = 1, HAS_SPAN = 2, WHOLE = 4, REMOVED = 8;

/**
 * A component's value from a tick on. Its blended parts set off a span of ticks before.
 * @typedef {object} Key
 * @property {number} tick
 * @property {number} span
 * @property {Float64Array | null} values Null if the component is removed.
 */

/** Reads one connection's keys. */
export class KeyReader {
  #bits = new BitReader();
  /**
   * Each type's steps hold, by slot, what the next key is a change from.
   * @type {{name: string, schema: Schema, steps: Map<number, Float64Array>}[]}
   */
  types;
  /** The tick of the message that is being read. */
  frame = 0;

  /** @param {Record<string, unknown>} declared */
  constructor(declared) {
    wellFormed(Object.keys(declared).length <= MAX_TYPES);
    this.types = Object.entries(declared).map(([name, fields]) => ({ name, schema: new Schema(fields), steps: new Map() }));
  }

  /**
   * @param {BitReader} message
   * @param {Float64Array} slots The decoder's.
   * @param {(id: number, name: string, schema: Schema, key: Key) => void} take
   */
  read(message, slots, take) {
    const bits = this.#bits;
    bits.load(message.bytes(MAX_RECORD) ?? new Uint8Array(0));
    const type = this.types[bits.uint()], order = bits.uint();
    wellFormed(type && order <= MAX_ORDER);
    let slot = 0;
    do {
      slot += bits.uint(order);
      const id = idIn(slots, slot), flags = bits.uint();
      const tick = this.frame + (flags & HAS_TICK ? this.#ticks() : 0), span = flags & HAS_SPAN ? this.#ticks() : 1;
      wellFormed(id && flags < 2 * REMOVED && span > 0 && Math.abs(tick) + span <= 2 ** 40);
      if (flags & (WHOLE | REMOVED)) type.steps.delete(slot);
      let values = null;
      if (!(flags & REMOVED)) {
        const { parts } = type.schema, steps = flags & WHOLE ? new Float64Array(parts.length) : type.steps.get(slot);
        wellFormed(steps); // a whole key comes first
        type.steps.set(slot, steps);
        this.#changes(parts, steps);
        values = steps.map((step, n) => step / (parts[n].perUnit || 1));
      }
      take(id, type.name, type.schema, { tick, span, values });
    } while (bits.take(1));
    wellFormed(bits.done);
  }

  #ticks() {
    const bits = this.#bits;
    return bits.int() + (bits.take(1) ? bits.take(8) / TICK_STEPS : 0);
  }

  /**
   * @param {Part[]} parts
   * @param {Float64Array} steps
   */
  #changes(parts, steps) {
    const bits = this.#bits;
    for (let n = -1, gap; (gap = bits.uint());) {
      n += gap;
      wellFormed(n < parts.length);
      const { kind, perUnit } = parts[n];
      if (kind === "bool") {
        steps[n] = 1 - steps[n];
      } else if (!perUnit) {
        steps[n] = bits.float(bits.take(1) ? 8 : 4);
      } else {
        const change = bits.int(), high = change ? 0 : bits.take(32);
        steps[n] = change ? steps[n] + change : (kind === "uint" ? high : high | 0) * 2 ** 32 + bits.take(32);
      }
    }
  }
}
