import { BitWriter, bytesOf } from "./bits.js";
import { END, EVENT, HAS_CONTAINER, HAS_FORM, HAS_VARIABLES, INPUT, KEYFRAME, TICK_STEPS } from "./format.js";
import { NO_POSE, SCALE } from "./waypoint.js";

/** @import { Steps } from "./format.js" */
/** @import { Pose } from "./pose.js" */
/** @import { Value } from "./variable.js" */

/**
 * An input, which has no name, or an event.
 * @typedef {{seq: number, id: number, tick: number, name: Uint8Array, data: Uint8Array}} Signal
 */

/**
 * A pose in the wire's whole numbers.
 * @typedef {{form: number, container: number, parts: number[], scale: number[]}} Point
 */

/**
 * Rounds a pose for the wire, with a container's finer rotation. The server rounds it again if it is none.
 * @param {Steps} steps
 * @param {Pose} pose
 */
export function quantise(steps, pose) {
  let largest = 6;
  for (let i = 3; i < 6; i++) if (Math.abs(pose[i]) > Math.abs(pose[largest])) largest = i;
  const perTurn = steps[2] * Math.sign(pose[largest]);
  const parts = pose.map((part, i) => Math.round(part * (i < 3 ? steps[0] : perTurn))).filter((_, i) => i !== largest);
  return { form: largest + 1, parts };
}

/** Writes the messages of one connection. All the records of a message share its tick. */
export class Encoder {
  /** The tick of the last message finished, and of the one begun. */
  #frame = 0;
  #next = 0;
  #bits = new BitWriter();

  /** @param {number} tick */
  begin(tick) {
    this.#next = Math.round(tick * TICK_STEPS);
    this.#bits = new BitWriter().int(this.#next - this.#frame).uint(0);
    return this;
  }

  /** @param {Signal} signal */
  signal({ seq, id, tick, name, data }) {
    if (name.length) this.#bits.uint(EVENT).uint(id).int(0).uint(seq).bytes(name).bytes(data);
    else this.#bits.uint(INPUT).uint(seq).float(tick, 8).bytes(data);
    return this;
  }

  /**
   * @param {number} id
   * @param {number} marks
   * @param {Point | null} point
   * @param {[index: number, value: Value][]} variables in rising order
   */
  waypoint(id, marks, point, variables) {
    const bits = this.#bits.uint(KEYFRAME).uint(0).uint(id).uint(0).uint(0);
    bits.uint((point ? marks | (HAS_FORM | HAS_CONTAINER) : NO_POSE) | (variables.length ? HAS_VARIABLES : 0));
    if (point) {
      bits.put(point.form, 3).uint(point.container);
      for (const part of point.parts) bits.int(part);
      if (marks & SCALE) for (const part of point.scale) bits.float(part);
    }
    variables.forEach(([index, value], i) => {
      bits.uint(index);
      if (typeof value === "string") bits.put(7, 3).bytes(bytesOf(value));
      else if (Array.isArray(value)) bits.put(6, 3).float(value[0]).float(value[1]).float(value[2]);
      else if (typeof value !== "number") bits.put(value === null ? 0 : value ? 2 : 1, 3);
      else if (Math.fround(value) === value) bits.put(4, 3).float(value);
      else bits.put(5, 3).float(value, 8);
      bits.put(+(i + 1 < variables.length), 1);
    });
  }

  finish() {
    this.#frame = this.#next;
    return this.#bits.uint(END).finish();
  }
}
