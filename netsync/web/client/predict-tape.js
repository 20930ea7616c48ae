import { copy, doubles } from "./pose.js";
import { MAX_WAYPOINTS, NO_POSE, REST, Waypoint } from "./waypoint.js";

/** @import { Item } from "./decoder.js" */

/** How many points up to a tick shape the path from there on. */
const POINTS_BEFORE = 3;

/** A waypoint as it was decoded. */
export class Point extends Waypoint {
  /** @override */
  motion = doubles(7);
  /** @override */
  scale = doubles(3);
  /** The network id of its container, and the snapshot that it came in. */
  carrier = 0;
  snapshot = NaN;
  /** For how many ticks the client guessed past it, if that has been noted, or else −1. */
  reach = -1;
}

/** One life of an id. */
export class Reel {
  kind = "";
  /** @type {Point[]} */
  points = [];
  /** The tick of its despawn, and the snapshot that that came in. */
  end = Infinity;
  endIn = Infinity;

  /**
   * Lists the points in the snapshots up to a horizon that shape the path from a tick on.
   * @param {number} from
   * @param {number} horizon
   * @param {Point[]} list
   */
  read(from, horizon, list) {
    let count = 0;
    // Of two points for one tick, the later one counts.
    for (let n = this.points.length - 1, before = 0; n >= 0 && before < POINTS_BEFORE; n--) {
      const point = this.points[n];
      if (point.snapshot > horizon || (count && list[count - 1].tick === point.tick)) continue;
      list[count++] = point;
      if (point.tick <= from) before++;
    }
    list.length = count;
    return list.reverse();
  }

  /**
   * Takes out the oldest point, if no view from a tick on needs it.
   * @param {number} floor
   */
  spare(floor) {
    const { points } = this;
    for (let n = 1, kept = 0; n < points.length && points[n].tick <= floor; n++) {
      if (points[n].snapshot <= floor && points[n].tick !== points[n - 1].tick) kept++;
      if (kept === POINTS_BEFORE) return points.shift();
    }
    return points.length > MAX_WAYPOINTS ? points.shift() : undefined;
  }
}

/** Keeps the waypoints that a client has received, each with the snapshot that it came in. */
export class Tape {
  /**
   * Each id's lives, the earliest first.
   * @type {Map<number, Reel[]>}
   */
  #byId = new Map();
  /** @type {Map<string, number[]>} */
  #byKind = new Map();
  /**
   * The ids that have a despawn, in the order in which those came.
   * @type {number[]}
   */
  #ended = [];
  #reachOf;
  /** The snapshot being read, and the last render tick. No view is before the floor. */
  horizon = -Infinity;
  drawn = -Infinity;
  floor = -Infinity;

  /** @param {(id: number) => number} reachOf It says for how many ticks the client is guessing an entity past its newest waypoint. */
  constructor(reachOf) {
    this.#reachOf = reachOf;
  }

  /**
   * Returns the first life of an id that ends after a tick, as far as was known at a horizon.
   * @param {number} id
   * @param {number} tick
   * @param {number} horizon
   */
  at(id, tick, horizon) {
    const reels = this.#byId.get(id);
    for (let n = 0; reels && n < reels.length; n++) if (tick < reels[n].end || reels[n].endIn > horizon) return reels[n];
    return null;
  }

  /**
   * Takes a waypoint, before the client's own tracks have it.
   * @param {Item} item
   */
  add({ id, kind, containerId, waypoint }) {
    let reel = this.at(id, waypoint.tick, this.horizon);
    if (!reel || (kind && !reel.kind)) this.#byKind.clear();
    if (!reel) {
      reel = new Reel();
      this.#byId.set(id, [...(this.#byId.get(id) ?? []), reel]);
    }
    reel.kind ||= kind;
    if (waypoint.marks & NO_POSE) return;
    const { points } = reel, newest = points.at(-1);
    if (newest && newest.tick < this.drawn && newest.reach < 0 && !(newest.marks & REST)) newest.reach = this.#reachOf(id);
    /** @type {Point | undefined} */
    let point;
    for (let spare; (spare = reel.spare(this.floor));) point = spare;
    point ??= new Point();
    point.tick = waypoint.tick;
    point.marks = waypoint.marks;
    point.carrier = containerId;
    point.snapshot = this.horizon;
    point.reach = -1;
    copy(point.pose, waypoint.pose);
    copy(point.motion, waypoint.motion);
    copy(point.scale, waypoint.scale);
    let place = points.push(point) - 1;
    for (; place > 0 && points[place - 1].tick > point.tick; place--) points[place] = points[place - 1];
    points[place] = point;
  }

  /**
   * Takes a despawn. One that is sent again after a resume changes nothing.
   * @param {number} id
   * @param {number} tick
   */
  end(id, tick) {
    const reel = this.at(id, tick, this.horizon);
    if (!reel || reel.points[0]?.tick > tick || this.#byId.get(id)?.some(({ end }) => end === tick)) return;
    reel.end = tick;
    reel.endIn = Math.min(reel.endIn, this.horizon);
    this.#ended.push(id);
  }

  /**
   * Says that a frame has been drawn at a tick, and that no view will be before another.
   * @param {number} tick
   * @param {number} floor
   */
  drew(tick, floor) {
    this.drawn = tick;
    this.floor = floor;
    for (; this.#ended.length; this.#ended.shift()) {
      const id = this.#ended[0], reels = this.#byId.get(id) ?? [];
      if (!(reels[0]?.end < Infinity)) continue;
      if (Math.max(reels[0].end, reels[0].endIn) >= floor) return;
      reels.shift();
      if (!reels.length) this.#byId.delete(id);
      this.#byKind.clear();
    }
  }

  /**
   * Lists in rising order the ids that may be of a kind, or with "" of any.
   * @param {string} kind
   */
  idsOf(kind) {
    let ids = this.#byKind.get(kind);
    if (!ids) {
      ids = [...this.#byId].filter(([, reels]) => !kind || reels.some((reel) => reel.kind === kind)).map(([id]) => id).sort((a, b) => a - b);
      this.#byKind.set(kind, ids);
    }
    return ids;
  }

  /**
   * Returns for how many ticks the client guessed an entity past one of its points.
   * @param {number} id
   * @param {Point} point
   */
  reachFrom(id, { reach }) {
    return reach < 0 ? this.#reachOf(id) : reach;
  }
}
