import { BitReader, MAX_DATA, MAX_NAME } from "./bits.js";
import {
  DESPAWN, END, EVENT, HAS_CONTAINER, HAS_FORM, HAS_TICK, HAS_VARIABLES, INPUT, KEYFRAME, LINE, MAX_PART, MORE, SKIP,
  stepsOf, TICK_STEPS, UPDATE,
} from "./format.js";
import { doubles, normalise } from "./pose.js";
import { check } from "./settings.js";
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
 */

/**
 * What a decoder hands its messages to.
 * @typedef {object} Reader
 * @property {(tick: number, ack: number) => void} tick
 * @property {(item: Item) => void} waypoint
 * @property {(id: number, tick: number) => void} despawn
 * @property {(id: number, tick: number, name: string, data: Uint8Array | null, seq: number, input: boolean) => void} event
 * @property {(line: Line) => void} line
 */

const MAX_SLOTS = 2 ** 20;
const MAX_LINE = 2 ** 20;
const MAX_TICK = 2 ** 40 * TICK_STEPS;
const MARKS = REST | TELEPORT | SCALE | VELOCITY | ANGULAR_VELOCITY | WORLD_VELOCITY;

/** One waypoint as it arrives: a pose, variables, or both. */
export class Item {
  id = 0;
  containerId = 0;
  kind = "";
  /** @type {Uint8Array | null} */
  data = null;
  waypoint = new Waypoint();
  /** How many of the names and values are this waypoint's. */
  count = 0;
  /** @type {string[]} */
  names = [];
  /** @type {Value[]} */
  values = [];
}

/** What the next pose of one entity is predicted from. */
class Slot {
  id = 0;
  parts = doubles(6);
  slopes = doubles(6);
  orders = [0, 0, 0, 0, 0, 0];
  tick = 0;
  step = 0;
  form = 0;
  container = 0;
  started = false;
  resting = false;
}

/** Reads the messages of one connection. After it has thrown it is out of step. */
export class Decoder {
  #bits = new BitReader();
  #item = new Item();
  /** @type {Slot[]} */
  #slots = [];
  #frame = 0;
  #ack = 0;
  #reader;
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
      check(typeof line?.type === "string", "a line has no type");
      if (line.type === "config") this.names = variablesOf(text);
      if (line.type === "welcome") this.steps = stepsOf(line);
      this.#reader.line(line);
    }
  }

  /** @param {Uint8Array} message */
  binary(message) {
    const bits = this.#bits, item = this.#item, reader = this.#reader;
    check(this.steps, "a snapshot came before the welcome");
    bits.load(message);
    this.#frame += bits.int();
    reader.tick(tickOf(this.#frame), (this.#ack += bits.uint()));
    for (let next = 0, code; (code = bits.uint()) !== END;) {
      if (code === UPDATE) {
        item.kind = "";
        item.data = null;
        this.#items(this.#slots[next++]);
      } else if (code === SKIP) {
        next += bits.uint() + 1;
      } else if (code === KEYFRAME) {
        const index = bits.uint(), slot = new Slot();
        check(index < MAX_SLOTS && (slot.id = bits.uint()), "a keyframe has a bad slot or id");
        item.kind = bits.text(MAX_NAME);
        item.data = bits.bytes(MAX_DATA);
        this.#items((this.#slots[index] = slot));
      } else if (code === LINE) {
        this.text(bits.text(MAX_LINE));
      } else {
        check(code === DESPAWN || code === EVENT || code === INPUT, "a record has an unknown code");
        const id = bits.uint(), tick = tickOf(this.#frame + bits.int());
        if (code === DESPAWN) {
          check(id, "a despawn has no id");
          reader.despawn(id, tick);
        } else {
          const seq = bits.uint();
          reader.event(id, tick, bits.text(MAX_NAME), bits.bytes(MAX_DATA), seq, code === INPUT);
        }
      }
    }
    check(bits.done, "bytes follow the end of the message");
  }

  /** @param {Slot | undefined} slot */
  #items(slot) {
    const bits = this.#bits, item = this.#item, { waypoint } = item;
    check(slot, "an update has had no keyframe");
    item.id = slot.id;
    for (let flags = MORE; flags & MORE;) {
      flags = bits.uint();
      let tick = slot.step > 0 && !(flags & NO_POSE) ? slot.tick + slot.step : this.#frame;
      if (flags & HAS_TICK) tick += bits.int();
      check(flags < 4096 && Math.abs(tick) <= MAX_TICK, "a waypoint has bad flags or a bad tick");
      waypoint.tick = tick / TICK_STEPS;
      waypoint.marks = flags & NO_POSE || flags & MARKS;
      if (!(flags & NO_POSE)) this.#pose(slot, flags);
      item.count = 0;
      for (let more = flags & HAS_VARIABLES, last = -1; more; more = bits.take(1)) {
        const index = bits.uint();
        check(index > last && index < this.names.length, "a variable is unknown, or out of order");
        item.names[item.count] = this.names[(last = index)];
        item.values[item.count++] = this.#value();
      }
      this.#reader.waypoint(item);
    }
  }

  /**
   * @param {Slot} slot
   * @param {number} flags
   */
  #pose(slot, flags) {
    const bits = this.#bits, { waypoint } = this.#item, { pose } = waypoint, steps = /** @type {Steps} */ (this.steps);
    const { parts, slopes, orders, step } = slot, tick = waypoint.tick * TICK_STEPS, span = tick - slot.tick, rests = !!(flags & REST);
    const form = flags & HAS_FORM ? bits.take(3) : slot.form, container = flags & HAS_CONTAINER ? bits.uint() : slot.container;
    const carried = !slot.started || flags & TELEPORT || container !== slot.container ? 0 : form === slot.form ? 6 : 3;
    const leftOut = 3 + (form & 3);
    let squares = 1;
    for (let i = 0; i < 6; i++) {
      let slope = i < carried ? slopes[i] : 0;
      if (step > 0 && span !== step) slope = span > 0 && span <= 4 * step ? Math.floor((slope * span) / step + 0.5) : 0;
      const code = bits.uint(i < carried ? orders[i] : 0), half = Math.floor(code / 2), keeps = i < carried && !rests;
      slope += code & 1 ? -half - 1 : half;
      const part = (parts[i] += slope);
      check(Math.abs(part) <= MAX_PART, "a pose is out of range");
      slopes[i] = keeps ? slope : 0;
      orders[i] = keeps ? 32 - Math.clz32(Math.min(half, 0xffff)) : 0;
      const value = (pose[i < leftOut ? i : i + 1] = part / steps[i < 3 ? 0 : 1 + (form >> 2)]);
      if (i >= 3) squares -= value * value;
    }
    pose[leftOut] = Math.sqrt(Math.max(squares, 0));
    if (squares < 0) normalise(pose);
    slot.step = rests || slot.resting || !slot.started ? 0 : span;
    slot.tick = tick;
    slot.form = form;
    slot.container = this.#item.containerId = container;
    slot.started = true;
    slot.resting = rests;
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
  check(Math.abs(steps) <= MAX_TICK, "a tick is out of range");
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
