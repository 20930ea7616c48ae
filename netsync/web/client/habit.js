// A drone that is guessed for long stays near its path, and a shooter's player runs
// into a wall. What tells them apart is that the player's path has had kinks that are
// large beside its speed. So each track notes its kinks as its waypoints come.

import { kinks } from "./curve.js";
import { copy, doubles, ZERO } from "./pose.js";
import { distance } from "./snap.js";
import { REST, TELEPORT } from "./waypoint.js";

/** @import { Track } from "./track.js" */
/** @import { Waypoint } from "./waypoint.js" */

/** The seconds over which the size of a kink fades to nothing. */
const KINK_MEMORY = 20;
/** An entity turns from steady to abrupt as a kink's size rises from one of these shares of the speed to the other. */
const SMALL_KINK = 0.3, LARGE_KINK = 0.6;

// Working memory.
const slope = doubles(3);

export class Habit {
  /** The mean velocity into the newest waypoint, per tick, if it is known. */
  slope = doubles(3);
  known = false;
  /** The largest recent change of velocity, and its tick. */
  size = NaN;
  tick = NaN;
  /** What is left of that size at the newest waypoint. */
  left = NaN;
  /** From 0 for a steady entity to 1. */
  abruptness = NaN;
}

/** @param {Track} track */
function fadeKink({ habit, newest, planner }) {
  habit.left = habit.size * Math.max(1 - (/** @type {Waypoint} */ (newest).tick - habit.tick) / (KINK_MEMORY * planner.scene.settings.tickRate), 0) || 0;
}

/**
 * Notes the step to a waypoint that has just been appended.
 * @param {Track} track
 * @param {Waypoint} a
 * @param {Waypoint} b
 */
export function learn(track, a, b) {
  const { habit } = track;
  for (let i = 0; i < 3; i++) slope[i] = (b.pose[i] - a.pose[i]) / (b.tick - a.departure);
  const size = distance(slope, habit.slope);
  const kinked = habit.known && kinks(slope, habit.slope);
  const jumps = b.marks & TELEPORT || a.container !== b.container || (kinked && b.breaks);
  fadeKink(track);
  if (kinked && !jumps && size > habit.left) {
    habit.size = size;
    habit.tick = b.tick;
  }
  habit.known = !jumps || !!(b.marks & REST);
  copy(habit.slope, b.marks & REST ? ZERO : slope);
}

/**
 * Sets a track's `habit.abruptness`.
 * @param {Track} track
 * @param {number[]} velocity at which it moves on, per tick
 */
export function judge(track, velocity) {
  const { habit } = track;
  fadeKink(track);
  const share = habit.left / distance(velocity, ZERO) || 0;
  habit.abruptness = Math.min(Math.max((share - SMALL_KINK) / (LARGE_KINK - SMALL_KINK), 0), 1);
}
