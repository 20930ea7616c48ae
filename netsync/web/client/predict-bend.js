// Input that changes within a step is for the next one, and must show at once all the same. So the
// drawn path cuts the corner: it is the plain path plus a bend, which grows until the present step
// ends, and shrinks to nothing over the next.

import { doubles, normalise } from "./pose.js";
import { align, Body, CONTAINER_PART, Place, readBody, TELEPORTS_PART } from "./predict-body.js";

/** @import { Stepper } from "./predict-step.js" */

// Working memory.
const first = new Place(), middle = new Place(), last = new Place(), present = new Body(), coming = new Body();

/**
 * Says whether a step has no crossing and no teleport.
 * @param {Float64Array} before
 * @param {Float64Array} after
 */
const isSmooth = (before, after) => before[CONTAINER_PART] === after[CONTAINER_PART] && before[TELEPORTS_PART] === after[TELEPORTS_PART];

export class Bend {
  /** The present step, and the share of it at which the bend began, or NaN. */
  number = NaN;
  from = NaN;
  /** How far the next step ends from where carrying straight on would. */
  turn = doubles(7);
  /** What the last step's bend had grown to. */
  shrinking = doubles(7);

  /**
   * Says which step a frame is in.
   * @param {number} number
   * @param {Float64Array} before
   * @param {Float64Array} after
   */
  enter(number, before, after) {
    if (number === this.number) return;
    const grown = number === this.number + 1 && isSmooth(before, after) ? this.#weight(1) : 0;
    for (let i = 0; i < 7; i++) this.shrinking[i] = this.turn[i] * grown;
    this.number = number;
    this.from = NaN;
  }

  /**
   * Takes the states around the end of the present step. The last frame was at a share of that step.
   * @param {number} since
   * @param {Float64Array} before
   * @param {Float64Array} now
   * @param {Float64Array} next
   * @param {number} id
   * @param {Stepper} stepper
   */
  aim(since, before, now, next, id, stepper) {
    const { turn } = this;
    if (isNaN(this.from)) this.from = Math.min(since, 1);
    turn.fill(0);
    if (isSmooth(before, now) && isSmooth(now, next)) {
      align(first.ofState(before).pose, middle.ofState(now).pose);
      align(last.ofState(next).pose, middle.pose);
      for (let i = 0; i < 7; i++) turn[i] = last.pose[i] - middle.pose[i] + (first.pose[i] - middle.pose[i]);
      return;
    }
    // Across a crossing, only the velocities can be compared.
    readBody(present, now);
    readBody(coming, next);
    if (now[TELEPORTS_PART] !== next[TELEPORTS_PART] || !stepper.view.board(coming, id, present.container)) return;
    for (let i = 0; i < 3; i++) turn[i] = (coming.velocity[i] - present.velocity[i]) * stepper.seconds;
  }

  /**
   * @param {Place} place
   * @param {number} share
   */
  apply({ pose }, share) {
    for (let i = 0, weight = this.#weight(share); i < 7; i++) pose[i] += this.turn[i] * weight + this.shrinking[i] * (1 - share);
    normalise(pose);
  }

  /** @param {number} share */
  #weight(share) {
    return Math.max(share - this.from, 0) / (2 - this.from) || 0;
  }
}
