import { sizeOf, spotOf, toGround, toLocal } from "./ground.js";

/** @import { Entity } from "../client/driftless.js" */
/** @import { Point } from "./ground.js" */

/** A place on a deck is at least this many units from the rail, so that the player does not step over. */
const RAIL_CLEARANCE = 0.6;

/** Where a tap has sent the player: a point on the ground, or one on a deck, which moves with its ship. */
export class Destination {
  /** @readonly */
  ship;
  #axes;
  /** In the ship's space, if there is a ship. */
  #point;

  /**
   * @param {number[]} axes
   * @param {Point} point on the ground
   * @param {Entity} [ship] The destination is then the nearest point of its deck.
   */
  constructor(axes, point, ship) {
    this.ship = ship;
    this.#axes = axes;
    this.#point = point;
    if (!ship) return;
    const { x, y } = toLocal(spotOf(axes, ship), point);
    const [along, across] = (sizeOf(axes, ship) ?? [0, 0]).map((size) => Math.max(size / 2 - RAIL_CLEARANCE, 0));
    this.#point = { x: Math.min(Math.max(x, -along), along), y: Math.min(Math.max(y, -across), across) };
  }

  /** Where it is on the ground in this frame. */
  get point() {
    return this.ship ? toGround(spotOf(this.#axes, this.ship), this.#point) : this.#point;
  }

  /** @param {Point} delta */
  shift({ x, y }) {
    if (!this.ship) this.#point = { x: this.#point.x + x, y: this.#point.y + y };
  }
}
