import { changeSpace } from "./plan.js";
import { doubles, localise, newPose, normalise, ZERO } from "./pose.js";
import { check, checkNumber } from "./settings.js";
import { checkValue, sampleValue, seriesOf } from "./variable.js";
import { MAX_DEPTH, REST, TELEPORT } from "./waypoint.js";

/** @import { Pose } from "./pose.js" */
/** @import { Track } from "./track.js" */
/** @import { Value } from "./variable.js" */

/**
 * How the last frame came by an entity's pose. `held` is out of waypoints and
 * not moving, and `hidden` has no pose.
 * @typedef {"hidden" | "interpolated" | "extrapolated" | "held" | "resting" | "paused"} State
 */

/** @typedef {{readonly position: number[], readonly rotation: number[]}} Placement */

/**
 * A waypoint that an entity holds, placed in the world as it was at its tick.
 * @typedef {Placement & {tick: number, container: Entity | null, rest: boolean, teleport: boolean}} BufferedWaypoint
 */

/**
 * Edits a guessed pose, given the last that is known. Both are in the container's
 * space, or in the world relative to the origin, and are good only for the call.
 * @typedef {(guess: Placement, known: Placement, container: Entity | null) => void} Constraint
 */

/** @returns {Placement} */
export const newPlacement = () => ({ position: doubles(3), rotation: newPose().slice(3) });

/**
 * Reads what the game wrote. A rotation is normalised.
 * @param {Placement} placement
 * @param {Pose} out
 * @param {number[]} origin
 */
export function readPlacement({ position, rotation }, out, origin) {
  for (let i = 0; i < 7; i++) out[i] = i < 3 ? position[i] - origin[i] : rotation[i - 3];
  normalise(out);
}

/**
 * @param {Placement} placement
 * @param {Pose} pose
 * @param {number[]} origin
 */
export function writePlacement({ position, rotation }, pose, origin) {
  rotation[3] = pose[6];
  rotation[2] = pose[5];
  rotation[1] = pose[4];
  rotation[0] = pose[3];
  position[2] = pose[2] + origin[2];
  position[1] = pose[1] + origin[1];
  position[0] = pose[0] + origin[0];
}

/** An entity at the render tick. Each frame writes the same arrays again. */
export class Entity {
  #track;
  /** Set this for an entity that nobody sees. Its pose is not written, and it resumes with no glide. */
  paused = false;
  /** x, y, z, relative to the origin. @readonly */
  position = doubles(3);
  /** A quaternion, as x, y, z, w. @readonly */
  rotation = newPose().slice(3);
  /** @readonly */
  scale = doubles(3).fill(1);
  /**
   * What it rides in, or null in the world.
   * @type {Entity | null}
   */
  container = null;
  /** Its pose in that container. @readonly */
  local = newPlacement();
  /** @type {State} */
  state = "hidden";
  /** It is this client's to move: write `position` and `rotation`, or in a container `local`. */
  owned = false;
  /** The game's kind, from the spawn. */
  kind = "";
  /**
   * The game's payload, from the spawn.
   * @type {Uint8Array | null}
   */
  data = null;

  /**
   * Only the client makes entities.
   * @param {number} id
   * @param {Track} track
   */
  constructor(id, track) {
    /** The network id. @readonly */
    this.id = id;
    this.#track = track;
  }

  /** The heading about the server's up axis, in radians. Setting it sets `rotation`. */
  get yaw() {
    const q = this.rotation, up = this.#upAxis, across = q[(up + 1) % 3], along = q[(up + 2) % 3];
    // The direction of +x about z, or of +z about y.
    return Math.atan2(2 * (q[3] * q[up] + across * along), 1 - 2 * (q[up] * q[up] + along * along));
  }

  set yaw(radians) {
    this.rotation.fill(0);
    this.rotation[this.#upAxis] = Math.sin(radians / 2);
    this.rotation[3] = Math.cos(radians / 2);
  }

  get #upAxis() {
    return this.#track.planner.scene.settings.up === "y" ? 1 : 2;
  }

