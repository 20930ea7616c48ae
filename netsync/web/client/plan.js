// The definition of motion: which segment an entity is on at a tick. Nothing
// here changes a track. A crossing needs its containers' poses, and those may
// be crossing too, so planning is recursive, and limited to MAX_LOOKUPS.

import { curve, endVelocity } from "./curve.js";
import { judge } from "./habit.js";
import { copy, doubles, IDENTITY, localise, multiply, newPose, normalise, place, rotate, ZERO } from "./pose.js";
import { aim, coast, evaluate, hold, motionOf, Segment, stand } from "./segment.js";
import { WHOLE_REACH } from "./settings.js";
import { distance, snaps } from "./snap.js";
import { ANGULAR_VELOCITY, CONVERTED, MAX_DEPTH, MIN_SPAN, REST, SCALE, VELOCITY, WORLD_VELOCITY } from "./waypoint.js";
import { wind } from "./wheel.js";

/** @import { Pose } from "./pose.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

/** How many container poses one plan may look up: enough for every container of the deepest nesting to be in a crossing of its own. */
export const MAX_LOOKUPS = 2 * MAX_DEPTH * MAX_DEPTH;

/** The seconds for which an entity that moves abruptly is guessed by default. */
const ABRUPT_REACH = 0.055;

/** The working memory of one level of planning. */
export class Planner {
  /** @type {Planner | undefined} */
  #inner;
  /** The tick at which containers are looked up. */
  tick = NaN;
  /** The first tick for which all those looked up hold a pose. */
  since = NaN;
  /** One of them had run out of waypoints. */
  starved = false;
  segment = new Segment();
  /** The result of a change of space. */
  pose = newPose();
  outer = newPose();
  step = newPose();
  motion = doubles(7);
  leave = doubles(7);
  arrive = doubles(7);

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
  }

  /** The next level down. */
  get inner() {
    return (this.#inner ??= new Planner(this.scene));
  }
}

/**
 * Returns the waypoint that starts a track's segment at `segment.tick`, or the
 * oldest. The track must have one.
 * @param {Track} track
 * @param {Segment} segment
 */
export function seek(track, { tick }) {
  let a = /** @type {Waypoint} */ (track.from);
  while (a.prev && a.tick > tick) a = a.prev;
  while (a.next && a.next.tick <= tick) a = a.next;
  return a;
}

/**
 * Plans a segment for its tick.
 * @param {Planner} planner
 * @param {Track} track
 * @param {Waypoint} a what {@link seek} returns for it
 * @param {Segment} segment
 */
export function plan(planner, track, a, segment) {
  const { scene } = planner, { tick } = segment, b = a.next, rests = a.marks & REST, { lookupsLeft } = scene;
  hold(segment, a, rests ? "resting" : tick < a.tick ? "held" : "interpolated");
  if (tick < a.tick) {
    segment.until = a.tick;
  } else if (!b) {
    runOut(planner, track, a, segment);
  } else if ((b.breaks && snaps(scene.settings, a, b)) || (rests && staysAtRest(a, b))) {
    segment.until = b.tick;
  } else if (tick < a.departure) {
    segment.until = a.departure;
  } else if (a.container === b.container) {
    segment.start = a.departure;
    travel(planner, a, b, segment);
    if ((a.marks | b.marks) & ANGULAR_VELOCITY && !(a.marks & CONVERTED)) wind(scene.settings, a, b, segment);
  } else if (convert(planner, a, b) && planner.tick <= tick && !jumps(planner, b)) {
    segment.start = planner.tick;
    segment.container = b.container;
    stand(segment, planner.pose);
    travel(planner, a, b, segment);
  }
  // What rests on containers holds for one frame, as their waypoints may change.
  if (scene.lookupsLeft !== lookupsLeft) segment.until = tick;
}

/**
 * @param {Waypoint} a
 * @param {Waypoint} b
 */
function staysAtRest(a, b) {
  for (let i = 0; i < 7; i++) if (a.pose[i] !== b.pose[i]) return false;
  return (b.marks & (REST | SCALE)) === REST && a.container === b.container;
}

/**
 * @param {Planner} planner
 * @param {Waypoint} a
 * @param {Waypoint} b
 * @param {Segment} segment
 */
