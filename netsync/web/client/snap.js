// Tells a jump from a step that is long only because the entity is fast, or
// because updates are missing.

import { ZERO } from "./pose.js";
import { CONVERTED, MIN_SPAN, REST, TELEPORT, VELOCITY, WORLD_VELOCITY } from "./waypoint.js";

/** @import { Rules } from "./settings.js" */
/** @import { Waypoint } from "./waypoint.js" */

/**
 * @param {number[]} a
 * @param {number[]} b
 */
export const distance = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);

/** @param {Waypoint} waypoint */
const reportedSpeed = ({ marks, motion }) => ((marks & (VELOCITY | WORLD_VELOCITY | REST)) === VELOCITY ? distance(motion, ZERO) : 0);

/**
 * Says whether b is reached by a jump, as far as it and the waypoint before can tell.
 * @param {Rules} settings
 * @param {Waypoint} a
 * @param {Waypoint} b
 */
export function breaks({ snapDistance, tickRate }, a, b) {
  return !!(b.marks & TELEPORT) || b.tick - a.tick < MIN_SPAN || (snapDistance > 0 && a.container === b.container &&
    distance(a.pose, b.pose) > snapDistance + (Math.max(reportedSpeed(a), reportedSpeed(b)) * (b.tick - a.departure)) / tickRate);
}

/**
 * Says whether b, which breaks, is reached by a jump even at the speed at which the entity came to a.
 * @param {Rules} settings
 * @param {Waypoint} a
 * @param {Waypoint} b
 */
export function snaps({ snapDistance, tickRate, sourceRate }, a, b) {
  const { prev } = a, interval = tickRate / sourceRate;
  if (b.marks & TELEPORT || prev?.container !== a.container || prev.marks & CONVERTED || a.marks & (TELEPORT | REST | CONVERTED)) return true;
  const speed = distance(prev.pose, a.pose) / (a.tick - prev.departure), missing = b.tick - a.tick - interval;
  // A speed that was itself a jump explains nothing.
  return missing <= 0 || speed * interval > snapDistance || distance(a.pose, b.pose) > snapDistance + speed * missing;
}
