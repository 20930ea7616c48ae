import { MAX_LOOKUPS, plan, Planner, seek } from "./plan.js";
import { doubles } from "./pose.js";
import { Place } from "./predict-body.js";
import { Scene } from "./scene.js";
import { evaluate, Segment } from "./segment.js";
import { clear, push, Track } from "./track.js";
import { MAX_DEPTH, REST, SCALE, WORLD_VELOCITY } from "./waypoint.js";

/** @import { Point, Tape } from "./predict-tape.js" */
/** @import { Stamp } from "./predict-wire.js" */
/** @import { Rules } from "./settings.js" */

/** The seconds that a crossing's containers are read back, and that a stamp's tick is past its horizon at most. */
export const CROSSING_SECONDS = 1;
export const LONGEST_STARVING = 1;
/** The ticks over which a container's velocity is measured. */
export const GLANCE = 1 / 64;

/** One life of an entity, up to a horizon. */
export class Path {
  id = 0;
  kind = "";
  /** The points are enough from one tick on, and the life lasts from its first point up to its end. */
  from = NaN;
  first = NaN;
  end = NaN;
  /** @type {Point[]} */
  points = [];
  rests = false;
  /** The container of all its points, unless it crosses. The track has them as if in the world. */
  container = 0;
  crosses = false;
  sampledAt = NaN;
  place = new Place();
  scale = doubles(3);

  /** @param {Planner} planner */
  constructor(planner) {
    this.track = new Track(planner, 0);
  }
}

/** Samples a tape's paths, with the very code that a client draws with. */
export class Paths {
  #scene = new Scene();
  #planner = new Planner(this.#scene);
  #segment = new Segment();
  /** @type {Rules | undefined} */
  #stream;
  #horizon = NaN;
  /**
   * The first `#count` have been loaded since the horizon last changed. The rest are kept to use again.
   * @type {Path[]}
   */
  #loaded = [];
  #count = 0;
  /** @type {Map<number, Path>} */
  #byId = new Map();
  /**
   * The tracks of the paths that a crossing needs. The first stands for a container that has no points.
   * @type {Track[]}
   */
  #nested = [new Track(this.#planner, Infinity)];
  #nestedCount = 0;
  /** @type {Point[]} */
  #points = [];

  /** @param {Tape} tape */
  constructor(tape) {
    this.tape = tape;
  }

  get tickRate() {
    return this.#scene.settings.tickRate;
  }

  /**
   * Comes at each frame, by when the tape or the settings may have changed.
   * @param {Rules} stream
   */
  use(stream) {
    if (stream !== this.#stream) this.#scene.settings = { ...stream, maxExtrapolation: LONGEST_STARVING, learnsReach: false };
    this.#stream = stream;
    this.#horizon = NaN;
  }

  /** @param {Stamp} stamp */
  aim({ horizon, drawnCurve, extrapolation }) {
    const { settings } = this.#scene;
    if (horizon === this.#horizon && drawnCurve === settings.curve && extrapolation === settings.extrapolate) return;
    for (; this.#count; this.#count--) this.#byId.delete(this.#loaded[this.#count - 1].id);
    this.#horizon = horizon;
    settings.curve = drawnCurve;
    settings.extrapolate = extrapolation;
  }

  /**
   * Returns the path that an id has at a tick, or null.
   * @param {number} id
   * @param {number} tick
   */
  load(id, tick) {
    const known = this.#byId.get(id), path = known ?? (this.#loaded[this.#count++] ??= new Path(this.#planner)), from = tick - 2 * GLANCE;
    if (!known || from < path.from || tick >= path.end) {
      this.#byId.set(id, path);
      path.id = id;
      path.from = from;
      this.#fill(path, tick);
    }
    return tick >= path.first && tick < path.end ? path : null;
  }

  /**
   * @param {Path} path
   * @param {number} tick
   */
  #fill(path, tick) {
    const reel = this.tape.at(path.id, tick, this.#horizon), newest = reel?.read(path.from, this.#horizon, path.points).at(-1);
    clear(path.track);
    path.first = path.end = Infinity;
    path.sampledAt = NaN;
    if (!reel || !newest) return;
    const { carrier } = newest;
    path.kind = reel.kind;
    path.first = path.points[0].tick;
    if (reel.endIn <= this.#horizon) path.end = reel.end;
    path.rests = !!(newest.marks & REST);
    path.container = carrier;
    path.crosses = false;
    for (const point of path.points) path.crosses ||= point.carrier !== carrier || !!(carrier && point.marks & WORLD_VELOCITY);
    if (!path.crosses) for (const point of path.points) push(path.track, point, false);
  }

  /**
   * Writes a path's place at a tick, and its scale if that is asked for.
   * @param {Path} path
   * @param {number} tick
   * @param {Place} place
   * @param {number[]} [scale]
   */
  sample(path, tick, place, scale) {
    const segment = this.#segment;
    segment.tick = path.crosses ? Math.max(tick, path.first) : tick;
    const track = path.crosses ? this.#loadCrossing(path.id, segment.tick, tick) : path.track, a = seek(track, segment), b = a.next;
    this.#scene.lookupsLeft = MAX_LOOKUPS;
    plan(this.#planner, track, a, segment);
    evaluate(segment, place.pose);
    place.container = path.crosses ? (segment.container?.id ?? 0) : path.container;
    for (let i = 0; scale && i < 3; i++) {
      scale[i] = a.marks & SCALE ? a.scale[i] : 1;
      if (segment.leads && b && b.marks & SCALE) scale[i] += (b.scale[i] - scale[i]) * ((tick - segment.start) / (b.tick - segment.start));
    }
  }

  /**
   * A crossing depends on the containers' paths too. It is rare, so nothing of it is kept.
   * @param {number} id
   * @param {number} tick
   * @param {number} from
   */
  #loadCrossing(id, tick, from) {
    this.#nestedCount = 1;
    const own = /** @type {Track} */ (this.#nest(id, tick));
    for (let n = 1; n < this.#nestedCount; n++, from = tick - CROSSING_SECONDS * this.tickRate) {
      const track = this.#nested[n];
      for (const point of this.tape.at(track.id, tick, this.#horizon)?.read(from, this.#horizon, this.#points) ?? []) {
        point.container = this.#nest(point.carrier, tick);
        push(track, point, false);
        point.container = null;
      }
    }
    return own;
  }

  /**
   * Returns a container's track, and lists it to be loaded.
   * @param {number} id
   * @param {number} tick
   */
  #nest(id, tick) {
    if (!id) return null;
    for (let n = 1; n < this.#nestedCount; n++) if (this.#nested[n].id === id) return this.#nested[n];
    const hasPoints = this.tape.at(id, tick, this.#horizon)?.points.some(({ snapshot }) => snapshot <= this.#horizon);
    if (!hasPoints || this.#nestedCount > 4 * MAX_DEPTH) return this.#nested[0];
    const track = (this.#nested[this.#nestedCount++] ??= new Track(this.#planner, 0));
    clear(track);
    track.id = id;
    return track;
  }
}
