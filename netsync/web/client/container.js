// What only containers need: their place in the world, their history, and what
// becomes of their passengers when they go.

import { restart } from "./advance.js";
import { changeSpace } from "./plan.js";
import { copy, place } from "./pose.js";
import { release } from "./track.js";
import { CONVERTED, MAX_DEPTH, REST } from "./waypoint.js";

/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

/**
 * Takes a track's local pose out through the containers around it. It reads
 * only their local poses, so the order does not matter, and a cycle is just
 * too deep. The depth is −1 if a container has no pose yet.
 * @param {Track} track
 */
export function nest(track) {
  let depth = 0;
  track.depth = -1;
  copy(track.world, track.local);
  for (let outer = track.segment.container; outer && depth <= MAX_DEPTH; outer = outer.segment.container, depth++) {
    if (!outer.started) return;
    place(track.world, outer.local, track.world);
  }
  track.depth = depth;
}

/**
 * Releases the waypoints that no crossing can need: those over a second old.
 * @param {Track} track
 */
export function trimHistory(track) {
  const { tick, settings } = track.planner.scene, { from } = track;
  // The segment at the horizon starts this many waypoints in.
  const lead = settings.curve === "smooth" ? 2 : 1;
  while (track.head && track.head !== from) {
    let horizon = track.head, count = 0;
    for (; count <= lead && horizon !== from; count++) horizon = /** @type {Waypoint} */ (horizon.next);
    if (count <= lead || tick < horizon.tick + settings.tickRate) return;
    release(track, track.head);
  }
}

/**
 * Leaves a passenger whose container has gone at rest in the world, where it
 * is at the scene's tick, and drops its later waypoints in that container.
 * It must have been planned anew for that tick, and must be again afterwards.
 * @param {Track} track
 */
export function detach(track) {
  const { segment, planner } = track, from = /** @type {Waypoint} */ (track.from);
  for (let waypoint = from; waypoint.next;) {
    if (waypoint.next.container?.departed) {
      release(track, waypoint.next);
      track.ahead--;
    } else {
      waypoint = waypoint.next;
    }
  }
  planner.tick = planner.scene.tick;
  if (from.container?.departed && changeSpace(planner, track.local, segment.container, null)) restart(track, planner.pose, null, REST | CONVERTED);
}
