// Turns the times at which snapshots arrive into a render tick that advances
// evenly and never runs backwards. This follows interp/clock*.go, which gives
// the reason for each constant. Inside, times are seconds since the first arrival.

import { Link, MAX_SPAN, STALL_GAP } from "./link.js";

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
const AHEAD_GAP = 0.005;
const AHEAD_TIME = 0.05;
const BEHIND_GAP = 0.04;
const BEHIND_TIME = 0.2;
const JUMP_GAP = 0.4;
const WAITED_GAP = 0.1;
const BRAKE_SPAN = 0.25;
const LEAST_OVERRUN = 0.25;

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
  #doubted = { at: 0, sent: 0 };
  /** The playhead's local time, which is NaN until a frame, and where it is in the sender's time. */
  #at = NaN;
  #position = NaN;
  /** Whether it has gone as far past the newest tick as it may, or a backlog is not all there. */
  #waiting = false;
  /** The part of its error that a change of delay caused, which is steered away gently however large. */
  #excused = 0;
  /** The delay beyond one send interval, and the part of that which the link does not call for. */
  #cover = 0;
  #spare = 0;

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
    this.#excused -= this.delay - before;
  }

  /** Starts a new timeline. */
  reset() {
    this.#link = new Link();
    this.#newest = this.#at = NaN;
    this.delay = this.#witnesses = 0;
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
    const at = this.#local(now), sent = this.#seconds(tick), arrival = { at, sent, active: 0, late: 0, least: Infinity };
    const early = -link.lateness(arrival), behind = this.#seconds(this.#newest) - sent;
    const fellBack = behind > RESTART_GAP + 2 * interval, running = !isNaN(this.#at);
    let doubted = false;
    // A link can make a snapshot as late as it likes, and a sender can hurry. Neither skips ticks to be early, or turns them back.
    if ((early > EARLY_GAP && -behind > 1.5 * interval) || fellBack) {
      const last = this.#doubted, moved = sent - last.sent;
      if (moved < 1e-6 || Math.abs(at - last.at - moved) > 1 + 2 * interval) this.#witnesses = 0;
      this.#witnesses++;
      doubted = this.#witnesses < (fellBack || early > RESTART_GAP ? LEAP_WITNESSES : 2);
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
      const before = this.#cover;
      link.add(arrival, interval * link.pace);
      this.#newest = Math.max(this.#newest, tick);
      this.#aim();
      this.#excused -= Math.min(this.#cover - before, STALL_GAP);
    }
    return false;
  }

  /**
   * Returns the render tick of a frame, or NaN until a snapshot has come.
   * @param {number} now in milliseconds
   */
  advance(now) {
    const { sent, floor, late, slipping, pace, noise, patience } = this.#link, { delay, tickRate, maxExtrapolation } = this.#settings;
    if (isNaN(floor)) return NaN;
    const at = this.#local(now), elapsed = at - this.#at, newest = this.#seconds(this.#newest);
    const overrun = Math.max(maxExtrapolation, LEAST_OVERRUN) + patience, limit = newest + overrun, slack = noise + this.#spare;
    // Until a backlog shows that the link was at fault, a late snapshot may be the sender's new time.
    const missed = sent < newest ? 0 : late - this.#cover, stalled = missed > overrun * Math.min(pace, 1);
    const setback = stalled ? late : slipping && !patience ? Math.max(missed, 0) : 0;
    const wanted = sent + (at - floor - this.delay - setback) / pace;
    if (isNaN(elapsed)) {
      this.#position = Math.min(wanted, limit);
      this.#excused = 0;
      this.#waiting = false;
    } else if (elapsed > 0) {
      const position = this.#position, behind = (wanted - position) * pace - elapsed, starved = position - newest;
      this.#excused = Math.min(Math.max(this.#excused, Math.min(behind, 0)), Math.max(behind, 0));
      const urgent = Math.abs(behind - this.#excused), faster = delay === "safe" ? SAFE_CATCH_UP : MAX_STEER;
      let steer = Math.min(Math.max(behind * Math.min(elapsed / STEER_TIME, 1), -MAX_STEER * elapsed), faster * elapsed);
      steer = behind < 0
        ? Math.min(steer, (AHEAD_GAP + slack - urgent) * Math.min(elapsed / AHEAD_TIME, 1))
        : Math.max(steer, (urgent - BEHIND_GAP) * Math.min(elapsed / BEHIND_TIME, 1));
      if (behind >= 0 && urgent > JUMP_GAP || this.#waiting && behind > WAITED_GAP) steer = behind;
      else if (delay !== "fixed" && starved > 0 && starved < BRAKE_SPAN) steer = Math.min(steer, -MAX_STEER * Math.min(elapsed, BRAKE_SPAN));
      const next = position + (elapsed + steer) / pace;
      this.#waiting = next > limit || stalled;
      this.#position = Math.max(Math.min(next, limit), position);
    }
    if (!(elapsed <= 0)) this.#at = at;
    return this.#firstTick + this.#position * tickRate;
  }

  /** A segment can be drawn once its end has arrived, so even a perfect link needs one send interval. */
  #aim() {
    const { delay: kind, sendRate, interp, interpRatio, minRatio, maxRatio } = this.#settings, link = this.#link, interval = link.pace / sendRate;
    if (kind === "safe") link.measure(SAFE_SHARE, MAX_SPAN);
    else link.measure(ADAPTIVE_SHARE, ADAPTIVE_SPAN);
    const needed = interval + link.jitter + link.unrest + MARGIN;
    const delay = kind === "fixed" ? Math.max(interp * link.pace, interpRatio * interval) : needed;
    this.delay = Math.max(Math.min(delay, maxRatio * interval || Infinity), minRatio * interval);
    this.#cover = Math.max(this.delay - interval - link.unrest, 0);
    this.#spare = Math.max(this.delay - needed, 0);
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
