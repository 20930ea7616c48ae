import { check } from "./settings.js";
import { AWAITED, GONE, Track } from "./track.js";

/** @import { Planner } from "./plan.js" */

/** The most entities that are tracked, with those awaited and those lately despawned. */
const MAX_LIVES = 2 ** 18;
const MAX_LIVES_OF_ID = 4096;
/** How many seconds a despawn is remembered, so that a late waypoint does not bring the entity back. */
const TOMBSTONE_SECONDS = 10;

/**
 * Finds tracks by network id. Despawns cut an id's timeline into lives, so a
 * message finds its entity by its tick, in whatever order it comes.
 */
export class Lives {
  /**
   * Each id's tracks, in the order of their ends.
   * @type {Map<number, Track[]>}
   */
  #byId = new Map();
  #planner;
  /** @type {Track[]} */
  all = [];

  /** @param {Planner} planner */
  constructor(planner) {
    this.#planner = planner;
  }

  /** @param {number} id */
  of(id) {
    return this.#byId.get(id) ?? [];
  }

  /**
   * Returns the first life of an id that ends after a tick.
   * @param {number} id
   * @param {{tick: number}} when
   */
  at(id, { tick }) {
    const tracks = this.of(id);
    for (let i = 0; i < tracks.length; i++) if (tick < tracks[i].end) return tracks[i];
    return null;
  }

  /** @param {number} id */
  add(id, end = Infinity, track = new Track(this.#planner, id)) {
    const tracks = [...this.of(id), track];
    this.all.push(track);
    check(this.all.length <= MAX_LIVES && tracks.length <= MAX_LIVES_OF_ID, "there are too many entities");
    track.end = end;
    this.#byId.set(id, tracks.sort((a, b) => a.end - b.end));
    return track;
  }

  /** Forgets the lives that no message should name any more. */
  sweep() {
    const { all } = this, { scene } = this.#planner, long = scene.tick - TOMBSTONE_SECONDS * scene.settings.tickRate;
    let kept = 0;
    for (let i = 0; i < all.length; i++) {
      const { aboard, stage } = all[i];
      if (aboard && stage !== GONE) aboard.wanted = true;
    }
    for (let i = 0; i < all.length; i++) {
      const track = all[i];
      if (track.end === Infinity ? track.stage !== AWAITED || track.wanted : track.end > long) {
        all[kept++] = track;
        track.wanted = false;
      } else {
        this.#forget(track);
      }
    }
    // A container that has been forgotten no longer carries.
    if (kept < all.length) scene.containers = scene.containers.filter(({ carries }) => carries);
    all.length = kept;
  }

  /** @param {Track} track */
  #forget(track) {
    const { id } = track, tracks = this.of(id);
    tracks.splice(tracks.indexOf(track), 1);
    if (!tracks.length) this.#byId.delete(id);
    track.carries = false;
    track.stage = GONE;
  }
}
