import { doubles } from "./pose.js";
import { settingsOf } from "./settings.js";

/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

/** What all the entities of one client share. */
export class Scene {
  settings = settingsOf();
  /**
   * The variables that owners may not set.
   * @type {string[]}
   */
  serverVars = [];
  /** The render tick of this frame, and that of the one before. */
  tick = -Infinity;
  last = -Infinity;
  /** What a correction is multiplied by between the two. */
  fade = NaN;
  /** The sum of all shifts. */
  origin = doubles(3);
  /**
   * The entities that a waypoint has named as its container.
   * @type {Track[]}
   */
  containers = [];
  /**
   * Consumed waypoints, to use again.
   * @type {Waypoint | null}
   */
  spare = null;
  /** How many more container poses the plan under way may look up. */
  lookupsLeft = 0;
  /** The first despawn of the containers that a crossing has looked up. */
  firstEnd = NaN;
  /** The first start of a container's crossing that waited to settle in the last frame, and in this one. */
  dueStart = Infinity;
  nextStart = Infinity;
}
