import { axesOf, covers, isBoardable, placed, spotOf } from "./ground.js";

/** @import { Client } from "../client/driftless.js" */
/** @import { Destination } from "./destination.js" */
/** @import { Point } from "./ground.js" */

/** Units a second, and the time constant, in seconds, with which the player gets up to that. */
const SPEED = 11;
const EASE = 0.12;
/** The player has arrived once it has stayed within this many units of its destination for this many milliseconds. */
const NEAR = 0.25;
const SETTLE = 300;
/**
 * The share of its speed that the player keeps until it is aboard, or it would never catch a moving ship.
 * One that lags keeps less, or it would be across the deck before it is seen to board.
 */
const CHASE = 0.6;
const LAGGING_CHASE = 0.25;
const GOLDEN_ANGLE = 2.4;

/** Moves the visitor's player, on and off ships. */
export class Pilot {
  /** @type {Destination | null} */
  destination = null;
  /** When the player was last not near its destination. */
  #farAt = 0;
  #velocity = { x: 0, y: 0 };

  /**
   * Puts a new player a little way from where all the others start.
   * @param {Client} client
   */
  arrive(client) {
    const { player } = client, [a, b] = axesOf(client), angle = client.id * GOLDEN_ANGLE;
    if (!player || player.container) return;
    player.position[a] += 4 * Math.cos(angle);
    player.position[b] += 4 * Math.sin(angle);
  }

  /**
   * Returns the keys' direction, or else the way to the destination, which is shorter as the player gets near.
   * @param {Client} client
   * @param {Point} direction
   * @param {number} lag the seconds before steering shows in the player's position
   * @returns {Point}
   */
  wayOf(client, direction, lag) {
    const { player } = client, ship = this.destination?.ship, now = performance.now();
    if (direction.x || direction.y || !player || (ship && !isBoardable(ship))) this.destination = null;
    if (!this.destination || !player) return direction;
    const here = spotOf(axesOf(client), player), there = this.destination.point;
    const x = there.x - here.x, y = there.y - here.y, distance = Math.hypot(x, y);
    if (distance < NEAR) {
      if (now - this.#farAt > SETTLE + 1000 * lag) this.destination = null;
      return direction;
    }
    this.#farAt = now;
    const brakingDistance = 2 * SPEED * (EASE + lag), chase = lag ? LAGGING_CHASE : CHASE;
    const throttle = Math.min(distance / brakingDistance + (ship && player.container !== ship ? chase : 0), 1);
    return { x: (x / distance) * throttle, y: (y / distance) * throttle };
  }

  /**
   * Moves a player that the client owns.
   * @param {Client} client
   * @param {Point} direction
   * @param {number} seconds since the last frame
   */
  steer(client, direction, seconds) {
    const { player } = client, axes = axesOf(client), velocity = this.#velocity;
    if (!player) return;
    const here = spotOf(axes, player);
    const share = 1 - Math.exp(-seconds / EASE);
    velocity.x += (direction.x * SPEED - velocity.x) * share;
    velocity.y += (direction.y * SPEED - velocity.y) * share;

    // A little slack keeps a player on the rail from boarding in every other frame.
    const stays = player.container && covers(axes, player.container, here, 0.3);
    const ship = stays ? player.container : placed(client).find((other) => isBoardable(other) && covers(axes, other, here));
    if ((ship ?? null) !== player.container) player.board(ship ?? null);

    const speed = Math.hypot(velocity.x, velocity.y);
    if (speed < 0.05) return;
    const heading = Math.atan2(velocity.y, velocity.x) - (ship ? ship.yaw : 0), { position, rotation } = ship ? player.local : player;
    position[axes[0]] += Math.cos(heading) * speed * seconds;
    position[axes[1]] += Math.sin(heading) * speed * seconds;
    rotation.fill(0);
    rotation[3 - axes[0] - axes[1]] = Math.sin(heading / 2);
    rotation[3] = Math.cos(heading / 2);
  }
}