function travel(planner, a, b, segment) {
  aim(segment, b);
  if (planner.scene.settings.curve !== "smooth") return;
  const start = a.container === b.container ? a : null;
  const leave = start && (a.marks & (VELOCITY | REST)) === VELOCITY ? reported(planner, a, planner.leave) : null;
  curve(segment, start, leave, b.marks & VELOCITY ? reported(planner, b, planner.arrive) : null);
}

/**
 * Plans what follows the newest waypoint.
 * @param {Planner} planner
 * @param {Track} track
 * @param {Waypoint} a
 * @param {Segment} segment
 */
function runOut(planner, track, a, segment) {
  const { settings } = planner.scene, { motion } = planner, { tick } = segment;
  const estimate = settings.extrapolate === "estimated";
  if (!(a.marks & REST) && tick === a.tick) {
    segment.until = tick;
    return;
  }
  segment.guess = estimate;
  if (a.marks & REST) return;
  segment.state = "held";
  segment.starved = true;
  if (settings.extrapolate === "off") return;
  velocities(planner, a, estimate);
  judge(track, motion);
  const abruptness = settings.learnsReach ? track.habit.abruptness : 0;
  segment.abrupt = abruptness === 1;
  if (!(motion[0] || motion[1] || motion[2] || motion[3] || motion[4] || motion[5])) return;
  // With its despawn known, the newest pose is its last. The + keeps the learned reach from being boxed.
  const limit = track.end < Infinity ? 0 : track.maxExtrapolation;
  const end = a.tick + (limit === undefined ? settings.maxExtrapolation + (ABRUPT_REACH - WHOLE_REACH) * abruptness : +limit) * settings.tickRate;
  segment.guess = true;
  coast(segment, motion);
  if (tick < end) {
    segment.state = "extrapolated";
    segment.until = end;
  } else {
    segment.tick = end;
    evaluate(segment, planner.step);
    stand(segment, planner.step);
    segment.tick = tick;
  }
}

/**
 * Sets `planner.motion` to how an entity moves on from a waypoint, per tick, in
 * its container's space. What was not reported is estimated, or zero.
 * @param {Planner} planner
 * @param {Waypoint} b
 * @param {boolean} estimate
 */
function velocities(planner, b, estimate) {
  const { motion, segment, scene: { settings } } = planner, a = b.prev, crosses = a?.container !== b.container;
  const both = VELOCITY | ANGULAR_VELOCITY;
  copy(motion, ZERO);
  if (estimate && (b.marks & both) !== both && a && !b.breaks && (!crosses || (convert(planner, a, b) && !jumps(planner, b)))) {
    segment.start = crosses ? planner.tick : a.departure;
    segment.tick = b.tick;
    stand(segment, crosses ? planner.pose : a.pose);
    aim(segment, b);
    motionOf(segment, motion);
    if (settings.curve === "smooth") endVelocity(motion, b);
  }
  if (b.marks & VELOCITY) reported(planner, b, motion);
  if (b.marks & ANGULAR_VELOCITY) for (let i = 3; i < 6; i++) motion[i] = b.motion[i] / settings.tickRate;
}

/**
 * Writes a waypoint's own velocity, per tick, in its container's space. From
 * one in the world's, it takes the speed at which the containers carry that
 * spot along. That is zero if they cannot be placed.
 * @param {Planner} planner
 * @param {Waypoint} waypoint
 * @param {number[]} out
 */
