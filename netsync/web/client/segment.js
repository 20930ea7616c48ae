import { doubles, multiply, newPose, ZERO } from "./pose.js";

/** @import { State } from "./entity.js" */
/** @import { Pose } from "./pose.js" */
/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

/** The square of half of a 30° turn. Up to it, short series stand in for trigonometry. */
const SMALL_ANGLE = 0.0686;

/**
 * A stretch of an entity's path in closed form. A hold, a line, a curve and an
 * extrapolation all take this shape, in u = tick − start:
 *
 *     position = pose + rate·u + bend₀·u² + bend₁·u³
 *     rotation = pose·cos θu + rate·(sin θu)/θ, where θ² = spin
 */
export class Segment {
  /** The tick that it is planned for, or evaluated at. */
  tick = NaN;
  start = NaN;
  /** From this tick on it must be planned again. */
  until = NaN;
  spin = NaN;
  /** @type {Track | null} */
  container = null;
  /** @type {State} */
  state = "hidden";
  /** The tick is past the newest waypoint. */
  starved = false;
  /** Newer waypoints may prove it wrong, and then it is corrected. */
  guess = false;
  /** It ends at the next waypoint. */
  leads = false;
  /** It is starved, and the entity has been learned to move abruptly. */
  abrupt = false;
  pose = newPose();
  rate = doubles(7);
  /** ZERO unless it is curved, and then its own array, so that a line never touches one. */
  bend = ZERO;
  /** @type {number[] | null} */
  ownBend = null;
}

/**
 * Writes the pose at the segment's tick, in its container's space.
 * @param {Segment} segment
 * @param {Pose} out
 */
export function evaluate(segment, out) {
  const { pose, rate, bend } = segment, u = segment.tick - segment.start, x = segment.spin * u * u;
  let cos = 1 - x * (1 / 2 - x * (1 / 24 - x * (1 / 720)));
  let sinc = 1 - x * (1 / 6 - x * (1 / 120 - x * (1 / 5040)));
  if (x > SMALL_ANGLE) {
    const angle = Math.sqrt(x);
    cos = Math.cos(angle);
    sinc = Math.sin(angle) / angle;
  }
  out[6] = pose[6] * cos + rate[6] * (sinc *= u);
  out[5] = pose[5] * cos + rate[5] * sinc;
  out[4] = pose[4] * cos + rate[4] * sinc;
  out[3] = pose[3] * cos + rate[3] * sinc;
  out[2] = pose[2] + u * (rate[2] + u * (bend[2] + u * bend[5]));
  out[1] = pose[1] + u * (rate[1] + u * (bend[1] + u * bend[4]));
  out[0] = pose[0] + u * (rate[0] + u * (bend[0] + u * bend[3]));
}

/**
 * Makes the segment stand still at a waypoint, for ever.
 * @param {Segment} segment
 * @param {Waypoint} waypoint
 * @param {State} state
 */
export function hold(segment, waypoint, state) {
  segment.start = waypoint.tick;
  segment.until = Infinity;
  segment.container = waypoint.container;
  segment.state = state;
  segment.starved = segment.guess = segment.leads = segment.abrupt = false;
  stand(segment, waypoint.pose);
}

/**
 * @param {Segment} segment
 * @param {Pose} pose
 */
export function stand(segment, pose) {
  const { pose: start, rate } = segment;
  for (let i = 0; i < 7; i++) {
    start[i] = pose[i];
    rate[i] = 0;
  }
  segment.spin = 0;
  segment.bend = ZERO;
}

/**
 * Turns a segment that stands still into the straight line, and the short
 * turn, that reach a waypoint at its tick.
 * @param {Segment} segment
 * @param {Waypoint} waypoint
 */
export function aim(segment, waypoint) {
  const { pose, rate } = segment, end = waypoint.pose, perTick = 1 / (waypoint.tick - segment.start);
  let cos = 0, x = 0;
  for (let i = 0; i < 3; i++) rate[i] = (end[i] - pose[i]) * perTick;
  for (let i = 3; i < 7; i++) cos += pose[i] * end[i];
  for (let i = 3; i < 7; i++) {
    const side = (rate[i] = end[i] - pose[i] * cos);
    x += side * side;
  }
  // x is sin² θ, and this is θ ÷ sin θ.
  const arc = x > SMALL_ANGLE
    ? Math.atan2(Math.sqrt(x), Math.abs(cos)) / Math.sqrt(x)
    : 1 + x * (1 / 6 + x * (3 / 40 + x * (15 / 336 + x * (105 / 3456))));
  const k = (cos < 0 ? -arc : arc) * perTick;
  for (let i = 3; i < 7; i++) rate[i] *= k;
  segment.spin = x * k * k;
  segment.until = waypoint.tick;
  segment.state = "interpolated";
  segment.leads = true;
}

/**
 * Sets a segment that stands still moving.
 * @param {Segment} segment
 * @param {number[]} motion a velocity and an angular velocity, per tick
 */
export function coast(segment, motion) {
  const { rate } = segment;
  for (let i = 0; i < 6; i++) rate[i] = i < 3 ? motion[i] : motion[i] / 2;
  segment.spin = rate[3] * rate[3] + rate[4] * rate[4] + rate[5] * rate[5];
  multiply(rate, rate, segment.pose);
}

/**
 * Writes the velocity and the angular velocity at the segment's tick, per tick.
 * @param {Segment} segment
 * @param {number[]} out
 */
export function motionOf(segment, out) {
  const { rate, bend } = segment, u = segment.tick - segment.start;
  multiply(out, rate, segment.pose, 1, -1);
  for (let i = 0; i < 3; i++) {
    out[i] = rate[i] + u * (2 * bend[i] + 3 * u * bend[i + 3]);
    out[i + 3] *= 2;
  }
}
