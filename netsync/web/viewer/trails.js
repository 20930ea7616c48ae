import { axesOf, spotOf } from "./ground.js";

/** @import { Client, Entity } from "../client/driftless.js" */
/** @import { Point, Spot } from "./ground.js" */

/**
 * Where an entity has been drawn, and the updates that came for it, oldest first.
 * @typedef {object} Trail
 * @property {(Point & {tick: number, guessed: boolean, jump: boolean})[]} drawn
 * @property {(Spot & {tick: number, rest: boolean, teleport: boolean, aboard: boolean})[]} raw
 */

/** How many seconds a trail lasts. */
export const TRAIL_SPAN = 2.6;
/** Past this many entities, the later ones have no trail. */
const MAX_TRAILS = 200;

export class Trails {
  /** @type {Map<Entity, Trail>} */
  #trails = new Map();
  #snapshots = 0;

  /** @param {Entity} entity */
  of(entity) {
    return this.#trails.get(entity);
  }

  /** @param {Entity} entity */
  forget(entity) {
    this.#trails.delete(entity);
  }

  /** @param {Point} delta */
  shift(delta) {
    for (const point of [...this.#trails.values()].flatMap(({ drawn, raw }) => [...drawn, ...raw])) {
      point.x += delta.x;
      point.y += delta.y;
    }
  }

  /**
   * Adds this frame.
   * @param {Client} client
   * @param {Entity[]} entities
   */
  follow(client, entities) {
    const axes = axesOf(client), tick = client.renderTick ?? 0, oldest = tick - TRAIL_SPAN * client.settings.tickRate;
    const arrived = client.stats.snapshots !== this.#snapshots;
    this.#snapshots = client.stats.snapshots;
    for (const entity of entities) {
      if (!this.#trails.has(entity) && (this.#trails.size < MAX_TRAILS || entity.owned)) this.#trails.set(entity, { drawn: [], raw: [] });
      const trail = this.#trails.get(entity);
      if (!trail) continue;
      const { drawn, raw } = trail, last = drawn.at(-1)?.tick ?? tick;
      for (const waypoint of arrived && !entity.owned ? entity.waypoints() : []) {
        const { rest, teleport, container } = waypoint;
        if (waypoint.tick > (raw.at(-1)?.tick ?? -Infinity)) raw.push({ ...spotOf(axes, waypoint), tick: waypoint.tick, rest, teleport, aboard: !!container });
      }
      // A passenger's path is its ship's, and would only crowd it.
      const jump = !!entity.container || raw.some((update) => update.teleport && update.tick > last && update.tick <= tick);
      drawn.push({ ...spotOf(axes, entity), tick, guessed: entity.state === "extrapolated", jump });
      while (drawn[0].tick < oldest || drawn.length > 1000) drawn.shift();
      while (raw.length > 1 && raw[0].tick < oldest) raw.shift();
    }
  }
}
