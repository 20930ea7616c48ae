/** @import { SocketClass, Token } from "./connection.js" */

/**
 * How a client draws. Times are in seconds.
 * @typedef {object} Playback
 * @property {"adaptive" | "safe" | "fixed"} [delay] How far to stay behind the server.
 * @property {number} [interp] The least fixed delay, 0.1 by default.
 * @property {number} [interpRatio] The least fixed delay in send intervals, 2 by default.
 * @property {"linear" | "smooth"} [curve] The server's by default.
 * @property {"reported" | "estimated" | "off"} [extrapolate] The server's by default.
 * @property {number} [maxExtrapolation] By default 0.25, and down to 0.055 for an entity that moves abruptly.
 * @property {number} [correction] The time constant with which a wrong guess fades: by default 0.1, and a third less for such an entity.
 * @property {number} [sendRate] Asks for fewer snapshots a second.
 */

/**
 * @typedef {object} ClientOptions
 * @property {Token} [token] For a server that wants one. A function is asked before each attempt to connect.
 * @property {Playback} [playback]
 * @property {Record<string, VariableKind>} [vars] Variables that the server must have, or the client closes.
 * @property {object[]} [use] Extensions, such as a `Components`. Each serves one client.
 * @property {number} [poseRate] Owned entities' poses per second. The server's send rate by default.
 * @property {SocketClass} [WebSocket] The global one by default. Node 20 has none.
 * @property {() => number} [now] The clock, in milliseconds. `performance.now` by default.
 */

/** @typedef {"number" | "vector" | "angle" | "loop" | "step"} VariableKind */

/**
 * The settings in force: the server's, under the client's playback.
 * @typedef {Required<Playback> & {
 *   tickRate: number, up: "z" | "y", snapDistance: number, minRatio: number, maxRatio: number,
 *   vars: Record<string, VariableKind>,
 * }} Settings
 */

/**
 * The settings, with what only the client itself reads. Where `maxExtrapolation` or `correction` has been left out, its
 * default is only the most, and an entity that moves abruptly learns a smaller one.
 * @typedef {Settings & {sourceRate: number, learnsReach: boolean, learnsCorrection: boolean}} Rules
 */

/** The seconds for which a steady entity is guessed by default. */
export const WHOLE_REACH = 0.25;

/** @type {Record<string, string[]>} */
const CHOICES = {
  up: ["z", "y"],
  curve: ["linear", "smooth"],
  extrapolate: ["reported", "estimated", "off"],
  delay: ["adaptive", "safe", "fixed"],
};
const KINDS = ["number", "vector", "angle", "loop", "step"];

/**
 * Throws a RangeError unless a rule holds.
 * @param {unknown} holds
 * @param {string} message
 * @returns {asserts holds}
 */
export function check(holds, message) {
  if (!holds) throw new RangeError(message);
}

/**
 * @param {unknown} value
 * @returns {value is number} Whether no arithmetic on it can overflow.
 */
export const isBounded = (value) => typeof value === "number" && Math.abs(value) <= 1e18;

/**
 * @param {unknown} value
 * @returns {value is number[]}
 */
export const isVector = (value, length = 3) => Array.isArray(value) && value.length === length && value.every(isBounded);

/**
 * @param {string} name
 * @param {unknown} value
 * @param {number} least
 */
export function checkNumber(name, value, least) {
  check(isBounded(value) && value >= least, `${name} is ${value}: it must be a number from ${least}`);
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string[]} choices
 */
function checkChoice(name, value, choices) {
  check(choices.includes(value), `${name} is ${value}: it must be one of ${choices}`);
}

/**
 * Lays settings over the defaults, and checks them.
 * @param {...object} layers Keys may be spelt as on the wire. Unknown ones are ignored.
 * @returns {Rules}
 */
export function settingsOf(...layers) {
  /** @type {Record<string, unknown>} */
  const settings = {
    tickRate: 20, sendRate: 0, sourceRate: 0, up: "z", curve: "linear", extrapolate: "reported", delay: "adaptive", interp: 0.1,
    interpRatio: 2, maxExtrapolation: undefined, correction: undefined, snapDistance: 0, minRatio: 0, maxRatio: 0, vars: {},
  };
  for (const [name, value] of layers.flatMap(Object.entries)) {
    const key = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), choices = CHOICES[key];
    if (value === undefined || !Object.hasOwn(settings, key)) continue;
    if (key === "vars") {
      for (const [variable, kind] of Object.entries(value)) checkChoice(`variable ${variable}`, kind, KINDS);
    } else if (choices) {
      checkChoice(name, value, choices);
    } else {
      checkNumber(name, value, key === "tickRate" ? 0.001 : 0);
    }
    settings[key] = value;
  }
  settings.learnsReach = settings.maxExtrapolation === undefined;
  settings.learnsCorrection = settings.correction === undefined;
  settings.maxExtrapolation ??= WHOLE_REACH;
  settings.correction ??= 0.1;
  settings.sendRate ||= settings.tickRate;
  settings.sourceRate ||= settings.sendRate;
  return /** @type {Rules} */ (settings);
}
