// Brings a track up to the render tick: pops, settles crossings, and fades out
// the guesses that newer waypoints have proved wrong.

import { constrain } from "./constraint.js";
import { changeSpace, convert, jumps, MAX_LOOKUPS, plan, reported, seek } from "./plan.js";
import { copy, IDENTITY, localise, multiply, newPose, normalise, place, rotate } from "./pose.js";
import { evaluate } from "./segment.js";
import { pop, push } from "./track.js";
import { CONVERTED, MAX_DEPTH, SCALE, TELEPORT, Waypoint, WORLD_VELOCITY } from "./waypoint.js";

/** @import { Pose } from "./pose.js" */
/** @import { Track } from "./track.js" */

/** e⁻⁷. A correction ends there, and its weight is stretched to reach exactly zero as it does. */
const FADED_OUT = 0.000911882;

// Working memory.
const scratch = newPose(), restarted = new Waypoint();

/**
 * Sets `track.local` to the pose at the render tick. The track must have waypoints.
 * @param {Track} track
 */
export function advance(track) {
  catchUp(track);
  show(track);
}

/** @param {Track} track */
export function catchUp(track) {
  if (track.stale || track.planner.scene.tick >= track.segment.until) replan(track);
}

/**
 * The rest of {@link advance}, for a track that has caught up.
 * @param {Track} track
 */
export function show(track) {
  const { segment, local, planner: { scene } } = track;
  segment.tick = scene.tick;
  evaluate(segment, local);
  if (track.fading) fade(track);
  if (track.constraint && (track.fading || (segment.starved && segment.guess))) constrain(track, track.constraint);
}

/**
 * Adds what is left of the correction.
 * @param {Track} track
 */
function fade(track) {
  const { local, correction, planner: { scene } } = track;
  track.fading *= track.quick ? scene.fade ** 1.5 : scene.fade;
  const weight = (track.fading - FADED_OUT) / (1 - FADED_OUT);
  if (weight <= 0) {
    track.fading = 0;
    return;
  }
  for (let i = 0; i < 7; i++) scratch[i] = correction[i] * weight;
  for (let i = 0; i < 3; i++) local[i] += scratch[i];
  scratch[6] += 1 - weight;
  normalise(scratch);
  multiply(local, scratch, local);
}

/** @param {Track} track */
function replan(track) {
  const { segment, planner } = track, { scene } = planner;
  const { started, cached, from } = track, left = cached || !from ? segment.container : from.container;
  let space = left, planned = false, snapped = false;
  if (cached && (segment.guess ? track.stale || track.rides : track.stale && track.rides)) {
    segment.tick = scene.last;
    snapped = pop(track);
    if (!snapped && !resumeCrossing(track) && segment.guess) {
      track.quick = segment.abrupt && scene.settings.learnsCorrection;
      planPopped(track);
      correct(track, space);
      planned = scene.tick < segment.until;
      space = segment.container;
    }
  }
  if (!planned) {
    segment.tick = scene.tick;
    snapped = pop(track) || snapped;
    planPopped(track);
  }
  track.stale = false;
  track.cached = true;
  if (track.fading && space !== segment.container) carryCorrection(track, space);
  if (left !== segment.container && started && !snapped && !track.carries) bridge(track, left);
}

/**
 * Keeps a passenger from jumping as it leaves one container for another, while
 * either is drawn off its true pose by a correction.
 * @param {Track} track
 * @param {Track | null} left
 */
function bridge(track, left) {
  const { segment, local, planner } = track, { scene, pose } = planner, next = segment.container;
  if (!scene.fade || !(left?.entity.correcting || next?.entity.correcting)) return;
  if ([left, next].some((outer) => outer && !(outer.started && outer.depth >= 0 && outer.depth < MAX_DEPTH))) return;
  segment.tick = planner.tick = scene.tick;
  evaluate(segment, local);
  if (track.fading) fade(track);
  changeSpace(planner, local, next, left);
  place(local, left ? left.world : IDENTITY, pose);
  localise(local, next ? next.world : IDENTITY, local);
  track.quick = false;
  correct(track, next);
  track.fading /= scene.fade; // this frame is yet to fade it
}

/**
 * Keeps the offset the same in the world as the entity passes to another container.
 * @param {Track} track
 * @param {Track | null} space the container that it was in
 */
function carryCorrection(track, space) {
  const { segment, correction, planner } = track, { scene } = planner;
  planner.tick = scene.tick;
  if (!changeSpace(planner, IDENTITY, space, segment.container)) track.fading = 0;
  rotate(correction, planner.pose, correction);
  multiply(correction, planner.pose, correction);
  multiply(correction, correction, planner.pose, 1, -1);
}

