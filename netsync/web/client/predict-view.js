import { copy, doubles, IDENTITY, localise, multiply, newPose, place as placeIn, rotate, ZERO } from "./pose.js";
import { Body, Place, readBody } from "./predict-body.js";
import { GLANCE, Paths } from "./predict-paths.js";
import { MAX_HOLDS, roundStamp, Stamp, STAMP_STEPS } from "./predict-wire.js";
import { MAX_DEPTH, TELEPORT } from "./waypoint.js";

/** @import { Pose } from "./pose.js" */
/** @import { Path } from "./predict-paths.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { Point, Tape } from "./predict-tape.js" */

/** The seconds for which a starved entity is guessed, unless the stamp has a hold for it, and the longest hold. */
const USUAL_REACH = 0.25, LONGEST_REACH = 0.5;

// Working memory.
const world = new Place(), local = new Place(), hull = new Place(), earlier = new Place(), later = new Place(), vehicle = new Body();
const spot = newPose(), arm = newPose(), other = newPose(), moves = [doubles(3), doubles(3)];

/** A pose in the world, which is absolute. */
export class WorldPose {
  #pose;

  /** @param {Pose} pose */
  constructor(pose) {
    this.#pose = pose.slice();
    /** @readonly */
    this.position = pose.slice(0, 3);
    /** @readonly */
    this.rotation = pose.slice(3);
  }

  /**
   * Returns where a point of the world is in its space.
   * @param {readonly number[]} point
   */
  toLocal(point) {
    const pose = [point[0], point[1], point[2], 0, 0, 0, 1];
    localise(pose, this.#pose, pose);
    return pose.slice(0, 3);
  }

  /**
   * Returns where a point in its space is in the world.
   * @param {readonly number[]} point
   */
  toWorld(point) {
    const pose = [point[0], point[1], point[2], 0, 0, 0, 1];
    placeIn(pose, this.#pose, pose);
    return pose.slice(0, 3);
  }
}

/**
 * An entity as the client drew it when it made a command. `container` is a network id or 0, and `local` the pose in that.
 * @typedef {WorldPose & {id: number, kind: string, scale: number[], container: number, local: {position: number[], rotation: number[]}}} Seen
 */

/**
 * The world as a client had it at a stamp: its waypoints up to the horizon, drawn at the tick with
 * no correction. The client's own pawns are where their states have them.
 */
export class View {
  /** @type {Pawn[]} */
  pawns = [];
  stamp = new Stamp();
  /** It adds a hold to the stamp for each entity that the client did not guess for as long as usual. */
  addsHolds = false;

  /** @param {Tape} tape */
  constructor(tape) {
    this.paths = new Paths(tape);
  }

  /** @param {Stamp} stamp */
  aim(stamp) {
    this.paths.aim((this.stamp = stamp));
  }

  /** @param {number} id */
  pawnOf(id) {
    for (const pawn of this.pawns) if (pawn.id === id) return pawn;
    return null;
  }

  /** @param {number} id */
  placeOf(id) {
    const pawn = this.pawnOf(id);
    return pawn ? pawn.viewed.ofState(pawn.state) : this.received(id);
  }

  /**
   * Returns where an entity's waypoints have it, even if it is a pawn.
   * @param {number} id
   */
  received(id) {
    return this.#drawn(id)?.place ?? null;
  }

  /**
   * Returns the point at which an entity's last teleport ends, if the stamp has yet to reach that.
   * @param {number} id
   */
  landing(id) {
    const { tick, horizon } = this.stamp, points = this.paths.tape.at(id, tick, horizon)?.points ?? [];
    for (let n = points.length - 1; n >= 0 && points[n].tick > tick; n--) if (points[n].marks & TELEPORT) return points[n];
    return null;
  }

  /** @param {number} id */
  #drawn(id) {
    const path = this.paths.load(id, this.stamp.tick), tick = path ? this.#tickOf(path, this.stamp.tick) : NaN;
    if (!path || tick === path.sampledAt) return path;
    path.sampledAt = tick;
    this.paths.sample(path, tick, path.place, path.scale);
    return path;
  }

  /**
   * Returns the tick at which to sample a path, which is earlier if it has been guessed as far as it is.
   * @param {Path} path
   * @param {number} tick
   * @returns {number}
   */
  #tickOf(path, tick) {
    const point = /** @type {Point} */ (path.points.at(-1)), newest = point.tick, { holds, extrapolation } = this.stamp, { tickRate, tape } = this.paths;
    if (tick <= newest || path.rests) return tick;
    if (path.end < Infinity) return newest;
    for (const hold of holds) if (hold.id === path.id) return Math.min(tick, newest + Math.min(hold.reach, LONGEST_REACH * tickRate));
    const usual = Math.min(tick, newest + USUAL_REACH * tickRate);
    if (!this.addsHolds || holds.length === MAX_HOLDS || extrapolation === "off") return usual;
    const reach = roundStamp(Math.min(tape.reachFrom(path.id, point), LONGEST_REACH * tickRate));
    if (Math.abs(Math.min(tick, newest + reach) - usual) < 1 / STAMP_STEPS) return usual;
    holds.push({ id: path.id, reach });
    return this.#tickOf(path, tick);
  }

