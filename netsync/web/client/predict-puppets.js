// Draws a client's predicted entities and projectiles in its world, and lists their events.

import { note } from "./draw.js";
import { writePlacement } from "./entity.js";
import { TICK_STEPS } from "./format.js";
import { Planner } from "./plan.js";
import { copy, ZERO } from "./pose.js";
import { Avatar, LOST, RETURNED } from "./predict-avatar.js";
import { push, SHOWN, Track } from "./track.js";
import { REST, SCALE } from "./waypoint.js";

/** @import { Entity } from "./entity.js" */
/** @import { Effect } from "./predict-ledger.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { View } from "./predict-view.js" */
/** @import { World } from "./world.js" */

/**
 * An entity whose pose the client writes.
 * @typedef {object} Puppet
 * @property {Avatar} avatar
 * @property {Track} track
 * @property {number} serial That of a projectile's effect, or 0.
 * @property {boolean} waits It crosses in this frame, so it is drawn after the others.
 */

export class Puppets {
  /** @type {Puppet[]} */
  #list = [];
  /**
   * The entities that the client controls, in the order that it got them.
   * @type {Entity[]}
   */
  controlled = [];
  /**
   * The pawn of each of those. An entity gets a new one each time that control is given.
   * @type {Pawn[]}
   */
  #pawns = [];
  #world;
  #view;
  #planner;

  /**
   * @param {World} world
   * @param {View} view
   */
  constructor(world, view) {
    this.#world = world;
    this.#view = view;
    this.#planner = new Planner(world.scene);
  }

  /** @param {number} id */
  #find(id) {
    for (const puppet of this.#list) if (puppet.avatar.id === id) return puppet;
    return null;
  }

  /**
   * Returns where this frame draws an entity.
   * @param {number} id
   */
  placeOf(id) {
    return this.#find(id)?.avatar.place ?? this.#view.received(id);
  }

