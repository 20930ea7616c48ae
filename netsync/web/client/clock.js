// Turns the times at which snapshots arrive into a render tick that advances
// evenly and never runs backwards. This follows interp/clock*.go, which gives
// the reason for each constant. Inside, times are seconds since the first arrival.

import { Link, MAX_SPAN } from "./link.js";

/** @import { Arrival } from "./link.js" */
/** @import { Settings } from "./settings.js" */

// The share of snapshots that must be in time, over how long, and what is added.
const ADAPTIVE_SHARE = 0.91;
const ADAPTIVE_SPAN = 10;
const SAFE_SHARE = 0.995;
const MARGIN = 0.002;

// An arrival this early, or a tick this far behind the newest, needs others to bear it out.
const EARLY_GAP = 0.1;
const RESTART_GAP = 2;
const LEAP_WITNESSES = 4;

// The playhead's speed is steered within these bounds, unless it is far off.
const STEER_TIME = 0.25;
const MAX_STEER = 0.1;
const SAFE_CATCH_UP = 0.04;
const FAR_GAP = 0.2;
const STOP_GAP = 0.5;
const BRAKE_SPAN = 0.25;
const MAX_OVERRUN = 30;

export class Clock {
  /** How far it means to stay behind the freshest snapshot that the link delivers. */
  delay = 0;
  #settings;
  #link = new Link();
  #firstTick = NaN;
  #firstAt = NaN;
  #newest = NaN;
  /** How many doubted arrivals in a row agree with each other, and the last of them. */
  #witnesses = 0;
  /** @type {Arrival} */
  #doubted = { at: 0, offset: 0, active: 0 };
  /** The playhead's local time, which is NaN until a frame, and where it is in the sender's time. */
  #at = NaN;
  #position = NaN;
  /** The part of the error that a change of settings caused, which is steered away however large. */
  #excused = 0;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /**
   * Changes the settings. The render tick glides to the new delay.
   * @param {Settings} settings
   */
  configure(settings) {
    const before = this.delay;
    if (settings.tickRate !== this.#settings.tickRate) this.reset();
    this.#settings = settings;
    if (!this.#link.samples.length) return;
    this.#aim();
    this.#excused += Math.abs(this.delay - before);
  }

  /** Starts a new timeline. */
  reset() {
    this.#link = new Link();
    this.#newest = this.#at = NaN;
    this.delay = this.#witnesses = this.#excused = 0;
  }

  /**
   * Notes an arrival, and says whether the sender has restarted.
   * @param {number} tick
   * @param {number} now in milliseconds
   * @returns {boolean}
   */
  observe(tick, now) {
    const link = this.#link, count = link.samples.length, interval = 1 / this.#settings.sendRate;
    if (tick === this.#newest) return false;
    if (!count) {
      this.#firstTick = this.#newest = tick;
      this.#firstAt = now;
    }
    const at = this.#local(now), arrival = { at, offset: at - this.#seconds(tick), active: 0 };
    const early = -link.lateness(arrival), behind = this.#seconds(this.#newest) - this.#seconds(tick);
    const fellBack = behind > RESTART_GAP + 2 * interval, running = !isNaN(this.#at);
    let doubted = false;
    // A link can make a snapshot as late as it likes. It cannot make one early, or turn the ticks back.
    if (early > EARLY_GAP || fellBack) {
      const last = this.#doubted, moved = at - arrival.offset - (last.at - last.offset);
      if (moved < 1e-6 || Math.abs(arrival.offset - last.offset) > 1 + 2 * interval) this.#witnesses = 0;
      doubted = ++this.#witnesses < (fellBack || early > RESTART_GAP ? LEAP_WITNESSES : 2);
      this.#doubted = arrival;
    } else {
      this.#witnesses = 0;
    }
    // One arrival has no better claim than the next, until a frame rests on it.
    if ((fellBack && !doubted) || (count === 1 && !running && behind > RESTART_GAP)) {
      this.reset();
      this.observe(tick, now);
      return running;
    }
    if (!doubted) {
      link.add(arrival, interval);
      this.#newest = Math.max(this.#newest, tick);
      this.#aim();
    }
    return false;
  }

  /**
   * Returns the render tick of a frame, or NaN until a snapshot has come.
   * @param {number} now in milliseconds
   */
  advance(now) {
    const { floor, drift, at: aimedAt } = this.#link, { delay, tickRate } = this.#settings;
    if (isNaN(floor)) return NaN;
    const at = this.#local(now), elapsed = at - this.#at, newest = this.#seconds(this.#newest);
    const wanted = at - (floor + this.delay) - drift * (at - aimedAt), limit = newest + MAX_OVERRUN;
    if (isNaN(elapsed)) {
      this.#position = Math.min(wanted, limit);
      this.#excused = 0;
    } else if (elapsed > 0) {
      const position = this.#position, next = position + elapsed * (1 - drift), behind = wanted - next, overrun = position - newest;
      this.#excused = Math.min(this.#excused, Math.abs(behind));
      const far = Math.abs(behind) - this.#excused - FAR_GAP;
      const faster = delay === "safe" ? SAFE_CATCH_UP : MAX_STEER;
      const slower = behind < 0 && far > 0 ? Math.min(MAX_STEER + far / STOP_GAP, 1) : MAX_STEER;
      let steer = Math.min(Math.max(behind * Math.min(elapsed / STEER_TIME, 1), -slower * elapsed), faster * elapsed);
      if (behind > 0 && far > 0) steer = behind;
      else if (delay !== "fixed" && overrun > 0 && overrun < BRAKE_SPAN) steer = Math.min(steer, -MAX_STEER * Math.min(elapsed, BRAKE_SPAN));
      this.#position = Math.max(Math.min(next + steer, limit), position);
    }
    if (!(elapsed <= 0)) this.#at = at;
    return this.#firstTick + this.#position * tickRate;
  }

  /** A segment can be drawn once its end has arrived, so even a perfect link needs one send interval. */
  #aim() {
    const { delay: kind, sendRate, interp, interpRatio, minRatio, maxRatio } = this.#settings, interval = 1 / sendRate;
    const delay = kind === "fixed"
      ? Math.max(interp, interpRatio * interval)
      : interval + (kind === "safe" ? this.#link.jitter(SAFE_SHARE, MAX_SPAN) : this.#link.jitter(ADAPTIVE_SHARE, ADAPTIVE_SPAN)) + MARGIN;
    this.delay = Math.max(Math.min(delay, maxRatio * interval || Infinity), minRatio * interval);
  }

  /**
   * Whole nanoseconds, as in Go, so that the two decide alike at a threshold.
   * @param {number} now
   */
  #local(now) {
    return Math.round((now - this.#firstAt) * 1e6) / 1e9;
  }

  /** @param {number} tick */
  #seconds(tick) {
    return (tick - this.#firstTick) / this.#settings.tickRate;
  }
}
