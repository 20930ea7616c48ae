// The step function with which `headless serve --demo` moves a player. It is StepSailor of cmd/internal/bots, in JavaScript.

/** @import { Step } from "../client/driftless.js" */
/** @typedef {{Move: number[], Jump: boolean}} Orders */

const SPEED = 14;
const GRIP = 8;
const JUMP_SPEED = 5;
const GRAVITY = 20;
const DECK_LENGTH = 4;
const DECK_WIDTH = 2;
const RAIL_SLACK = 0.3;

/**
 * @param {Step} step
 * @param {{Airborne: boolean}} sailor
 * @param {Orders} orders
 */
export function stepSailor(step, sailor, orders) {
  const { body } = step;
  if (sailor.Airborne) body.velocity[2] -= GRAVITY * step.seconds;
  else walk(step, orders);
  if (orders.Jump && !sailor.Airborne) {
    step.board(0);
    sailor.Airborne = true;
    body.velocity[2] = JUMP_SPEED;
  }
  for (let i = 0; i < 3; i++) body.position[i] += body.velocity[i] * step.seconds;
  if (body.position[2] <= 0) {
    sailor.Airborne = false;
    body.position[2] = body.velocity[2] = 0;
    step.board(deckUnder(step));
  }
}

/**
 * @param {Step} step
 * @param {Orders} orders
 */
function walk(step, { Move: [x, y] }) {
  const { body } = step, ship = step.sample(body.container);
  let way = [x, y, 0].map((part) => (part * SPEED) / Math.max(Math.hypot(x, y), 1));
  if (ship) way = ship.toLocal(way.map((part, i) => part + ship.position[i]));
  for (let i = 0; i < 3; i++) body.velocity[i] += (way[i] - body.velocity[i]) * GRIP * step.seconds;
  const heading = Math.atan2(way[1], way[0]);
  if (x || y) body.rotation = [0, 0, Math.sin(heading / 2), Math.cos(heading / 2)];
}

/** @param {Step} step */
function deckUnder(step) {
  /** @type {(at: readonly number[], slack: number) => boolean} */
  const covers = ([x, y], slack) => Math.abs(x) < DECK_LENGTH + slack && Math.abs(y) < DECK_WIDTH + slack;
  if (step.body.container && covers(step.body.position, RAIL_SLACK)) return step.body.container;
  const here = step.world().position;
  for (const ship of step.all("ship")) if (covers(ship.toLocal(here), 0)) return ship.id;
  return 0;
}
