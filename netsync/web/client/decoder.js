import { BitReader, MAX_DATA, MAX_NAME } from "./bits.js";
import {
  DESPAWN, END, EVENT, HAS_CONTAINER, HAS_FORM, HAS_TICK, HAS_VARIABLES, KEYFRAME, LINE, MAX_PART, MORE, PART, SKIP,
  stepsOf, TICK_STEPS, UPDATE, wellFormed,
} from "./format.js";
import { doubles, normalise } from "./pose.js";
import { ANGULAR_VELOCITY, NO_POSE, REST, SCALE, TELEPORT, VELOCITY, Waypoint, WORLD_VELOCITY } from "./waypoint.js";

/** @import { Steps } from "./format.js" */
/** @import { Value } from "./variable.js" */

/**
 * A JSON line. Which keys it has depends on its type, and none has been checked.
 * @typedef {object} Line
 * @property {string} type
 * @property {number} [id]
 * @property {number} [tick]
 * @property {number} [seq]
 * @property {number} [epoch]
 * @property {number} [container]
 * @property {number} [send_rate]
 * @property {number} [precision]
 * @property {number} [rotation_bits]
 * @property {boolean} [resumed]
 * @property {number[]} [pos]
 * @property {number[]} [rot]
 * @property {number[]} [scale]
 * @property {number[]} [delta]
 * @property {object} [vars]
 * @property {Record<string, unknown>} [components]
 * @property {string[]} [server_vars]
 * @property {string[]} [features]
 */

/**
 * What a decoder hands its messages to.
 * @typedef {object} Reader
 * @property {(tick: number, ack: number) => void} tick
 * @property {(item: Item) => void} waypoint
 * @property {(id: number, tick: number) => void} despawn
 * @property {(id: number, tick: number, name: string, data: Uint8Array | null, seq: number) => void} event
 * @property {(code: number, bits: BitReader, slots: Float64Array) => boolean} [other] Reads a record that the decoder does not know, and says whether it was one.
 * @property {(line: Line) => void} line
 */

const MAX_SLOTS = 2 ** 20;
const MAX_LINE = 2 ** 20;
const MAX_TICK = 2 ** 40 * TICK_STEPS;
const MARKS = REST | TELEPORT | SCALE | VELOCITY | ANGULAR_VELOCITY | WORLD_VELOCITY;

/** One waypoint as it arrives: a pose, variables, or both. */
export class Item {
  id = 0;
  slot = 0;
  containerId = 0;
  kind = "";
  /** @type {Uint8Array | null} */
  data = null;
  waypoint = Object.assign(new Waypoint(), { motion: doubles(7), scale: doubles(3) });
  /** How many of the names and values are this waypoint's. */
  count = 0;
  /** @type {string[]} */
  names = [];
  /** @type {Value[]} */
  values = [];
}

// A slot is what the next pose of one entity is predicted from. All of them lie
// in one array, which a snapshot goes through in order. These are the offsets.
const PARTS = 0, SLOPES = 6, ORDERS = 12, ID = 18, TICK = 19, STEP = 20, FORM = 21, CONTAINER = 22;
/** 0 before the first pose, and then 1 if the last was at rest and 2 if not. */
const MOTION = 23;
const SLOT_SIZE = 24;

/**
 * Returns the id of the entity in a slot, or 0.
 * @param {Float64Array} slots
 * @param {number} slot
 */
export const idIn = (slots, slot) => slots[slot * SLOT_SIZE + ID] ?? 0;

/** Reads the messages of one connection. After it has thrown it is out of step. */
export class Decoder {
  #bits = new BitReader();
  #item = new Item();
  #slots = new Float64Array(0);
  #frame = 0;
  #ack = 0;
  #reader;
  /** A payload that comes ahead of its record, how many of its bytes have come, and whether those are all. */
  #parts = new Uint8Array(MAX_DATA);
  #gathered = 0;
  #complete = false;
  /**
   * The variables, in the server's order.
   * @type {string[]}
   */
  names = [];
  /** @type {Steps | undefined} */
  steps;