  /** How many seconds it moves on past its newest waypoint. 0 holds it there, and undefined leaves it to the client. */
  get maxExtrapolation() {
    return this.#track.maxExtrapolation;
  }

  set maxExtrapolation(seconds) {
    if (seconds !== undefined) checkNumber("maxExtrapolation", seconds, 0);
    this.#track.maxExtrapolation = seconds;
    this.#track.stale = true;
  }

  /** Called in each frame in which it is guessed or a correction fades, to keep it out of the game's walls. */
  get constraint() {
    return this.#track.constraint;
  }

  set constraint(constraint) {
    this.#track.constraint = constraint;
    this.#track.stale = true;
  }

  /** How many waypoints lie ahead of the render tick. */
  get buffered() {
    return this.#track.ahead;
  }

  /** Whether a wrong guess is still fading from it, or from a container that it rides in. */
  get correcting() {
    /** @type {Track | null | undefined} */
    let track = this.#track;
    for (let depth = 0; track && depth <= MAX_DEPTH; depth++, track = track.cached ? track.segment.container : track.from?.container) {
      if (track.fading) return true;
    }
    return false;
  }

  /**
   * Returns a variable at the render tick, or undefined before its first value.
   * A vector is good until the next call.
   * @param {string} name
   * @returns {Value | undefined}
   */
  get(name) {
    const series = this.#track.variables?.get(name);
    return series && sampleValue(this.#track.planner.scene, series, name);
  }

  /**
   * Returns the newest value of a variable that has arrived, which may be ahead of the render tick.
   * @param {string} name
   * @returns {Value | undefined}
   */
  newest(name) {
    return this.#track.variables?.get(name)?.keys.at(-1)?.value;
  }

  /**
   * Sets a variable of an owned entity. One that is the server's alone keeps the server's value.
   * @param {string} name
   * @param {Value} value
   */
  set(name, value) {
    const { scene } = this.#own().planner;
    checkValue(scene.settings, name, value);
    if (scene.serverVars.includes(name)) return;
    const series = seriesOf(this.#track, name);
    if (series.ours && JSON.stringify(series.keys[0].value) === JSON.stringify(value)) return;
    series.keys = [{ tick: scene.tick, value: Array.isArray(value) ? [...value] : value, marks: REST }];
    series.ours = series.due = true;
  }

  /** Marks the pose just written to an owned entity as a jump. */
  teleport() {
    this.#own().teleported = true;
  }

  /**
   * Puts an owned entity into a container, or with null into the world, and keeps its world pose.
   * @param {Entity | null} container
   */
  board(container) {
    const { planner: { pose, outer } } = this.#own();
    for (let around = container, depth = 0; around; around = around.container, depth++) {
      check(around !== this && around.state !== "hidden" && depth < MAX_DEPTH, "the container has no pose, or nests wrongly");
    }
    this.container = container;
    this.#track.aboard = container && container.#track;
    if (!container) return;
    readPlacement(this, pose, ZERO);
    readPlacement(container, outer, ZERO);
    localise(pose, outer, pose);
    writePlacement(this.local, pose, ZERO);
  }

  /**
   * Returns copies of the waypoints that it holds, oldest first, to debug with.
   * @returns {BufferedWaypoint[]}
   */
  waypoints() {
    const { planner, head } = this.#track, list = [];
    for (let waypoint = head; waypoint; waypoint = waypoint.next) {
      const { tick, marks, container } = waypoint, placement = newPlacement();
      planner.tick = tick;
      if (!changeSpace(planner, waypoint.pose, container, null)) continue;
      writePlacement(placement, planner.pose, planner.scene.origin);
      list.push({ ...placement, tick, container: container && container.entity, rest: !!(marks & REST), teleport: !!(marks & TELEPORT) });
    }
    return list;
  }

  #own() {
    if (!this.owned) check(false, `entity ${this.id} is not this client's`);
    return this.#track;
  }
}
