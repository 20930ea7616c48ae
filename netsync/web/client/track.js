import { Entity } from "./entity.js";
import { Habit, learn } from "./habit.js";
import { copy, doubles, IDENTITY, newPose, ZERO } from "./pose.js";
import { Segment } from "./segment.js";
import { breaks, distance, snaps } from "./snap.js";
import { ANGULAR_VELOCITY, CONVERTED, MAX_WAYPOINTS, REST, SCALE, TELEPORT, VELOCITY, Waypoint } from "./waypoint.js";

/** @import { Constraint } from "./entity.js" */
/** @import { Planner } from "./plan.js" */
/** @import { Rules } from "./settings.js" */
/** @import { Series } from "./variable.js" */

// The stages of a track's life.
/** No waypoint has come yet. */
export const AWAITED = 0;
/** Its spawn is on the timeline. */
export const SCHEDULED = 1;
/** Its spawn has been listed. */
export const SHOWN = 2;
/** Its despawn has been listed. It is kept a while, to turn late waypoints away. */
export const GONE = 3;

/** All that is known of one entity. A network id that is used again has another track. */
export class Track {
  // What every frame reads comes first, so that it shares a cache line.

  /** The segment must be planned again. */
  stale = true;
  /** The segment alone gives its pose in the world, and has been drawn. */
  plain = false;
  /** It is plain, and rests. */
  asleep = false;
  segment = new Segment();
  /** What the last frame drew, in the segment's container. */
  local = newPose();
  entity;

  /**
   * The waypoints run from head to newest, and the current segment starts at
   * from. Those before it are kept for the curve, or as a container's history.
   * @type {Waypoint | null}
   */
  head = null;
  /** @type {Waypoint | null} */
  from = null;
  /** @type {Waypoint | null} */
  newest = null;
  /** How many come after from. */
  ahead = 0;
  /** A frame has reached from, so older waypoints are late. */
  started = false;

  /** The last frame drew the segment. */
  cached = false;
  /** The gap between a guess and the truth, and how much of it is left. */
  correction = IDENTITY;
  fading = 0;
  /** It fades half as fast again, which an entity that turns at once hides. */
  quick = false;
  /**
   * The scale from before the oldest waypoint, once any has been reported.
   * @type {number[] | null}
   */
  scale = null;

  /** It is a container, or has been a passenger. */
  carries = false;
  rides = false;
  /** The absolute pose of a container or a passenger, and how many containers are around it. */
  world = newPose();
  depth = -1;
  /** It is a container that despawns, and its passengers are being detached. */
  departed = false;
  /** It has been reported as nested wrongly. */
  faulty = false;

  stage = AWAITED;
  /** It lives from its earliest waypoint up to its despawn. */
  start = Infinity;
  end = Infinity;
  /**
   * The game's own limit on guessing, in seconds.
   * @type {number | undefined}
   */
  maxExtrapolation;
  /** @type {Constraint | null} */
  constraint = null;
  habit = new Habit();
  /** A passenger waits for it. Only a sweep looks at this. */
  wanted = false;
  /** The frames draw it. */
  active = false;
  /**
   * The container of the last waypoint.
   * @type {Track | null}
   */
  aboard = null;
  /**
   * Waypoints that named this container after its despawn.
   * @type {[Track, Waypoint][] | null}
   */
  orphans = null;
  /** @type {Map<string, Series> | null} */
  variables = null;
  /** The game has made its entity jump since the last pose that was sent. */
  teleported = false;
  /** The game moved it up to this tick, so earlier poses from the server must not be drawn. */
  returned = -Infinity;
  /** TELEPORT if the server has made it jump before that tick. */
  jumped = 0;

  /**
   * @param {Planner} planner
   * @param {number} id
   */
  constructor(planner, id) {
    this.planner = planner;
    this.id = id;
    this.entity = new Entity(id, this);
  }
}

/**
 * Drops what links the next frame to the last, so that it starts with no glide.
 * @param {Track} track
 */
export function forgetShown(track) {
  track.cached = false;
  track.fading = 0;
  track.stale = true;
}

/**
 * Makes two waypoints neighbours, and works out how one leads to the other.
 * @param {Track} track
 * @param {Waypoint | null} a
 * @param {Waypoint | null} b
 */
export function join(track, a, b) {
  if (a) a.next = b;
  else track.head = b;
  if (b) b.prev = a;
  else track.newest = a;
  if (!a || !b) return;
  // One at rest waits until a send interval before the next.
  const { settings } = track.planner.scene, start = b.tick - settings.tickRate / settings.sourceRate;
  a.departure = a.marks & REST && start > a.tick && start < b.tick ? start : a.tick;
  b.breaks = breaks(settings, a, b);
}

/**
 * Adds a copy of a waypoint. A second one for a tick replaces the first, and
 * one that is older than the current segment is dropped.
 * @param {Track} track
 * @param {Waypoint} source
 * @param {boolean} sent It is the sender's, and so shows how the entity moves.
 */