  /** @param {Reader} reader */
  constructor(reader) {
    this.#reader = reader;
  }

  /** @param {string} message */
  text(message) {
    for (const text of message.split("\n")) {
      if (!text.trim()) continue;
      /** @type {Line} */
      const line = JSON.parse(text);
      wellFormed(typeof line?.type === "string");
      if (line.type === "config") this.names = variablesOf(text);
      if (line.type === "welcome") this.steps = stepsOf(line);
      this.#reader.line(line);
    }
  }

  /** @param {Uint8Array} message */
  binary(message) {
    const bits = this.#bits, item = this.#item, reader = this.#reader;
    wellFormed(this.steps); // the welcome comes first
    bits.load(message);
    this.#frame += bits.int();
    reader.tick(tickOf(this.#frame), (this.#ack += bits.uint()));
    for (let next = 0, code; (code = bits.uint()) !== END;) {
      if (code === UPDATE) {
        item.kind = "";
        item.data = null;
        this.#items(next++);
      } else if (code === SKIP) {
        next += bits.uint() + 1;
      } else if (code === KEYFRAME) {
        this.#keyframe();
      } else if (code === LINE) {
        this.text(bits.text(MAX_LINE));
      } else if (code === PART) {
        this.#part();
      } else if (!reader.other?.(code, bits, this.#slots)) {
        wellFormed(code === DESPAWN || code === EVENT);
        const id = bits.uint(), tick = tickOf(this.#frame + bits.int());
        if (code === DESPAWN) {
          wellFormed(id);
          reader.despawn(id, tick);
        } else {
          const seq = bits.uint();
          reader.event(id, tick, bits.text(MAX_NAME), this.#payload(), seq);
        }
      }
    }
    wellFormed(bits.done);
  }

  #part() {
    const offset = this.#bits.uint(), piece = this.#bits.bytes(MAX_DATA) ?? [];
    wellFormed(!offset || offset === this.#gathered);
    this.#parts.set(piece, offset); // it throws if the payload is too large
    this.#gathered = offset + piece.length;
    this.#complete = !piece.length;
  }

  /** Reads a record's payload. One that has come in parts takes its place. */
  #payload() {
    const own = this.#bits.bytes(MAX_DATA), size = this.#gathered;
    if (!this.#complete) return own;
    this.#gathered = 0;
    this.#complete = false;
    return size ? this.#parts.slice(0, size) : null;
  }

  #keyframe() {
    const bits = this.#bits, slot = bits.uint(), id = bits.uint(), at = slot * SLOT_SIZE, before = this.#slots;
    wellFormed(slot < MAX_SLOTS && id);
    if (at >= before.length) (this.#slots = new Float64Array(2 * at + SLOT_SIZE)).set(before);
    this.#slots.fill(0, at, at + SLOT_SIZE)[at + ID] = id;
    this.#item.kind = bits.text(MAX_NAME);
    this.#item.data = this.#payload();
    this.#items(slot);
  }

  /** @param {number} slot */
  #items(slot) {
    const bits = this.#bits, item = this.#item, { waypoint } = item, slots = this.#slots, at = slot * SLOT_SIZE;
    wellFormed(at < slots.length && slots[at + ID]); // the slot has had a keyframe
    item.id = slots[at + ID];
    item.slot = slot;
    for (let flags = MORE; flags & MORE;) {
      flags = bits.uint();
      let tick = slots[at + STEP] > 0 && !(flags & NO_POSE) ? slots[at + TICK] + slots[at + STEP] : this.#frame;
      if (flags & HAS_TICK) tick += bits.int();
      wellFormed(flags < 4096);
      waypoint.tick = tickOf(tick);
      waypoint.marks = flags & NO_POSE || flags & MARKS;
      if (!(flags & NO_POSE)) this.#pose(at, flags);
      item.count = 0;
      for (let more = flags & HAS_VARIABLES, last = -1; more; more = bits.take(1)) {
        const index = bits.uint();
        wellFormed(index > last && index < this.names.length);
        item.names[item.count] = this.names[(last = index)];
        item.values[item.count++] = this.#value();
      }
      this.#reader.waypoint(item);
    }
  }

  /**
   * @param {number} at
   * @param {number} flags
   */
  #pose(at, flags) {
    const bits = this.#bits, slots = this.#slots, item = this.#item, { waypoint } = item, { pose } = waypoint;
    const steps = /** @type {Steps} */ (this.steps), step = slots[at + STEP], span = waypoint.tick * TICK_STEPS - slots[at + TICK];
    const form = flags & HAS_FORM ? bits.take(3) : slots[at + FORM] | 0;
    const container = (item.containerId = flags & HAS_CONTAINER ? bits.uint() : slots[at + CONTAINER]);
    const carried = !slots[at + MOTION] || flags & TELEPORT || container !== slots[at + CONTAINER] ? 0 : form === slots[at + FORM] ? 6 : 3;
    for (let i = at + carried; i < at + 6; i++) slots[i + SLOPES] = slots[i + ORDERS] = 0;
    for (let i = at; step > 0 && span !== step && i < at + 6; i++) {
      slots[i + SLOPES] = span > 0 && span <= 4 * step ? Math.floor((slots[i + SLOPES] * span) / step + 0.5) : 0;
    }
    for (let i = at; i < at + 6; i++) {
      // The sign is worked out with no branch, which would be guessed wrong half the time.
      const code = bits.uint(slots[i + ORDERS] | 0), odd = code & 1;
      wellFormed(Math.abs((slots[i + PARTS] += slots[i + SLOPES] += (code - odd) * 0.5 - odd * code)) <= MAX_PART);
      slots[i + ORDERS] = code < 2 ** 17 ? 31 - Math.clz32(code | 1) : 16;
    }
    for (let i = flags & REST ? at : at + carried; i < at + 6; i++) slots[i + SLOPES] = slots[i + ORDERS] = 0;
    slots[at + STEP] = flags & REST || slots[at + MOTION] < 2 ? 0 : span;
    slots[at + TICK] += span;
    slots[at + FORM] = form;
    slots[at + CONTAINER] = container;
    slots[at + MOTION] = flags & REST ? 1 : 2;

    const leftOut = form & 3, perTurn = steps[1 + (form >> 2)];
    let squares = 1;
    for (let i = 0; i < 3; i++) {
      pose[i] = slots[at + PARTS + i] / steps[0];
      // One further along from the part that is left out.
      const part = (pose[i + 4 + ((i - leftOut) >> 31)] = slots[at + PARTS + 3 + i] / perTurn);
      squares -= part * part;
    }
    pose[3 + leftOut] = squares > 0 ? Math.sqrt(squares) : 0;
    if (squares < 0) normalise(pose);
    if (flags & SCALE) for (let i = 0; i < 3; i++) waypoint.scale[i] = bits.float();
    if (flags & VELOCITY) for (let i = 0; i < 3; i++) waypoint.motion[i] = bits.int(6) / steps[0];
    if (flags & ANGULAR_VELOCITY) for (let i = 3; i < 6; i++) waypoint.motion[i] = bits.int(6) / 1024;
  }

  /** @returns {Value} */
  #value() {
    const bits = this.#bits, tag = bits.take(3);
    if (tag < 3) return tag ? tag === 2 : null;
    if (tag < 6) return tag === 3 ? bits.int() : bits.float(tag === 4 ? 4 : 8);
    return tag === 6 ? [bits.float(), bits.float(), bits.float()] : bits.text(MAX_DATA);
  }
}

/** @param {number} steps */
function tickOf(steps) {
  wellFormed(Math.abs(steps) <= MAX_TICK);
  return steps / TICK_STEPS;
}

/**
 * Lists a config's variables in the order written. An object would put names
 * such as "2" first, so every key gets a prefix before it is parsed.
 * @param {string} text
 */
function variablesOf(text) {
  const prefixed = JSON.parse(text.replace(/"((?:[^"\\]|\\.)*)"/g, '"_$1"'));
  return Object.keys(prefixed._vars ?? {}).map((name) => name.slice(1));
}
