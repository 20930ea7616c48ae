/** @import { Client, Entity } from "../client/driftless.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {heading: number}} Spot */

/** The kinds that have a size on the map, as length and width at a scale of 1. All else is a marker. */
const SIZES = new Map([["ship", [8, 4]], ["dock", [1, 1]]]);

/**
 * Which parts of a position are across and up the map, whichever way is up in the world.
 * @param {Client} client
 */
export const axesOf = (client) => (client.settings.up === "y" ? [2, 0] : [0, 1]);

/**
 * Returns a pose as it is seen from above.
 * @param {number[]} axes
 * @param {{position: readonly number[], rotation: readonly number[]}} pose
 * @returns {Spot}
 */
export function spotOf([a, b], { position, rotation: q }) {
  const up = 3 - a - b;
  return { x: position[a], y: position[b], heading: Math.atan2(q[3] * q[up] + q[a] * q[b], 0.5 - q[up] ** 2 - q[b] ** 2) };
}

/**
 * Returns a point on the ground as seen from a spot: x is ahead of it, and y to its left.
 * @param {Spot} spot
 * @param {Point} point
 */
export function toLocal({ x, y, heading }, point) {
  const cos = Math.cos(heading), sin = Math.sin(heading);
  return { x: (point.x - x) * cos + (point.y - y) * sin, y: (point.y - y) * cos - (point.x - x) * sin };
}

/**
 * Undoes {@link toLocal}.
 * @param {Spot} spot
 * @param {Point} local
 */
export function toGround({ x, y, heading }, local) {
  const cos = Math.cos(heading), sin = Math.sin(heading);
  return { x: x + local.x * cos - local.y * sin, y: y + local.x * sin + local.y * cos };
}

/**
 * Returns an entity's length and width, unless it is a marker.
 * @param {number[]} axes
 * @param {Entity} entity
 */
export const sizeOf = (axes, entity) => SIZES.get(entity.kind)?.map((size, i) => size * entity.scale[axes[i]]);

/**
 * Says whether a point is on a ship's deck or a dock.
 * @param {number[]} axes
 * @param {Entity} entity
 * @param {Point} point
 */
export function covers(axes, entity, point, margin = 0) {
  const size = sizeOf(axes, entity), { x, y } = toLocal(spotOf(axes, entity), point);
  return !!size && Math.abs(x) < size[0] / 2 + margin && Math.abs(y) < size[1] / 2 + margin;
}

/** @param {Entity} entity */
export const isBoardable = ({ kind, container, state }) => kind === "ship" && !container && state !== "hidden";

/** @param {Entity} entity */
export const nameOf = ({ owned, kind, id }) => (owned ? "you" : `${kind || "entity"} ${id}`);

/**
 * Returns the entities that have a pose.
 * @param {Client} client
 */
export const placed = (client) => [...client.entities.values()].filter(({ state }) => state !== "hidden");
