import { copy, doubles, newPose, normalise } from "./pose.js";
import { align, Place } from "./predict-body.js";

/** @import { Places } from "./predict-body.js" */

// Times are in seconds.
/** After a frame this long there is nothing to be continuous with. */
const LONGEST_FRAME = 0.5;
/** How far a path is carried on across a break, at most. */
const LONGEST_GUESS = 0.1;
/** An offset that takes this long starts to fade slowly. A shorter one starts at once, or a stream of corrections would pile up. */
const GENTLE_SPAN = 0.5;

// Working memory.
const next = newPose(), expected = new Place();

/**
 * Follows a path that has breaks, and gives one that has none. At a break it takes on the
 * offset that hides it, in the container's space, and then eases that out.
 */
export class Easer {
  shown = new Place();
  begun = false;
  teleports = 0;
  /** The last pose that it was given, and how that was changing, per second. */
  path = newPose();
  rate = doubles(7);
  /** The offset is eased out over a span, of which some is left. */
  offset = doubles(7);
  span = 0;
  left = 0;
  /** The span for a break that it has been told of. */
  broken = 0;

  /**
   * Says that the next place does not carry on from the last, and how long to take over that.
   * @param {number} seconds
   */
  break(seconds) {
    this.broken = Math.max(this.broken, seconds);
  }

  /** @param {Place} place */
  crosses(place) {
    return this.begun && place.container !== this.shown.container;
  }

  get settled() {
    return !this.left && !this.broken;
  }

  /**
   * Takes the path's next place, some seconds after the last. A change of container is a break,
   * which takes `crossing` seconds. A teleport is shown as it is.
   * @param {Place} place
   * @param {number} teleports
   * @param {number} seconds
   * @param {number} crossing
   * @param {Places} hulls
   */
  follow(place, teleports, seconds, crossing, hulls) {
    const { path, rate, shown } = this, { container } = place;
    copy(next, place.pose);
    align(next, path);
    this.left = Math.max(this.left - seconds, 0);
    if (this.crosses(place)) this.break(crossing);
    if (!this.begun || teleports !== this.teleports || seconds > LONGEST_FRAME) {
      this.left = 0;
      rate.fill(0);
    } else if (this.broken) {
      this.#hideBreak(container, seconds, hulls);
    } else if (seconds > 0) {
      for (let i = 0; i < 7; i++) rate[i] = (next[i] - path[i]) / seconds;
    }
    this.begun = true;
    this.teleports = teleports;
    this.broken = 0;
    copy(path, next);
    for (let i = 0, weight = this.#weight(); i < 7; i++) shown.pose[i] = path[i] + this.offset[i] * weight;
    normalise(shown.pose);
    shown.container = container;
  }

  /**
   * @param {number} container
   * @param {number} seconds
   * @param {Places} hulls
   */
  #hideBreak(container, seconds, hulls) {
    const { path, rate, offset } = this, { pose } = expected, weight = this.#weight();
    for (let i = 0; i < 7; i++) pose[i] = path[i] + rate[i] * Math.min(seconds, LONGEST_GUESS) + offset[i] * weight;
    normalise(pose);
    expected.container = this.shown.container;
    if (container !== expected.container) rate.fill(0);
    this.span = this.left = expected.into(container, hulls) ? Math.max(this.left, this.broken) : 0;
    align(pose, next);
    for (let i = 0; i < 7; i++) offset[i] = pose[i] - next[i];
  }

  /** Returns how much of the offset is left. */
  #weight() {
    const share = this.left && this.left / this.span;
    return share * share * (this.span >= GENTLE_SPAN ? 3 - 2 * share : 1);
  }
}