export function push(track, source, sent = true) {
  const { scene } = track.planner, { marks, container } = source, { from, newest } = track;
  // A despawn that came late may have left it at a later tick, and nothing follows a rest.
  const stranded = marks & REST && (container ?? track).from && newest && newest.marks & REST && newest.marks & CONVERTED && source.tick < newest.tick;
  const tick = stranded ? newest.tick : source.tick;
  if (container) {
    track.rides = true;
    if (!container.carries) {
      container.carries = container.stale = true;
      container.plain = false;
      scene.containers.push(container);
    }
  }
  let prev = newest, next = null, waypoint;
  while (prev && prev.tick > tick) {
    if (prev === from && track.started) return;
    next = prev;
    prev = prev.prev;
  }
  const follows = sent && prev && !next && prev.tick < tick ? prev : null, { settings } = scene;
  if (!from) {
    track.habit.known = false;
    track.habit.size = 0;
  }
  if (prev && prev.tick === tick) {
    waypoint = prev;
    prev = waypoint.prev;
  } else {
    waypoint = scene.spare ?? new Waypoint();
    scene.spare = waypoint.next;
    if (from) track.ahead++;
    if (!prev) {
      track.from = waypoint;
      forgetShown(track);
    }
  }
  waypoint.tick = tick;
  waypoint.marks = stranded ? marks | CONVERTED : marks;
  waypoint.container = container;
  // Rotations keep the precision that the Go store gives them, so that the two decide alike.
  for (let i = 0, to = waypoint.pose, { pose } = source; i < 7; i++) to[i] = i < 3 ? pose[i] : Math.fround(pose[i]);
  if (marks & (VELOCITY | ANGULAR_VELOCITY)) copy(waypoint.motion === ZERO ? (waypoint.motion = doubles(7)) : waypoint.motion, source.motion);
  if (marks & SCALE) {
    copy(waypoint.scale === ZERO ? (waypoint.scale = doubles(3)) : waypoint.scale, source.scale);
    track.scale ??= doubles(3).fill(1);
  }
  join(track, prev, waypoint);
  join(track, waypoint, next);
  if (follows && settings.learnsReach && (settings.extrapolate === "estimated" || marks & VELOCITY)) learn(track, follows, waypoint);
  if (prev === from || waypoint === from) track.stale = true;
  if (waypoint === from && marks & TELEPORT) forgetShown(track);
  if (track.ahead > MAX_WAYPOINTS) {
    stepOn(track);
    keepBehind(track, 0);
    forgetShown(track);
  }
}

/**
 * Takes a waypoint out, and keeps it to use again.
 * @param {Track} track
 * @param {Waypoint} waypoint
 */
export function release(track, waypoint) {
  const { scene } = track.planner;
  if (!waypoint.prev && track.scale && waypoint.marks & SCALE) copy(track.scale, waypoint.scale);
  join(track, waypoint.prev, waypoint.next);
  waypoint.container = waypoint.prev = null;
  waypoint.next = scene.spare;
  scene.spare = waypoint;
}

/**
 * Forgets every waypoint.
 * @param {Track} track
 */
export function clear(track) {
  while (track.head) release(track, track.head);
  track.from = null;
  track.ahead = 0;
  track.started = false;
  forgetShown(track);
}

/**
 * Makes the end of the current segment the start of the next.
 * @param {Track} track
 */
function stepOn(track) {
  track.from = /** @type {Waypoint} */ (track.from).next;
  track.ahead--;
  track.started = true;
}

/**
 * Releases all but some of the waypoints before the current segment.
 * @param {Track} track
 * @param {number} count
 */
function keepBehind(track, count) {
  let oldest = track.from;
  while (count-- && oldest?.prev) oldest = oldest.prev;
  while (track.head && track.head !== oldest) release(track, track.head);
}

/**
 * Moves the start of the current segment up to the segment's tick, and releases
 * what no longer shapes the path. A teleport on the way ends any correction,
 * and is reported.
 * @param {Track} track
 */
export function pop(track) {
  const { tick } = track.segment, { settings } = track.planner.scene;
  let a = /** @type {Waypoint} */ (track.from), snapped = false;
  if (a.tick > tick) return false;
  track.started = true;
  while (a.next && a.next.tick <= tick) {
    snapped ||= a.next.breaks && snaps(settings, a, a.next);
    a = a.next;
    stepOn(track);
  }
  if (snapped) track.fading = 0;
  if (!track.carries) keepBehind(track, needed(settings, a));
  return snapped;
}

/**
 * Returns how many waypoints before one still shape the path.
 * @param {Rules} settings
 * @param {Waypoint} from
 */
function needed({ curve, extrapolate, snapDistance }, { marks, next, pose, container }) {
  if (marks & REST) return 0;
  if (curve === "smooth") return 2;
  // The speed into it is what is estimated, and what tells a gap from a jump.
  if (!next) return extrapolate === "estimated" || snapDistance ? 1 : 0;
  return snapDistance && next.container === container && distance(pose, next.pose) > snapDistance ? 1 : 0;
}
