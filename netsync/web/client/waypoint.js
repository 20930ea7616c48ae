import { newPose, ZERO } from "./pose.js";

/** @import { Track } from "./track.js" */

// A waypoint's marks. They are the wire's flags, but for the last.
export const REST = 8;
export const VELOCITY = 16;
export const ANGULAR_VELOCITY = 32;
export const NO_POSE = 128;
export const TELEPORT = 512;
export const SCALE = 1024;
export const WORLD_VELOCITY = 2048;
/** A crossing wrote it, not the sender. */
export const CONVERTED = 4096;

/** The most waypoints that wait ahead of the render tick. Past it the oldest goes. */
export const MAX_WAYPOINTS = 1024;
/** The most containers that an entity can be inside. */
export const MAX_DEPTH = 16;
/** The least gap between ticks that is moved across. */
export const MIN_SPAN = 1e-9;

/** A pose at a tick, linked to the entity's others in the order of their ticks. */
export class Waypoint {
  tick = NaN;
  marks = 0;
  /** Absolute in the world, and local in a container. */
  pose = newPose();
  /** @type {Track | null} */
  container = null;
  /** @type {Waypoint | null} */
  prev = null;
  /** @type {Waypoint | null} */
  next = null;
  /** The tick at which the entity sets off for the next. */
  departure = NaN;
  /** It is reached by a jump, as far as it and the one before can tell. */
  breaks = false;
  /** The reported velocity and angular velocity, per second, and the scale. They are ZERO until one is reported. */
  motion = ZERO;
  scale = ZERO;
}
