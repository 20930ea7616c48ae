import { quantise } from "./encoder.js";
import { readPlacement, writePlacement } from "./entity.js";
import { MAX_PART, wellFormed } from "./format.js";
import { copy, newPose, normalise, place, ZERO } from "./pose.js";
import { isBounded, isVector } from "./settings.js";
import { SHOWN } from "./track.js";
import { REST, SCALE, TELEPORT } from "./waypoint.js";

/** @import { Line } from "./decoder.js" */
/** @import { Encoder } from "./encoder.js" */
/** @import { Steps } from "./format.js" */
/** @import { Track } from "./track.js" */
/** @import { Value } from "./variable.js" */
/** @import { World } from "./world.js" */

/**
 * One entity that the server has granted.
 * @typedef {object} Holding
 * @property {Track} track
 * @property {number} tick When it was granted.
 * @property {number} epoch
 * @property {number[] | undefined} granted The pose that it was granted at, if the server said.
 * @property {number | undefined} container The id of the container that the pose is in.
 * @property {string} sent The last pose sent on this connection and in this epoch, if any.
 * @property {boolean} [rests]
 * @property {boolean} [scaled]
 * @property {boolean} [faulty] Its pose cannot be sent, and the game has been told.
 */

// Working memory.
const pose = newPose();

/** A client's side of ownership. */
export class Owner {
  /** @type {Map<number, Holding>} */
  holdings = new Map();
  #world;
  #send;

  /**
   * @param {World} world
   * @param {(line: Line) => void} send
   */
  constructor(world, send) {
    this.#world = world;
    this.#send = send;
  }

  /** @param {Line} line */
  own({ id = 0, tick = 0, epoch = 0, pos, rot = [0, 0, 0, 1], container }) {
    wellFormed(isBounded(tick) && (!pos || isVector(pos)) && isVector(rot, 4) && rot.some((part) => part));
    // Its keyframe came first, so one that cannot be found has gone.
    const track = this.#world.lives.at(id, { tick }), before = this.holdings.get(id);
    if (!track) return;
    const holding = { track, tick, epoch, granted: pos && [...pos, ...rot], container, sent: "" };
    this.holdings.set(id, holding);
    if (track.entity.owned) this.#confirm(holding, before?.epoch !== epoch);
  }

  /** @param {Line} line */
  disown({ id = 0, tick = 0 }) {
    const world = this.#world, track = this.holdings.get(id)?.track;
    this.holdings.delete(id);
    if (!track?.entity.owned) return;
    world.release(track);
    for (const series of track.variables?.values() ?? []) series.ours = series.due = false;
    // It moves on from where the game left it. The server's waypoints must come after that.
    track.returned = Math.max(+tick || 0, world.scene.tick + 1 / 256);
    track.jumped = 0;
    world.report("disown", track);
  }

  /** Starts to move each granted entity once it has been drawn up to the pose that it was granted at. */
  takeOver() {
    if (this.holdings.size === this.#world.owned.length) return;
    for (const [id, holding] of this.holdings) {
      const { track } = holding;
      if (track.stage > SHOWN) this.holdings.delete(id);
      if (track.stage !== SHOWN || track.entity.owned || this.#world.scene.tick < holding.tick) continue;
      track.entity.owned = true;
      track.plain = false;
      this.#world.owned.push(track);
      this.#confirm(holding, true);
    }
  }

  /**
   * @param {Holding} holding
   * @param {boolean} moved
   */
  #confirm({ track, tick, epoch, granted, container }, moved) {
    const { lives, scene } = this.#world, { id, entity } = track, outer = container ? lives.at(container, { tick }) : null;
    if (moved && granted && (outer || !container)) {
      copy(pose, granted);
      normalise(pose);
      writePlacement(entity.local, pose, ZERO);
      if (outer) place(pose, outer.world, pose);
      writePlacement(entity, pose, scene.origin);
      entity.container = (track.aboard = outer) && outer.entity;
      track.teleported = false;
    }
    if (moved) this.#world.report("own", track);
    this.#send({ type: "own", id, epoch });
  }

  /**
   * Writes what has changed of the owned entities, and says whether anything
   * has. The first unchanged pose is marked as rest, and those after it left out.
   * @param {Encoder} encoder
   * @param {Steps} steps
   * @param {string[]} names the server's variables
   * @param {number} [leaving] Write only this entity, at rest, for its next owner to start from.
   */
  write(encoder, steps, names, leaving) {
    let news = false;
    for (const [id, holding] of this.holdings) {
      const { track } = holding, { entity } = track, { container, scale } = entity;
      if (!entity.owned || (leaving && leaving !== id)) continue;
      if (leaving) holding.rests = false;
      readPlacement(container ? entity.local : entity, pose, container ? ZERO : this.#world.scene.origin);
      let point = { ...quantise(steps, pose), container: container?.id ?? 0, scale };
      const faulty = !point.parts.every((part) => Math.abs(part) < MAX_PART) || !isVector(scale);
      if (faulty && !holding.faulty) this.#world.report("fault", track);
      holding.faulty = faulty;
      if (faulty) {
        // It rests where it last was, or its watchers would guess on.
        if (!holding.sent) continue;
        point = JSON.parse(holding.sent);
      }
      const text = JSON.stringify(point), teleported = track.teleported && !faulty;
      /** @type {[number, Value][]} */
      const variables = [];
      names.forEach((name, index) => {
        const series = track.variables?.get(name);
        if (series?.ours && (series.due || !holding.sent)) variables.push([index, series.keys[0].value]);
        if (series) series.due = false;
      });
      const rests = !!leaving || (text === holding.sent && !teleported);
      holding.scaled ||= point.scale.some((part) => part !== 1);
      if (!(rests && holding.rests) || variables.length) {
        const marks = (rests ? REST : 0) | (teleported ? TELEPORT : 0) | (holding.scaled ? SCALE : 0);
        encoder.waypoint(id, marks, rests && holding.rests ? null : point, variables);
        news = true;
      }
      holding.sent = text;
      holding.rests = rests;
      track.teleported &&= faulty;
    }
    return news;
  }
}
