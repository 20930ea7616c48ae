import { axesOf, covers, placed, spotOf } from "./ground.js";

/** @import { Client } from "../client/driftless.js" */
/** @import { Point } from "./ground.js" */

/** Units a second, and the time constant, in seconds, with which the player gets up to that. */
const SPEED = 11;
const EASE = 0.12;
const GOLDEN_ANGLE = 2.4;

/** Moves the visitor's player, on and off ships. */
export class Pilot {
  /**
   * Where a tap has sent the player.
   * @type {Point | null}
   */
  destination = null;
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
   * Returns the keys' direction, or else the way to the destination.
   * @param {Client} client
   * @param {Point} direction
   * @returns {Point}
   */
  wayOf(client, direction) {
    if (direction.x || direction.y) this.destination = null;
    if (!this.destination || !client.player) return direction;
    const here = spotOf(axesOf(client), client.player);
    const x = this.destination.x - here.x, y = this.destination.y - here.y, distance = Math.hypot(x, y);
    if (distance < SPEED * EASE) this.destination = null;
    return this.destination ? { x: x / distance, y: y / distance } : direction;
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
    const ship = stays ? player.container : placed(client).find((other) => other.kind === "ship" && !other.container && covers(axes, other, here));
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