  /**
   * Writes the entities, before the world draws the others.
   * @param {number} seconds Since the last frame.
   * @param {boolean} broken The pawns' places do not carry on from the last frame's.
   * @param {boolean} predicts If it is false, pawns are drawn from their waypoints.
   */
  draw(seconds, broken, predicts) {
    this.#listControlled();
    for (const pawn of this.#view.pawns) if (predicts) this.#takeOver(pawn);
    // A crossing needs this frame's places of the containers, which may be predicted too.
    for (const puppet of this.#list) puppet.waits = puppet.avatar.crosses(this.#view.pawnOf(puppet.avatar.id));
    for (let pass = 0; pass < 2; pass++) {
      for (let n = this.#list.length - 1; n >= 0; n--) if (+this.#list[n].waits === pass) this.#draw(this.#list[n], seconds, broken, predicts);
    }
  }

  /**
   * Returns the track that a pawn is drawn as, once that has spawned.
   * @param {Pawn} pawn
   */
  #trackOf({ id }) {
    const track = this.#world.lives.of(id).at(-1);
    return track?.stage === SHOWN && track.end === Infinity ? track : null;
  }

  #listControlled() {
    const world = this.#world, before = this.controlled, pawnsBefore = this.#pawns, { pawns } = this.#view;
    let count = 0, same = true;
    for (const pawn of pawns) {
      const track = this.#trackOf(pawn);
      if (!track) continue;
      same &&= pawnsBefore[count] === pawn && before[count] === track.entity;
      count++;
    }
    if (same && count === before.length) return;
    this.#pawns = pawns.filter((pawn) => this.#trackOf(pawn) !== null);
    this.controlled = pawns.flatMap((pawn) => this.#trackOf(pawn)?.entity ?? []);
    world.controlled = this.controlled[0];
    const kept = before.filter((entity, n) => this.controlled[this.#pawns.indexOf(pawnsBefore[n])] === entity);
    for (const entity of before) if (!kept.includes(entity)) world.events.push({ type: "disown", tick: world.scene.tick, entity });
    for (const entity of this.controlled) if (!kept.includes(entity)) world.events.push({ type: "own", tick: world.scene.tick, entity });
  }

  /** @param {Pawn} pawn */
  #takeOver(pawn) {
    const track = this.#trackOf(pawn);
    if (!track || track.entity.owned || this.#find(pawn.id)) return;
    track.entity.owned = true;
    track.plain = false;
    this.#list.push({ avatar: new Avatar(pawn.id, null), track, serial: 0, waits: false });
  }

  /**
   * @param {Puppet} puppet
   * @param {number} seconds
   * @param {boolean} broken
   * @param {boolean} predicts
   */
  #draw(puppet, seconds, broken, predicts) {
    const world = this.#world, view = this.#view, { avatar, track } = puppet, { entity } = track, { tick, origin } = world.scene;
    if (track.stage !== SHOWN) return this.#drop(puppet);
    const outcome = avatar.draw(predicts && track.end === Infinity ? view.pawnOf(avatar.id) : null, broken, seconds, view, this), { pose, container } = avatar.place;
    if (outcome === RETURNED) return this.handBack(avatar.id);
    if (outcome === LOST) {
      world.despawn(avatar.id, tick);
      return this.#drop(puppet);
    }
    const aboard = container ? world.lives.at(container, world.scene) : null, newest = view.paths.tape.at(avatar.id, tick, Infinity)?.points.at(-1);
    if (aboard?.head || !container) {
      track.aboard = aboard;
      writePlacement(aboard ? entity.local : entity, pose, aboard ? ZERO : origin);
    }
    if (newest && newest.marks & SCALE) copy(entity.scale, newest.scale);
    if (avatar.id) note(track);
  }

  /** @param {Puppet} puppet */
  #drop(puppet) {
    this.#list.splice(this.#list.indexOf(puppet), 1);
  }

  /**
   * Has the world draw an entity again, from the last frame's pose, and gives it the waypoints that it has left out.
   * @param {number} id
   */
  handBack(id) {
    const puppet = this.#find(id), world = this.#world, { tape } = this.#view.paths;
    if (!puppet) return;
    const { track } = puppet, drawn = track.newest?.tick ?? world.scene.tick, points = tape.at(id, world.scene.tick, tape.horizon)?.read(drawn, tape.horizon, []) ?? [];
    this.#drop(puppet);
    track.entity.owned = false;
    for (const point of points) {
      // No waypoint follows a rest, so the newest counts however old it is.
      if (point.tick <= drawn && !(point === points.at(-1) && point.marks & REST)) continue;
      const container = point.carrier ? world.lives.at(point.carrier, point) : null;
      if (container || !point.carrier) push(track, { ...point, tick: Math.max(point.tick, drawn + 1 / TICK_STEPS), container });
    }
  }

  /**
   * Lists what has become of an effect.
   * @param {"event" | "confirm" | "cancel"} type
   * @param {Effect} effect
   */
  tell(type, { id, name, data, projectile, spawned, serial: effect }) {
    const world = this.#world, { tick } = world.scene;
    if (!projectile) {
      const entity = world.lives.of(id).at(-1)?.entity;
      if (entity) world.events.push({ type, tick, id, entity, name, data, effect });
      return;
    }
    if (type === "event") {
      const track = Object.assign(new Track(this.#planner, -effect), { stage: SHOWN, start: -Infinity });
      const entity = Object.assign(track.entity, { kind: name, owned: true, state: /** @type {const} */ ("interpolated") });
      this.#list.push({ avatar: new Avatar(0, projectile), track, serial: effect, waits: false });
      world.entities.set(entity.id, entity);
      world.events.push({ type: "spawn", tick, entity, effect });
      return;
    }
    const puppet = /** @type {Puppet} */ (this.#list.find(({ serial }) => serial === effect)), { track, track: { entity } } = puppet;
    world.entities.delete(entity.id);
    world.events.push({ type, tick, id: spawned, entity, name, data, effect });
    if (type === "cancel" || world.lives.of(spawned).length) {
      entity.state = "hidden";
      world.events.push({ type: "despawn", tick, entity, effect });
      return this.#drop(puppet);
    }
    world.lives.add(spawned, Infinity, Object.assign(track, { id: spawned, active: true }));
    world.entities.set(spawned, Object.assign(entity, { id: spawned }));
    world.drawn.push(track);
    puppet.avatar.confirm(spawned);
  }
}
