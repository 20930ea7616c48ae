// The part of a predicted state that the library knows. The predict-*.js files are Go's package
// internal/predict, whose doc.go says how they fit together.

import { copy, doubles, localise, newPose, normalise, place } from "./pose.js";
import { MAX_DEPTH } from "./waypoint.js";

/** @import { Pose } from "./pose.js" */

// Where a body's parts are among a state's words.
const VELOCITY_PART = 7, SPIN_PART = 10;
export const CONTAINER_PART = 13;
export const TELEPORTS_PART = 14;
/** Where the game's own words begin. */
export const BODY_PARTS = 15;

/** The most steps of its precision that a float has. */
export const MAX_STEPS = 2 ** 50;

/** @param {number} part */
export const perUnitOf = (part) => (part >= CONTAINER_PART ? 1 : part >= 3 && part < VELOCITY_PART ? 2 ** 24 : 2 ** 16);

/** @param {number} part */
export function bodyPartName(part) {
  if (part >= CONTAINER_PART) return part === CONTAINER_PART ? "Container" : "Teleports";
  const [name, first] = part < 3 ? ["Position", 0] : part < VELOCITY_PART ? ["Rotation", 3] : part < SPIN_PART ? ["Velocity", VELOCITY_PART] : ["AngularVelocity", SPIN_PART];
  return `${name}[${part - first}]`;
}

/**
 * Rounds as Go does, with halves away from zero.
 * @param {number} value
 */
export const round = (value) => (value < 0 ? 0 - Math.round(-value) : Math.round(value) + 0);

/** Where an entity is and how it moves, in its container's space or else in the world, where it is absolute. */
export class Body {
  position = doubles(3);
  /** A quaternion, as x, y, z, w. */
  rotation = newPose().slice(3);
  /** Per second. The library moves nothing by the velocities: the step does that. */
  velocity = doubles(3);
  angularVelocity = doubles(3);
  /** A network id, or 0 for the world. Change it with `step.board`. */
  container = 0;
}

/**
 * @param {Body} body
 * @param {Float64Array} state
 */
export function readBody(body, state) {
  for (let i = 0; i < 3; i++) {
    body.position[i] = state[i] / 2 ** 16;
    body.velocity[i] = state[VELOCITY_PART + i] / 2 ** 16;
    body.angularVelocity[i] = state[SPIN_PART + i] / 2 ** 16;
  }
  for (let i = 0; i < 4; i++) body.rotation[i] = state[3 + i] / 2 ** 24;
  body.container = state[CONTAINER_PART];
}

// Working memory.
const steps = new Float64Array(CONTAINER_PART), start = newPose(), hull = newPose();

/**
 * Rounds a body into a state. If a part is not finite or is out of range, it changes nothing and returns that part. Otherwise it returns −1.
 * @param {Body} body
 * @param {Float64Array} state
 */
export function writeBody({ position, rotation: q, velocity, angularVelocity, container }, state) {
  // A rotation that has been rounded once must round to the same words again.
  const size = q[3] * q[3] + (q[0] * q[0] + q[1] * q[1] + q[2] * q[2]), scale = size && Math.abs(size - 1) > 1e-6 ? 1 / Math.sqrt(size) : 1;
  for (let i = 0; i < 3; i++) {
    steps[i] = position[i] * 2 ** 16;
    steps[VELOCITY_PART + i] = velocity[i] * 2 ** 16;
    steps[SPIN_PART + i] = angularVelocity[i] * 2 ** 16;
  }
  for (let i = 0; i < 4; i++) steps[3 + i] = (size === 0 && i === 3 ? 1 : q[i] * scale) * 2 ** 24;
  for (let part = 0; part < CONTAINER_PART; part++) if (!(Math.abs(steps[part]) <= MAX_STEPS)) return part;
  for (let part = 0; part < CONTAINER_PART; part++) state[part] = round(steps[part]);
  state[CONTAINER_PART] = container;
  return -1;
}

/**
 * Says where each entity is in its own container. A place is good until the next is asked for.
 * @typedef {{placeOf: (id: number) => Place | null}} Places
 */

/** A pose in the container with a network id, or with 0 an absolute one. */
export class Place {
  pose = newPose();
  container = 0;

  /** @param {Place} other */
  set({ pose, container }) {
    copy(this.pose, pose);
    this.container = container;
    return this;
  }

  /** @param {Float64Array} state */
  ofState(state) {
    for (let i = 0; i < 7; i++) this.pose[i] = state[i] / perUnitOf(i);
    this.container = state[CONTAINER_PART];
    return this;
  }

  /** @param {Body} body */
  ofBody({ position, rotation, container }) {
    for (let i = 0; i < 7; i++) this.pose[i] = i < 3 ? position[i] : rotation[i - 3];
    this.container = container;
    return this;
  }

  /**
   * Expresses it in another container. If any on the way cannot be placed, it is false and the place means nothing.
   * @param {number} container
   * @param {Places} places
   */
  into(container, places) {
    if (this.container === container) return true;
    if (!outwards(this.pose, this.container, places)) return false;
    this.container = container;
    if (!container) return true;
    const own = places.placeOf(container);
    if (!own) return false;
    copy(hull, own.pose);
    if (!outwards(hull, own.container, places)) return false;
    localise(this.pose, hull, this.pose);
    return true;
  }

  /**
   * Puts it a share of the way through a step, from one state to the next.
   * @param {Float64Array} before
   * @param {Float64Array} after
   * @param {number} share
   * @param {number} stepSeconds
   */
  between(before, after, share, stepSeconds) {
    const { pose } = this;
    copy(start, this.ofState(before).pose);
    this.ofState(after);
    if (before[TELEPORTS_PART] !== after[TELEPORTS_PART]) return;
    if (before[CONTAINER_PART] !== after[CONTAINER_PART]) {
      for (let i = 0; i < 3; i++) pose[i] -= (after[VELOCITY_PART + i] / 2 ** 16) * (1 - share) * stepSeconds;
      return;
    }
    align(pose, start);
    for (let i = 0; i < 7; i++) pose[i] = start[i] + (pose[i] - start[i]) * share;
    normalise(pose);
  }
}

/**
 * Takes a pose out through a container, and all those around it.
 * @param {Pose} pose
 * @param {number} container
 * @param {Places} places
 */
function outwards(pose, container, places) {
  for (let depth = 0; container; depth++) {
    const outer = places.placeOf(container);
    if (!outer || depth === MAX_DEPTH) return false;
    place(pose, outer.pose, pose);
    container = outer.container;
  }
  return true;
}

/**
 * Gives a pose whichever sign of its rotation is nearer to another's.
 * @param {Pose} pose
 * @param {Pose} other
 */
export function align(pose, other) {
  if (pose[3] * other[3] + pose[4] * other[4] + pose[5] * other[5] + pose[6] * other[6] >= 0) return;
  for (let i = 3; i < 7; i++) pose[i] = -pose[i];
}
