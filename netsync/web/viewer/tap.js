import { Destination } from "./destination.js";
import { axesOf, isBoardable, placed, sizeOf, spotOf, toLocal } from "./ground.js";
import { BOW } from "./shapes.js";

/** @import { Client, Entity } from "../client/driftless.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Point } from "./ground.js" */

/** How many pixels a tap may be from a marker, and outside a hull. */
const MARKER_SLACK = 18;
const HULL_SLACK = 8;

/**
 * Returns what a tap means. It selects what is under it, and sends the player
 * there if that is open ground or a ship, whoever stands on the deck.
 * @param {Client} client
 * @param {Camera} camera
 * @param {Point} pixel
 * @returns {{selected?: Entity, destination?: Destination}}
 */
export function readTap(client, camera, pixel) {
  const axes = axesOf(client), point = camera.toGround(pixel), entities = placed(client).filter(({ kind }) => kind !== "dock");
  const distances = entities.map((entity) => spotOf(axes, entity)).map(({ x, y }) => Math.hypot(x - point.x, y - point.y) * camera.scale);
  const nearest = entities[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), MARKER_SLACK))];
  const ship = entities.find((entity) => hullCovers(axes, entity, point, HULL_SLACK / camera.scale)), selected = nearest ?? ship;
  if (ship && isBoardable(ship)) return { selected, destination: new Destination(axes, point, ship) };
  return selected ? { selected } : { destination: new Destination(axes, point) };
}

/**
 * Says whether a point is on a ship as it is drawn, with the bow that reaches past its deck.
 * @param {number[]} axes
 * @param {Entity} entity
 * @param {Point} point
 * @param {number} margin
 */
function hullCovers(axes, entity, point, margin) {
  const size = sizeOf(axes, entity), { x, y } = toLocal(spotOf(axes, entity), point);
  return !!size && x > -size[0] / 2 - margin && x < size[0] * BOW + margin && Math.abs(y) < size[1] / 2 + margin;
}