export function reported(planner, waypoint, out) {
  // Going outwards, spot is the passenger's position and the turn from its
  // space, and carried is its speed, in the next container's space.
  const { scene, segment, step, pose: spot, outer: carried } = planner;
  for (let i = 0; i < 3; i++) out[i] = waypoint.motion[i] / scene.settings.tickRate;
  if (!(waypoint.marks & WORLD_VELOCITY)) return out;
  copy(spot, IDENTITY);
  for (let i = 0; i < 3; i++) spot[i] = waypoint.pose[i];
  copy(carried, ZERO);
  segment.tick = waypoint.tick;
  for (let track = waypoint.container, depth = 0; track; track = segment.container, depth++) {
    scene.lookupsLeft--;
    if (scene.lookupsLeft < 0 || !track.from || depth === MAX_DEPTH) return out.fill(0, 0, 3);
    const { inner } = planner, { motion } = inner, a = seek(track, segment);
    plan(inner, track, a, segment);
    evaluate(segment, step);
    // On a waypoint and past the newest, a container moves as it arrived.
    const arrived = segment.tick <= a.tick && !(a.marks & CONVERTED) && (a.prev || a.marks & VELOCITY);
    if (segment.state !== "resting" && (!a.next || arrived) && segment.container === a.container) velocities(inner, a, true);
    else motionOf(segment, motion);
    rotate(spot, step, spot);
    multiply(spot, step, spot);
    rotate(carried, step, carried);
    for (let i = 0; i < 3; i++) {
      const j = (i + 1) % 3, k = (i + 2) % 3;
      carried[i] += motion[i] + motion[j + 3] * spot[k] - motion[k + 3] * spot[j];
    }
    for (let i = 0; i < 3; i++) spot[i] += step[i];
  }
  for (let i = 0; i < 3; i++) out[i] -= carried[i];
  rotate(out, spot, out, -1);
  return out;
}

/**
 * Takes a pose out through a container, and all those around it, as they are at
 * `planner.tick`. It fails if one has no waypoints or they are nested too deep.
 * @param {Planner} planner
 * @param {Track | null} track
 * @param {Pose} pose
 */
function locate(planner, track, pose) {
  const { segment, step, tick } = planner;
  segment.tick = tick;
  for (let depth = 0; track; track = segment.container, depth++) {
    planner.scene.lookupsLeft--;
    if (planner.scene.lookupsLeft < 0 || depth === MAX_DEPTH) return false;
    planner.scene.firstEnd = Math.min(planner.scene.firstEnd, track.end);
    if (!track.head) return false;
    const a = seek(track, segment);
    // Until it sets off there is no need to know where to, which lets two
    // containers change places at one tick.
    if (a.tick === tick || (a.next && tick <= a.departure)) hold(segment, a, "held");
    else plan(planner.inner, track, a, segment);
    planner.since = Math.max(planner.since, track.head.tick);
    planner.starved ||= segment.starved;
    evaluate(segment, step);
    normalise(step);
    place(pose, step, pose);
  }
  return true;
}

/**
 * Sets `planner.pose` to a pose as another container has it at `planner.tick`.
 * @param {Planner} planner
 * @param {Pose} pose
 * @param {Track | null} from
 * @param {Track | null} to
 * @returns {boolean} Whether both have a pose then.
 */
export function changeSpace(planner, pose, from, to) {
  planner.scene.lookupsLeft = MAX_LOOKUPS;
  return lookUpSpaces(planner, pose, from, to);
}

/** @type {typeof changeSpace} It makes do with the lookups that are left. */
function lookUpSpaces(planner, pose, from, to) {
  copy(planner.pose, pose);
  copy(planner.outer, IDENTITY);
  planner.since = -Infinity;
  planner.starved = false;
  const hasOld = locate(planner, from, planner.pose), hasNext = locate(planner, to, planner.outer);
  localise(planner.pose, planner.outer, planner.pose);
  return hasOld && hasNext;
}

/**
 * Expresses a waypoint in the next one's space, as the entity sets off. If the
 * containers' poses do not reach back that far, `planner.tick` ends up as the
 * first tick that they do. It fails if that is too late.
 * @param {Planner} planner
 * @param {Waypoint} a
 * @param {Waypoint} b
 */
export function convert(planner, a, b) {
  planner.tick = a.departure;
  do {
    // A container that has no pose at the start, since its own has gone, may have one later.
    const found = lookUpSpaces(planner, a.pose, a.container, b.container);
    if (planner.since <= planner.tick) return found;
    planner.tick = planner.since;
  } while (b.tick - planner.tick >= MIN_SPAN);
  return false;
}

/**
 * Says whether the step from `planner.pose` to a waypoint is past the snap distance.
 * @param {Planner} planner
 * @param {Waypoint} b
 */
export function jumps(planner, b) {
  const limit = planner.scene.settings.snapDistance;
  return limit > 0 && distance(planner.pose, b.pose) > limit;
}
