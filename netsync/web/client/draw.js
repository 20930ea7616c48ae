// Writes entities' poses for a frame.

import { advance, catchUp, show } from "./advance.js";
import { nest } from "./container.js";
import { readPlacement, writePlacement } from "./entity.js";
import { MAX_LOOKUPS, plan, seek } from "./plan.js";
import { copy, normalise, place, ZERO } from "./pose.js";
import { evaluate } from "./segment.js";
import { forgetShown, pop, push, release } from "./track.js";
import { MAX_DEPTH, SCALE, Waypoint } from "./waypoint.js";

/** @import { Scene } from "./scene.js" */
/** @import { Track } from "./track.js" */

// Working memory.
const noted = new Waypoint();

/**
 * Takes the pose that the game wrote to its own entity as the waypoint for the
 * render tick. Passengers then ride it and cross to it like any other.
 * @param {Track} track
 */
export function note(track) {
  const { entity, planner: { scene } } = track, { pose } = noted;
  if (!track.aboard?.head) track.aboard = entity.container = null;
  readPlacement(track.aboard ? entity.local : entity, pose, track.aboard ? ZERO : scene.origin);
  let size = 0;
  for (let i = 0; i < 7; i++) size += Math.abs(pose[i]);
  if (!(size <= 1e18)) return;
  for (; track.ahead; track.ahead--) release(track, /** @type {Waypoint} */ (track.newest));
  if (track.from) track.from.tick = Math.min(track.from.tick, scene.tick);
  noted.tick = scene.tick;
  noted.container = track.aboard;
  push(track, noted);
  noted.container = null;
  forgetShown(track);
}

/**
 * Places every container before anything is drawn, so that each passenger lands
 * under this frame's pose.
 * @param {Scene} scene
 */
export function placeContainers(scene) {
  const { containers } = scene;
  for (let i = 0; i < containers.length; i++) if (containers[i].head) catchUp(containers[i]);
  for (let i = 0; i < containers.length; i++) {
    const track = containers[i], { segment } = track;
    if (!track.head) continue;
    // A container that settled its crossing has changed its past, on which this segment may have been planned.
    scene.lookupsLeft = MAX_LOOKUPS;
    if (track.rides && segment.until === scene.tick) plan(track.planner, track, seek(track, segment), segment);
    show(track);
    normalise(track.local);
  }
  for (let i = 0; i < containers.length; i++) if (containers[i].head) nest(containers[i]);
}

/**
 * Writes an entity. It reports one that has just turned out to be nested too
 * deep, or in a cycle.
 * @param {Scene} scene
 * @param {Track} track
 */
export function draw(scene, track) {
  const { entity, segment, local } = track;
  if (!track.plain || track.stale || entity.paused || scene.tick >= segment.until) return drawAnew(scene, track);
  if (!track.asleep) {
    segment.tick = scene.tick;
    evaluate(segment, local);
    writePlacement(entity, local, scene.origin);
  }
  return false;
}

/**
 * @param {Scene} scene
 * @param {Track} track
 */
function drawAnew(scene, track) {
  const { entity, segment } = track;
  track.plain = false;
  if (!track.head) return false;
  if (entity.paused && !entity.owned) {
    entity.state = "paused";
    if (track.carries) return false;
    segment.tick = scene.tick;
    pop(track);
    forgetShown(track);
    return false;
  }
  if (!track.carries) advance(track);
  const outer = segment.container;
  if (outer) {
    if (!outer.started || outer.depth < 0 || outer.depth >= MAX_DEPTH) {
      const faulty = outer.depth >= MAX_DEPTH, fresh = faulty && !track.faulty;
      if (!entity.owned) entity.state = "hidden";
      if (!track.carries) forgetShown(track);
      track.faulty = faulty;
      return fresh;
    }
    place(track.world, outer.world, track.local);
    if (!entity.owned) writePlacement(entity.local, track.local, ZERO);
  }
  if (outer || !entity.owned) writePlacement(entity, outer ? track.world : track.local, scene.origin);
  if (track.scale && !entity.owned) drawScale(track, track.scale);
  entity.container = outer && outer.entity;
  entity.state = segment.state;
  track.faulty = false;
  track.plain = !outer && !entity.owned && !track.carries && !track.fading && !(track.scale && segment.leads) &&
    !(track.constraint && segment.starved);
  track.asleep = segment.state === "resting";
  return false;
}

/**
 * @param {Track} track
 * @param {number[]} oldest the scale from before its waypoints
 */
function drawScale({ from, segment, entity: { scale } }, oldest) {
  const next = from?.next;
  let reported = from;
  while (reported && !(reported.marks & SCALE)) reported = reported.prev;
  copy(scale, reported ? reported.scale : oldest);
  if (!segment.leads || !next || !(next.marks & SCALE)) return;
  const t = (segment.tick - segment.start) / (next.tick - segment.start);
  for (let i = 0; i < 3; i++) scale[i] += (next.scale[i] - scale[i]) * t;
}
