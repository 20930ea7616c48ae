// Estimates a connection's transit time, jitter and drift from its arrivals.
// Times are in seconds. This follows interp/clock_link.go and clock_drift.go.

/**
 * One snapshot. Its offset is the local time of arrival less the sender's time:
 * the transit, plus a constant that nobody knows.
 * @typedef {object} Arrival
 * @property {number} at
 * @property {number} offset
 * @property {number} active How long snapshots had been flowing. Ages are measured in it, so a silence empties no window.
 */

/** How long the link must stay slower for that to count as its new transit time. */
const FLOOR_SPAN = 1.5;
/** The lateness past which a snapshot was stalled. No bearable delay covers that, so it is not jitter. */
const STALL_GAP = 0.15;
const MAX_SAMPLES = 2048;
export const MAX_SPAN = 20;
/** The length of a stretch whose quickest arrival stands for it. */
const DRIFT_STEP = 0.5;
/** The drift comes from the slopes between this many stretches, once there are the least. */
const DRIFT_SLOPES = 24;
const LEAST_SLOPES = 5;
const MAX_DRIFT = 0.1;

/** @param {number[]} numbers */
const sorted = (numbers) => Float64Array.from(numbers).sort();

export class Link {
  /** @type {Arrival[]} */
  samples = [];
  /** The time of the newest arrival, and the offset then of one that met no delay on the way. */
  at = NaN;
  floor = NaN;
  /** How fast the sender's clock loses against the local one. */
  drift = 0;
  #stalled = false;
  #stretchStart = -Infinity;
  /**
   * The quickest arrival of this stretch, and of the one before.
   * @type {Arrival | undefined}
   */
  #best;
  /** @type {Arrival | undefined} */
  #previous;
  /** @type {number[]} */
  #slopes = [];

  /**
   * How much later an arrival is than the link at its best.
   * @param {Arrival} arrival
   */
  lateness({ at, offset }) {
    return offset - (this.floor + this.drift * (at - this.at));
  }

  /**
   * @param {Arrival} arrival
   * @param {number} interval between snapshots
   */
  add(arrival, interval) {
    const { samples } = this, last = samples.at(-1), gap = Math.max(arrival.at - this.at, 0);
    // The backlog of a stall comes all at once, and counts as its last snapshot.
    const inBurst = this.#stalled && gap < interval / 4;
    if (last) arrival.active = last.active + Math.min(gap, Math.max(2 * interval, 0.1));
    if (inBurst) samples.pop();
    this.#stalled = samples.length > 0 && (inBurst || this.lateness(arrival) > STALL_GAP);
    this.at = arrival.at;
    this.#followDrift(arrival);
    samples.push(arrival);
    while (samples.length > MAX_SAMPLES || arrival.active - samples[0].active > MAX_SPAN) samples.shift();
    // The second lowest, once there are a few, so that one wrong tick cannot move it.
    const offsets = this.#offsets(Math.max(FLOOR_SPAN, 4 * interval));
    this.floor = offsets[offsets.length < 4 ? 0 : 1];
  }

  /**
   * The lateness that a share of the snapshots in the last span stayed within, stalls aside.
   * @param {number} share
   * @param {number} span
   */
  jitter(share, span) {
    const late = this.#offsets(span).map((offset) => offset - this.floor).filter((lateness) => lateness <= STALL_GAP);
    return Math.max(late.reverse()[Math.floor((1 - share) * late.length)] ?? 0, 0);
  }

  /**
   * The offsets that the recent samples would have if they were the newest, in rising order.
   * @param {number} span
   */
  #offsets(span) {
    const { samples } = this, since = samples[samples.length - 1].active - span;
    return sorted(samples.filter(({ active }) => active >= since).map(({ at, offset }) => offset + this.drift * (this.at - at)));
  }

  /** @param {Arrival} arrival */
  #followDrift(arrival) {
    const best = this.#best, previous = this.#previous, { drift } = this;
    if (best && arrival.at < this.#stretchStart + DRIFT_STEP) {
      if (arrival.offset - drift * arrival.at < best.offset - drift * best.at) this.#best = arrival;
      return;
    }
    if (best && previous) {
      if (this.#slopes.push((best.offset - previous.offset) / (best.at - previous.at)) > DRIFT_SLOPES) this.#slopes.shift();
      // The median, if nearly all lean one way. Jitter leans both ways, and a change of route leans once.
      const slopes = sorted(this.#slopes), count = slopes.length, dissent = Math.floor(count / 6);
      const agreed = count >= LEAST_SLOPES && (slopes[dissent] > 0 || slopes[count - 1 - dissent] < 0);
      this.drift = agreed ? Math.min(Math.max(slopes[count >> 1], -MAX_DRIFT), MAX_DRIFT) : 0;
    }
    this.#stretchStart = arrival.at;
    this.#previous = best;
    this.#best = arrival;
  }
}
