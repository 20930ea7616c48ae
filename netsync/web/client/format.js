// The numbers that both directions of the binary protocol share.

import { check } from "./settings.js";

// The code before each record.
export const UPDATE = 0;
export const END = 1;
export const SKIP = 2;
export const KEYFRAME = 3;
export const DESPAWN = 4;
export const EVENT = 5;
export const INPUT = 6;
export const LINE = 7;
export const PART = 8;
export const COMPONENT = 9;
export const COMMANDS = 10;
export const STATE = 11;
export const EFFECT = 12;

// The flags of an item that are not marks of its waypoint.
export const HAS_VARIABLES = 1;
export const HAS_TICK = 2;
export const MORE = 4;
export const HAS_FORM = 64;
export const HAS_CONTAINER = 256;

/** Ticks travel in whole 256ths. */
export const TICK_STEPS = 256;
/** The bound on a position, in steps of the precision. */
export const MAX_PART = 2 ** 46;

/**
 * Throws unless a message keeps a rule of the protocol. A game has no remedy for
 * any of them, so they share their words, and the stack says which one it was.
 * @param {unknown} holds
 * @returns {asserts holds}
 */
export function wellFormed(holds) {
  check(holds, "a message is malformed");
}

/**
 * How many steps make one unit of a position, of a rotation, and of a container's finer rotation.
 * @typedef {[position: number, rotation: number, fine: number]} Steps
 */

/**
 * @param {{precision?: number, rotation_bits?: number}} welcome
 * @returns {Steps}
 */
export function stepsOf({ precision = 0.001, rotation_bits: bits = 11 }) {
  wellFormed(precision >= 1e-9 && precision <= 1000 && bits >= 6 && bits <= 24);
  return [1 / precision, (2 ** (bits - 1) - 1) * Math.sqrt(2), (2 ** (bits + 7) - 1) * Math.sqrt(2)];
}