/**
 * Plans a track that has been popped. The converted start of a crossing becomes
 * a waypoint as soon as it is certain or a container is about to go, so that it
 * outlasts the containers' history. For the same reason a world velocity becomes a
 * local one, once half of that history has passed.
 * @param {Track} track
 */
function planPopped(track) {
  const { segment, planner } = track, b = track.rides && crossingAhead(track);
  if (b && planner.tick <= segment.tick && (planner.scene.firstEnd <= segment.tick || !(planner.starved || waitsItsTurn(track)))) {
    if (jumps(planner, b)) {
      b.marks |= TELEPORT;
      b.breaks = true;
    } else {
      restart(track, planner.pose, b.container, CONVERTED);
    }
  }
  planner.scene.lookupsLeft = MAX_LOOKUPS;
  const a = /** @type {Waypoint} */ (track.from), { tickRate } = planner.scene.settings;
  if (a.marks & WORLD_VELOCITY && a.container && segment.tick >= a.tick + tickRate / 2) {
    reported(planner, a, a.motion);
    for (let i = 0; i < 3; i++) a.motion[i] *= tickRate;
    a.marks -= WORLD_VELOCITY;
  }
  plan(planner, track, seek(track, segment), segment);
}

/**
 * Containers settle in the order of their starts, and a frame after anything else. Settling changes the
 * way into the container's own waypoint, and a passenger that set off on that way needs it as it was.
 * @param {Track} track
 */
function waitsItsTurn({ carries, planner: { scene, tick } }) {
  if (!carries || tick === scene.dueStart) return false;
  scene.nextStart = Math.min(scene.nextStart, tick);
  return true;
}

/**
 * If the current segment is a crossing, converts its start and returns its end.
 * @param {Track} track
 */
function crossingAhead({ from: a, planner }) {
  const b = a?.next;
  planner.scene.firstEnd = Infinity;
  planner.scene.lookupsLeft = MAX_LOOKUPS;
  return b && a.container !== b.container && !b.breaks && convert(planner, a, b) ? b : null;
}

/**
 * Makes a crossing start from where the entity was last drawn, if a container's
 * history does not reach back to its real start.
 * @param {Track} track
 */
function resumeCrossing(track) {
  const { planner } = track, { departure } = /** @type {Waypoint} */ (track.from);
  const b = crossingAhead(track);
  if (!b || departure >= planner.scene.last || planner.tick === departure) return false;
  if (b.container === track.segment.container && planner.tick <= planner.scene.last) return false; // it is on its way already
  planner.tick = planner.scene.last;
  restart(track, track.local, track.segment.container, CONVERTED);
  track.fading = 0;
  return true;
}

/**
 * Begins the current segment again from a pose, at `planner.tick`.
 * @param {Track} track
 * @param {Pose} pose
 * @param {Track | null} container
 * @param {number} marks
 */
export function restart(track, pose, container, marks) {
  const a = /** @type {Waypoint} */ (track.from), { tick } = track.planner;
  const { fading, cached } = track;
  restarted.tick = Math.max(tick, a.tick);
  restarted.marks = tick > a.tick ? marks : marks | (a.marks & (SCALE | TELEPORT));
  restarted.container = container;
  copy(restarted.pose, pose);
  restarted.scale = a.scale;
  push(track, restarted, false);
  restarted.container = null;
  // A teleport that it kept has happened already.
  track.fading = fading;
  track.cached = cached;
  if (tick > a.tick) pop(track);
}

/**
 * Starts to fade from what was last drawn to the segment, which is the truth at
 * the same render tick.
 * @param {Track} track
 * @param {Track | null} space the container that it was drawn in
 */
function correct(track, space) {
  if (track.correction === IDENTITY) track.correction = newPose();
  const { segment, correction, planner } = track, { scene } = planner, crossed = space !== segment.container;
  track.fading = 0;
  planner.tick = scene.last;
  if (!scene.settings.correction || (crossed && !changeSpace(planner, track.local, space, segment.container))) return;
  const shown = crossed ? planner.pose : track.local;
  let offset = 0, size = 0, turn = 0;
  evaluate(segment, scratch);
  multiply(correction, shown, scratch, 1, -1);
  for (let i = 0; i < 3; i++) {
    correction[i] = shown[i] - scratch[i];
    offset += correction[i] * correction[i];
    size += scratch[i] * scratch[i];
    turn += correction[i + 3] * correction[i + 3];
  }
  if (correction[6] < 0) for (let i = 3; i < 7; i++) correction[i] *= -1;
  // Less than this is rounding: the guess was right.
  if (offset > 1e-18 + 1e-28 * size || turn > 1e-12) track.fading = 1;
}
