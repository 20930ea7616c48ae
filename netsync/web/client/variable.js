import { bytesOf } from "./bits.js";
import { doubles } from "./pose.js";
import { check, isBounded, isVector } from "./settings.js";
import { MAX_WAYPOINTS, REST, TELEPORT } from "./waypoint.js";

/** @import { Scene } from "./scene.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Track } from "./track.js" */

const MAX_TEXT = 1024;

/** @typedef {number | boolean | string | null | number[]} Value */

/**
 * One entity's values of one variable, by tick.
 * @typedef {object} Series
 * @property {{tick: number, value: Value, marks: number}[]} keys
 * @property {boolean} begun It had a value before the first key.
 * @property {boolean} ours The game has set it, so the server only echoes it.
 * @property {boolean} due It has changed since it was last sent.
 * @property {number[]} vector Where a vector is sampled to.
 */

/**
 * Returns a track's series of a variable, which may be new.
 * @param {Track} track
 * @param {string} name
 */
export function seriesOf(track, name) {
  /** @type {Map<string, Series>} */
  const variables = (track.variables ??= new Map());
  let series = variables.get(name);
  if (!series) variables.set(name, (series = { keys: [], begun: false, ours: false, due: false, vector: doubles(3) }));
  return series;
}

/**
 * Returns how many of a sorted list lie at or before a tick.
 * @param {{tick: number}[]} list
 * @param {{tick: number}} until
 */
export function countUpTo(list, { tick }) {
  let low = 0, high = list.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Throws unless a variable can take a value.
 * @param {Settings} settings
 * @param {string} name
 * @param {Value} value
 */
export function checkValue({ vars }, name, value) {
  const kind = Object.hasOwn(vars, name) ? vars[name] : "undeclared";
  const fits = kind === "step"
    ? value === null || value === !!value || isBounded(value) || (typeof value === "string" && bytesOf(value).length <= MAX_TEXT)
    : kind === "vector" ? isVector(value) : kind !== "undeclared" && isBounded(value);
  if (!fits) check(false, `the ${kind} variable ${name} cannot take ${value}`);
}

/**
 * Adds a value, by the rules for a waypoint.
 * @param {Scene} scene
 * @param {Series} series
 * @param {Series["keys"][0]} key
 */
export function pushValue(scene, series, key) {
  const { keys } = series, consumed = countUpTo(keys, scene);
  for (let i = Math.max(consumed - 1, keys.length - MAX_WAYPOINTS); i > 0; i--) series.begun = !!keys.shift();
  const at = countUpTo(keys, key);
  if (at && keys[at - 1].tick === key.tick) keys[at - 1] = key;
  else if (at === keys.length) keys.push(key);
  else if (at || !(consumed || series.begun)) keys.splice(at, 0, key);
}

/**
 * Returns the value at the render tick. There is none before the first.
 * @param {Scene} scene
 * @param {Series} series
 * @param {string} name
 */
export function sampleValue(scene, { keys, begun, vector }, name) {
  const { tick, settings } = scene, kind = settings.vars[name], at = countUpTo(keys, scene);
  if (!at) return begun ? keys[0].value : undefined;
  const a = keys[at - 1];
  if (at === keys.length || kind === "step" || keys[at].marks & TELEPORT) return a.value;
  const b = keys[at], start = a.marks & REST ? Math.max(a.tick, b.tick - settings.tickRate / settings.sourceRate) : a.tick;
  if (tick <= start) return a.value;
  const t = (tick - start) / (b.tick - start);
  if (kind === "vector") {
    const from = /** @type {number[]} */ (a.value), to = /** @type {number[]} */ (b.value);
    for (let i = 0; i < 3; i++) vector[i] = from[i] + (to[i] - from[i]) * t;
    return vector;
  }
  const from = /** @type {number} */ (a.value), to = /** @type {number} */ (b.value);
  const period = kind === "angle" ? 2 * Math.PI : kind === "loop" ? 1 : Infinity, step = to - from;
  if (Math.abs(step) <= period / 2) return from + step * t;
  // The short way crosses the seam. The result is wrapped as the ends are:
  // about zero if one is negative, and otherwise up from zero.
  let value = from + (step - period * Math.round(step / period)) * t;
  value -= period * Math.round(value / period);
  return value < 0 && from >= 0 && to >= 0 ? (value + period) % period : value;
}
