/** @import { State } from "./predict-wire.js" */

/** A pacer closes a gap to the server's clock in so many seconds, but runs at most so much fast or slow. */
const PACE_SECONDS = 5, MOST_DRIFT = 0.003;
/** One whose commands come before they are due runs slower by this share. */
const BACK_OFF = 0.05;
/** One that is so many seconds behind jumps. */
const LEAP_SECONDS = 0.25;

/** A client's clock, in steps. It follows the server's, as that was when the freshest states left. */
export class Pacer {
  clock = 0;
  rate = 0;
  /** How far the server's clock has lately been ahead, at best. */
  gap = 0;
  early = false;

  /** @param {State} state */
  set({ number, behind }) {
    this.clock = number + Math.max(behind, 0);
    this.gap = 0;
    this.early = false;
  }

  /**
   * Takes a state that has just come, and says whether the clock has jumped.
   * @param {State} state
   */
  hear(state) {
    const gap = state.number + state.behind - this.clock;
    if (gap > LEAP_SECONDS * this.rate) {
      this.set(state);
      return true;
    }
    // A state may come late but never early, so a rise counts for more than a fall.
    this.gap += (gap > this.gap ? 0.5 : 0.02) * (gap - this.gap);
    this.early = state.behind < -3;
    return false;
  }

  /** @param {number} seconds */
  pass(seconds) {
    const drift = this.early ? -BACK_OFF : Math.min(Math.max(this.gap / this.rate / PACE_SECONDS || 0, -MOST_DRIFT), MOST_DRIFT);
    this.clock += seconds * this.rate * (1 + drift);
  }
}