  /**
   * @param {number} id
   * @returns {Seen | null}
   */
  sample(id) {
    const pawn = this.pawnOf(id), path = pawn ? null : this.#drawn(id), own = this.placeOf(id);
    if (!own || !world.set(own).into(0, this)) return null;
    const { pose, container } = own, kind = pawn ? pawn.kind : (path?.kind ?? ""), scale = path?.scale.slice() ?? [1, 1, 1];
    return Object.assign(new WorldPose(world.pose), { id, kind, scale, container, local: { position: pose.slice(0, 3), rotation: pose.slice(3) } });
  }

  /**
   * Yields the entities of a kind, or with "" of every kind. The pawns come first, and then the
   * others in the order of their ids. One is left out.
   * @param {string} kind
   * @param {number} but
   */
  *all(kind, but) {
    for (const id of [...this.pawns.map((pawn) => pawn.id), ...this.paths.tape.idsOf(kind).filter((id) => !this.pawnOf(id))]) {
      const seen = id === but ? null : this.sample(id);
      if (seen && (!kind || seen.kind === kind)) yield seen;
    }
  }

  /**
   * Moves an entity's body into a container, and keeps its pose and its velocity in the world.
   * @param {Body} body
   * @param {number} id
   * @param {number} container
   */
  board(body, id, container) {
    if (container === body.container) return true;
    if (!world.ofBody(body).into(0, this) || !this.canBoard(id, container)) return false;
    local.set(world).into(container, this);
    const velocity = doubles(3), spin = doubles(3), from = this.#carry(body.container, body.position), to = this.#carry(container, local.pose);
    rotate(velocity, from.turn, body.velocity);
    rotate(spin, from.turn, body.angularVelocity);
    for (let i = 0; i < 3; i++) velocity[i] = velocity[i] + from.velocity[i] - to.velocity[i];
    rotate(body.velocity, to.turn, velocity, -1);
    rotate(body.angularVelocity, to.turn, spin, -1);
    copy(body.position, local.pose);
    copy(body.rotation, local.pose.slice(3));
    body.container = container;
    return true;
  }

  /**
   * Refuses a container that cannot be placed, or that would nest too deep or in a cycle.
   * @param {number} passenger
   * @param {number} container
   */
  canBoard(passenger, container) {
    for (let depth = 0; container; depth++) {
      const outer = this.placeOf(container);
      if (!outer || container === passenger || depth === MAX_DEPTH) return false;
      container = outer.container;
    }
    return true;
  }

  /**
   * Returns the velocity in the world of a spot in a container, and the turn from that container's space into the world's.
   * @param {number} container One that can be placed.
   * @param {number[]} position
   */
  #carry(container, position) {
    const velocity = doubles(3), turn = IDENTITY.slice();
    for (let i = 0; i < 3; i++) spot[i] = position[i];
    for (; container; container = hull.container) {
      hull.set(/** @type {Place} */ (this.placeOf(container)));
      rotate(arm, hull.pose, spot);
      rotate(velocity, hull.pose, velocity);
      const deck = this.#deckVelocity(container);
      for (let i = 0; i < 3; i++) {
        velocity[i] += deck[i];
        spot[i] = hull.pose[i] + arm[i];
      }
      multiply(turn, hull.pose, turn);
    }
    return { velocity, turn };
  }

  /**
   * Returns how fast the spot moves in the space around the hull.
   * @param {number} id
   */
  #deckVelocity(id) {
    const pawn = this.pawnOf(id), path = /** @type {Path} */ (pawn ? null : this.#drawn(id));
    if (pawn) {
      readBody(vehicle, pawn.state);
      const { velocity, angularVelocity: spin } = vehicle;
      return velocity.map((part, i) => part + (spin[(i + 1) % 3] * arm[(i + 2) % 3] - spin[(i + 2) % 3] * arm[(i + 1) % 3]));
    }
    // Of the last two glances, the slower counts, since the other may hold a teleport.
    later.set(hull);
    moves.forEach((move, n) => {
      this.paths.sample(path, this.#tickOf(path, this.stamp.tick - (n + 1) * GLANCE), earlier);
      rotate(move, later.pose, spot);
      rotate(other, earlier.pose, spot);
      for (let i = 0; i < 3; i++) move[i] = later.pose[i] - earlier.pose[i] + (move[i] - other[i]);
      if (earlier.container !== hull.container || later.container !== hull.container) copy(move, ZERO);
      later.set(earlier);
    });
    return moves[+(Math.hypot(...moves[0]) > 2 * Math.hypot(...moves[1]))].map((part) => part * (this.paths.tickRate / GLANCE));
  }
}
