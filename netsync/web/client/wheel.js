// Two rotations cannot tell how many turns lie between them. A reported angular
// velocity can, so a wheel need not take the short way.

import { doubles, multiply, newPose } from "./pose.js";
import { aim, coast, evaluate, Segment, stand } from "./segment.js";
import { ANGULAR_VELOCITY, REST, Waypoint } from "./waypoint.js";

/** @import { Settings } from "./settings.js" */

// Working memory.
const motion = doubles(7), turn = newPose(), steering = new Segment(), steered = new Waypoint();

/** @param {Waypoint} waypoint */
const reportsSpin = ({ marks }) => (marks & (ANGULAR_VELOCITY | REST)) === ANGULAR_VELOCITY;

/**
 * Makes a segment turn as its ends report, if that is not the short way. The entity
 * then spins evenly about the reported axis, while whatever else separates the two
 * rotations, such as steering, takes the short way. That has no closed form, so the
 * segment holds for one frame.
 * @param {Settings} settings
 * @param {Waypoint} a
 * @param {Waypoint} b
 * @param {Segment} segment
 */
export function wind({ tickRate }, a, b, segment) {
  const span = b.tick - segment.start;
  let size = 0, along = 0;
  multiply(turn, b.pose, a.pose, 1, -1);
  for (let i = 3; i < 6; i++) {
    motion[i] = (((reportsSpin(a) ? a.motion[i] : 0) + (reportsSpin(b) ? b.motion[i] : 0)) * span) / (2 * tickRate);
    size += motion[i] * motion[i];
    along += motion[i] * turn[i];
  }
  const expected = Math.sqrt(size), twist = 2 * Math.atan2(along / expected, turn[6]);
  const angle = twist + 2 * Math.PI * Math.round((expected - twist) / (2 * Math.PI));
  if (expected <= Math.PI / 2 || Math.abs(angle) <= Math.PI) return;

  for (let i = 0; i < 3; i++) {
    turn[i + 3] = (motion[i + 3] / expected) * Math.sin(twist / 2);
    motion[i + 3] *= angle / expected / span;
    motion[i] = segment.rate[i];
    steered.pose[i] = a.pose[i];
  }
  turn[6] = Math.cos(twist / 2);
  multiply(steered.pose, turn, b.pose, -1);
  steered.tick = b.tick;
  steering.start = segment.start;
  steering.tick = segment.until = segment.tick;
  stand(steering, a.pose);
  aim(steering, steered);
  evaluate(steering, segment.pose);
  segment.rate[6] = 0;
  coast(segment, motion);
}
