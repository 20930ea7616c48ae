import { newPlacement, readPlacement, writePlacement } from "./entity.js";
import { copy, newPose, ZERO } from "./pose.js";
import { evaluate } from "./segment.js";
import { isBounded } from "./settings.js";

/** @import { Constraint } from "./entity.js" */
/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

// Working memory.
const guess = newPlacement(), known = newPlacement(), pose = newPose();

/**
 * Lets the game edit the guess in `track.local`. An edit that is not finite is left out.
 * @param {Track} track
 * @param {Constraint} constraint
 */
export function constrain(track, constraint) {
  const { segment, local } = track, { container } = segment, origin = container ? ZERO : track.planner.scene.origin;
  evaluate(segment, pose);
  writePlacement(known, segment.starved ? /** @type {Waypoint} */ (track.newest).pose : pose, origin);
  writePlacement(guess, local, origin);
  constraint(guess, known, container && container.entity);
  readPlacement(guess, pose, origin);
  if (pose.every(isBounded)) copy(local, pose);
}
