// The step functions of sailor.go and ship.go, in JavaScript. If the two differ, the console says in which field.

/** @import { Step } from "driftless" */
/** @typedef {{Airborne: boolean, Ammo: number, Reload: number, Refill: number}} Sailor */
/** @typedef {{Move: number[], Aim: number[], Fire: boolean, Jump: boolean, Throw: boolean, Use: boolean}} Orders */
/** @typedef {{Name: string, Health: number, Kills: number, Deaths: number}} Standing */

const RUN_SPEED = 7, SWIM_SPEED = 5, JUMP_SPEED = 7, GRAVITY = 18, GROUND_GRIP = 12, AIR_GRIP = 0.8;
const GRENADE_COST = 3, RELOAD_STEPS = 18, REFILL_STEPS = 50, THROW_RANGE = 20, FUSE_SECONDS = 1;
const CRUISE_SPEED = 3, THROTTLE_SPEED = 5, TURN_RATE = 0.7, BERTH = 13, WHEEL_REACH = 2;
export const FULL_POUCH = 6, MUSKET_RANGE = 24, SAILOR_RADIUS = 0.6, DECK_LENGTH = 6, DECK_WIDTH = 2.4, WHEEL = -4.5, REEF = 32;

/** @type {(value: number, limit: number) => number} */
const within = (value, limit) => Math.max(-limit, Math.min(value, limit));
/** @param {number} radians */
const yaw = (radians) => [0, 0, Math.sin(radians / 2), Math.cos(radians / 2)];
/** @param {readonly number[]} place On a ship. */
export const atWheel = ([x, y, z]) => Math.hypot(x - WHEEL, y, z) < WHEEL_REACH;

/** @type {(step: Step, sailor: Sailor, orders: Orders) => void} */
export function stepSailor(step, sailor, orders) {
  move(step, sailor, orders);
  fight(step, sailor, orders);
  if (orders.Use && step.body.container && atWheel(step.body.position)) step.emit("wheel");
}

/** @type {typeof stepSailor} */
function move(step, sailor, orders) {
  const { body, seconds } = step, way = underfoot(step, orders.Move), length = Math.max(Math.hypot(...way), 1);
  const speed = sailor.Airborne || body.container ? RUN_SPEED : SWIM_SPEED, grip = sailor.Airborne ? AIR_GRIP : GROUND_GRIP;
  for (let i = 0; i < 2; i++) body.velocity[i] += ((way[i] * speed) / length - body.velocity[i]) * grip * seconds;
  if (orders.Jump && !sailor.Airborne) {
    step.board(0);
    sailor.Airborne = true;
    body.velocity[2] = JUMP_SPEED;
  }
  if (sailor.Airborne) body.velocity[2] -= GRAVITY * seconds;
  for (let i = 0; i < 3; i++) body.position[i] += body.velocity[i] * seconds;
  if (body.position[2] <= 0) {
    sailor.Airborne = false;
    body.position[2] = body.velocity[2] = 0;
    findFooting(step);
  }
  if (orders.Aim[0] || orders.Aim[1]) {
    const [x, y] = underfoot(step, orders.Aim);
    body.rotation = yaw(Math.atan2(y, x));
  }
}

/** @type {(step: Step, direction: number[]) => number[]} */
function underfoot(step, [x, y]) {
  const ship = step.sample(step.body.container);
  return ship ? ship.toLocal([ship.position[0] + x, ship.position[1] + y, ship.position[2]]) : [x, y, 0];
}

/** @param {Step} step */
function findFooting(step) {
  const { container, position } = step.body;
  if (container) {
    position[0] = within(position[0], DECK_LENGTH);
    position[1] = within(position[1], DECK_WIDTH);
    return;
  }
  for (const ship of step.all("ship")) {
    const [x, y] = ship.toLocal(step.world().position);
    if (Math.abs(x) < DECK_LENGTH && Math.abs(y) < DECK_WIDTH && step.board(ship.id)) return;
  }
}

/** @type {typeof stepSailor} */
function fight(step, sailor, orders) {
  sailor.Reload = Math.max(sailor.Reload - 1, 0);
  if (sailor.Ammo < FULL_POUCH && sailor.Reload === 0) sailor.Refill++;
  if (sailor.Refill >= REFILL_STEPS) {
    sailor.Ammo++;
    sailor.Refill = 0;
  }
  if (orders.Throw && sailor.Ammo >= GRENADE_COST) {
    sailor.Ammo -= GRENADE_COST;
    throwGrenade(step, orders.Aim);
  } else if (orders.Fire && sailor.Ammo > 0 && sailor.Reload === 0) {
    sailor.Ammo--;
    sailor.Reload = RELOAD_STEPS;
    step.emit("shot", `${target(step)}`);
  }
}

/** @param {Step} step */
function target(step) {
  const muzzle = step.world();
  let hit = 0, nearest = MUSKET_RANGE;
  for (const other of step.all("sailor")) {
    const [ahead, aside] = muzzle.toLocal(other.position);
    if (ahead > 0 && ahead < nearest && Math.abs(aside) < SAILOR_RADIUS) [hit, nearest] = [other.id, ahead];
  }
  return hit;
}

/** @type {(step: Step, aim: number[]) => void} */
function throwGrenade(step, [x, y]) {
  const share = THROW_RANGE / Math.max(Math.hypot(x, y), THROW_RANGE) / FUSE_SECONDS;
  const velocity = [x * share, y * share, (GRAVITY * FUSE_SECONDS) / 2];
  step.spawn({ kind: "grenade", position: step.world().position, velocity, acceleration: [0, 0, -GRAVITY], seconds: FUSE_SECONDS });
}

/** @type {(step: Step, ship: {Heading: number, Speed: number, Turn: number}, helm: {Throttle: number, Rudder: number}) => void} */
export function stepShip(step, ship, helm) {
  const { body, seconds } = step, { position } = body;
  ship.Speed += (CRUISE_SPEED + within(helm.Throttle, 1) * THROTTLE_SPEED - ship.Speed) * seconds;
  ship.Turn += (within(helm.Rudder, 1) * TURN_RATE - ship.Turn) * 3 * seconds;
  ship.Heading += ship.Turn * seconds;
  body.rotation = yaw(ship.Heading);
  body.angularVelocity = [0, 0, ship.Turn];
  body.velocity = [Math.cos(ship.Heading) * ship.Speed, Math.sin(ship.Heading) * ship.Speed, 0];
  for (const other of step.all("ship")) {
    const away = position.map((part, i) => part - other.position[i]), push = Math.max(BERTH - Math.hypot(...away), 0) / 4;
    for (let i = 0; i < 3; i++) body.velocity[i] += away[i] * push;
  }
  const current = Math.max(Math.hypot(...position) - REEF, 0) / REEF;
  for (let i = 0; i < 3; i++) body.velocity[i] -= position[i] * current;
  for (let i = 0; i < 3; i++) position[i] += body.velocity[i] * seconds;
}
