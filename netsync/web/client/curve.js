import { copy, doubles, ZERO } from "./pose.js";
import { distance } from "./snap.js";
import { CONVERTED, REST } from "./waypoint.js";

/** @import { Segment } from "./segment.js" */
/** @import { Waypoint } from "./waypoint.js" */

/** The square of how much the velocity must change, as a share of the larger, to count as a stop or a bounce. */
const KINK_SQUARED = 0.49;

// Under a steady acceleration, the velocities at a curve's ends differ from its slope by
// equal and opposite amounts. A landing, or a slide into a wall, makes them lopsided.
// The figures are odd so that no path in whole steps of the wire lies exactly on one.
/** The share of their difference over which their sum is lopsided: on an axis that slows, and on one that reverses. */
const LOPSIDED_STOP = 0.2513, LOPSIDED_TURN = 0.3251;
/** The share of their difference under which a velocity counts as none. */
const LEVEL_SHARE = 0.00103;
/** The share of the slope under which a bend does no harm, and over which one between reported velocities may be a contact. */
const SLIGHT_BEND = 0.0103, SHARP_BEND = 0.2513;

/** The mean velocity between two waypoints, and how many ticks that took. With no span there is none. */
class Leg {
  slope = doubles(3);
  span = NaN;
}

// Working memory: three legs in a row, and the velocities at a segment's ends.
const earlier = new Leg(), before = new Leg(), current = new Leg();
const leave = doubles(3), arrive = doubles(3);

/**
 * Finds the leg that ends at a waypoint, and returns the one that starts it.
 * There is none across a teleport or a crossing, and an entity that was at rest
 * has stood still for ever.
 * @param {Leg} leg
 * @param {Waypoint | null} b
 */
function legInto(leg, b) {
  const a = b?.prev;
  leg.span = 0;
  copy(leg.slope, ZERO);
  if (b && b.marks & REST) {
    leg.span = Infinity;
  } else if (a && a.container === b.container && !b.breaks && !((a.marks | b.marks) & CONVERTED)) {
    leg.span = b.tick - a.departure;
    for (let i = 0; i < 3; i++) leg.slope[i] = (b.pose[i] - a.pose[i]) * (1 / leg.span);
    return a;
  }
  return null;
}

/**
 * Writes the velocity at a leg's end: the slope there of the parabola through
 * it and the leg before.
 * @param {number[]} out
 * @param {Leg} leg
 * @param {Leg} previous
 */
function tangent(out, { slope, span }, previous) {
  const k = previous.span ? span / (span + previous.span) : 0;
  for (let i = 0; i < 3; i++) out[i] = slope[i] + (slope[i] - previous.slope[i]) * k;
}

/**
 * Keeps one axis of a velocity between 0 and 3 times the slope, which is what a
 * cubic needs to stay between its ends.
 * @param {number[]} velocity
 * @param {number[]} slope
 * @param {number} i
 */
function limit(velocity, slope, i) {
  velocity[i] = Math.min(Math.max(velocity[i], Math.min(0, 3 * slope[i])), Math.max(0, 3 * slope[i]));
}

/**
 * Says whether a path breaks between two velocities. It sums its own squares, since
 * `distance` returns a boxed number wherever the engine does not inline it.
 * @param {number[]} a
 * @param {number[]} b
 */
export const kinks = (a, b) =>
  (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 > KINK_SQUARED * Math.max(a[0] ** 2 + a[1] ** 2 + a[2] ** 2, b[0] ** 2 + b[1] ** 2 + b[2] ** 2);

/**
 * If the path breaks between two legs, limits a velocity on every axis.
 * @param {number[]} velocity
 * @param {Leg} leg
 * @param {Leg} previous
 */
function limitAtKink(velocity, { slope }, previous) {
  if (previous.span && kinks(slope, previous.slope)) for (let i = 0; i < 3; i++) limit(velocity, slope, i);
}

/**
 * Limits both ends of the current leg on each axis that has met a surface.
 * @param {number[] | null} reported Not null if both velocities are. One then lies along the surface, at any angle.
 */
function stopAtContacts(reported) {
  const { slope } = current, size = Math.sqrt(slope[0] ** 2 + slope[1] ** 2 + slope[2] ** 2);
  if (reported && distance(leave, arrive) > SHARP_BEND * size) {
    // A cubic bends only one way while neither end differs more than twice as much as the other.
    const early = distance(leave, slope), late = distance(arrive, slope), larger = early > late ? leave : arrive;
    const share = (2 * Math.min(early, late)) / Math.max(early, late);
    for (let i = 0; share < 1 && i < 3; i++) larger[i] = slope[i] + (larger[i] - slope[i]) * share;
  }
  for (let i = 0; i < 3; i++) {
    const own = Math.abs(slope[i]), skew = Math.abs(leave[i] + arrive[i] - 2 * slope[i]), spread = Math.abs(leave[i] - arrive[i]);
    const touches = reported
      ? Math.min(Math.abs(leave[i]), Math.abs(arrive[i])) < LEVEL_SHARE * spread
      : Math.max(skew, spread) > Math.max(own, SLIGHT_BEND * size) &&
        (skew > (leave[i] * slope[i] > LEVEL_SHARE * own * own ? LOPSIDED_STOP : LOPSIDED_TURN) * spread || own < LEVEL_SHARE * spread);
    if (!touches) continue;
    limit(leave, slope, i);
    limit(arrive, slope, i);
  }
}

/**
 * Writes the velocity with which the curve reaches a waypoint, and returns the
 * one from which a leg leads there, or null.
 * @param {number[]} out
 * @param {Waypoint | null} waypoint
 */
export function endVelocity(out, waypoint) {
  const start = legInto(before, waypoint);
  if (start) {
    legInto(earlier, start);
    tangent(out, before, earlier);
    limitAtKink(out, before, earlier);
  }
  return start;
}

/**
 * Bends a line into a cubic. Each end's velocity is the reported one, or else
 * comes from that waypoint and the two before it, so the shape depends on
 * nothing after the segment's end.
 * @param {Segment} segment
 * @param {Waypoint | null} start null if it was in another container
 * @param {number[] | null} reportedStart
 * @param {number[] | null} reportedEnd
 */
export function curve(segment, start, reportedStart, reportedEnd) {
  const { rate } = segment, bend = (segment.bend = segment.ownBend ??= doubles(6));
  const perTick = 1 / (current.span = segment.until - segment.start);
  copy(current.slope, rate);
  if (!endVelocity(leave, start)) copy(leave, before.span ? before.slope : rate);
  tangent(arrive, current, before);
  if (reportedStart) copy(leave, reportedStart);
  if (reportedEnd) copy(arrive, reportedEnd);
  limitAtKink(leave, current, before);
  limitAtKink(arrive, current, before);
  stopAtContacts(reportedStart && reportedEnd);
  for (let i = 0; i < 3; i++) {
    const early = leave[i] - rate[i], late = arrive[i] - rate[i];
    rate[i] = leave[i];
    bend[i] = -(late + 2 * early) * perTick;
    bend[i + 3] = (early + late) * perTick * perTick;
  }
}
