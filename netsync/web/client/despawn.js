// One long frame can pass the despawns of many containers, each at its own tick.
// The passengers of each must stay where they were at that tick, which no frame
// draws. So only that container's passengers are moved on to the tick.

import { advance } from "./advance.js";
import { detach } from "./container.js";
import { note } from "./draw.js";
import { writePlacement } from "./entity.js";
import { changeSpace, seek } from "./plan.js";
import { IDENTITY } from "./pose.js";
import { forgetShown } from "./track.js";

/** @import { Scene } from "./scene.js" */
/** @import { Track } from "./track.js" */

/** @typedef {Map<Track | null, Set<Track>>} PassengerIndex */

/**
 * Leaves the passengers of each container where they were at its despawn.
 * @param {Scene} scene
 * @param {Track[]} containers in the order of their ends
 * @param {Track[]} tracks all that there are
 */
export function detachAtDespawns(scene, containers, tracks) {
  const { tick, last, fade } = scene;
  /** @type {PassengerIndex} */
  const index = new Map();
  /** @type {(container: Track | null, track: Track) => void} */
  const list = (container, track) => {
    if (container) index.set(container, (index.get(container) ?? new Set()).add(track));
  };
  for (const track of tracks) {
    // The game may have boarded its own entity since that was last noted.
    if (track.entity.owned) list(track.aboard, track);
    for (let waypoint = track.from; waypoint; waypoint = waypoint.next) list(waypoint.container, track);
  }
  scene.fade = 0;
  for (const container of containers) {
    const { planner } = container;
    scene.last = scene.tick = Math.max(container.end, last);
    if (container.entity.owned) note(container);
    planner.tick = scene.tick;
    if (!changeSpace(planner, IDENTITY, container, null)) continue;
    writePlacement(container.entity, planner.pose, scene.origin);
    advancePassengers(index, container, new Set());
    container.departed = true;
    for (const track of index.get(container) ?? []) {
      advance(track);
      detach(track);
      forgetShown(track);
      if (!track.entity.owned || track.aboard !== container) continue;
      // From now on the game's world pose counts, which detach has left in the planner.
      track.aboard = track.entity.container = null;
      writePlacement(track.entity, planner.pose, scene.origin);
    }
    container.departed = false;
  }
  Object.assign(scene, { tick, last, fade });
}

/**
 * Brings a container's passengers up to the scene's tick, and theirs in turn.
 * That settles their crossings, which need the containers' paths as they are
 * before anything is detached.
 * @param {PassengerIndex} index
 * @param {Track} container
 * @param {Set<Track>} visited
 */
function advancePassengers(index, container, visited) {
  visited.add(container);
  for (const track of index.get(container) ?? []) {
    if (track.entity.owned) note(track);
    track.segment.tick = track.planner.scene.tick;
    // Its own passengers come first, since settling changes the way that they set off on.
    const from = track.carries && track.from && seek(track, track.segment);
    if (from && (from.container === container || from.next?.container === container) && !visited.has(track)) {
      advancePassengers(index, track, visited);
    }
    forgetShown(track);
    advance(track);
    // No frame draws this tick, so the next must not go on from it.
    forgetShown(track);
  }
}
