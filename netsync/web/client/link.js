// Estimates a sender's pace, and a connection's transit time and jitter, from their arrivals. Times are
// in seconds. This follows interp/clock_{link,pace,stalls,clumps}.go, which give the reasons.

/**
 * One snapshot.
 * @typedef {object} Arrival
 * @property {number} at The local time.
 * @property {number} sent Its tick, in the sender's seconds.
 * @property {number} active How long snapshots had been flowing. Ages are measured in it, so a silence empties no window.
 * @property {number} late Its lateness by the last floor that it had a part in.
 * @property {number} least The lowest that `late` has been.
 */

const FLOOR_SPAN = 1.5;
const FLOOR_WOBBLE = 0.005;
const STEP_ARRIVALS = 4;
export const STALL_GAP = 0.15;
const MAX_SAMPLES = 2048;
export const MAX_SPAN = 20;

const MAX_PACE = 3;
const GROUPS = 5;
const MAX_GROUP = 64;
const WARY_GROUP = 8;
const STRAIGHTNESS = 8;
const MAX_UNREST = 0.1;
const UNREST_TIME = 2;
const NOISE_ARRIVALS = 32;
const MAX_NOISE = 0.1;

const LONG_STALL = 0.3;
const MAX_BACKLOG = 2;
const STALL_MEMORY = 60;
const ROUGH_JITTER = 0.003;
const PATIENCE = 8;
const MAX_PATIENCE = 5;

const CLUMP_GAP = 0.1;
const CLUMP_WEIGHT = 0.5;
const CLUMP_PROOF = 1.8;
const MAX_CLUMP_PROOF = 2.8;
const CLUMPS_KEPT = 16;

/** @param {number[]} numbers */
const sorted = (numbers) => new Float64Array(numbers).sort();

/**
 * How much longer one arrival took on its way than another, if the sender kept a pace.
 * @param {Arrival} a
 * @param {Arrival} b
 * @param {number} pace
 */
const since = (a, b, pace) => a.at - b.at - pace * (a.sent - b.sent);

/** @param {number} pace */
const isDeclared = (pace) => Math.abs(pace - 1) < 0.03;

export class Link {
  /** @type {Arrival[]} */
  samples = [];
  /** The last arrival's tick, when that was due if it met no delay on the way, and how much later it came. */
  sent = NaN;
  floor = NaN;
  late = 0;
  /** Whether the last two arrivals were late, and the last no less so. */
  slipping = false;
  /** Local seconds to one of the sender's, and the margin that its recent changes call for. */
  pace = 1;
  unrest = 0;
  /** How unevenly snapshots come, whatever the pace. */
  noise = 0;
  /** The lateness to cover, and how much longer than usual a silence is taken for the link's. */
  jitter = 0;
  patience = 0;
  #inBacklog = false;
  #slip = 0;
  #floorSince = 0;
  #paceSince = 0;
  #backlog = 0;
  #clumpProof = 0;
  #clumped = false;
  /** @type {number[]} */
  #clumps = [];

  /**
   * How much later an arrival is than the link at its best.
   * @param {Arrival} arrival
   */
  lateness({ at, sent }) {
    return at - this.pace * (sent - this.sent) - this.floor;
  }

  /**
   * @param {Arrival} arrival
   * @param {number} interval between snapshots, in local seconds
   */
  add(arrival, interval) {
    const { samples } = this, last = samples.at(-1) ?? arrival, gap = Math.max(arrival.at - last.at, 0), late = this.lateness(arrival) || 0;
    arrival.active = last.active + Math.min(gap, Math.max(2 * interval, 0.1));
    this.#noteClump(this.late < STALL_GAP + interval ? Math.min(late, gap) : 0, gap);
    const delivered = Math.max(this.late - Math.max(late, LONG_STALL), 0);
    this.#backlog = this.#clumped ? 0 : Math.min(this.#backlog / (1 + (arrival.active - last.active) / STALL_MEMORY) + delivered, MAX_BACKLOG);
    this.unrest /= 1 + gap / UNREST_TIME;
    // The backlog of a stall comes all at once, and counts as its last snapshot.
    this.#inBacklog = (this.#inBacklog || this.late > STALL_GAP) && gap < interval / 4;
    if (this.#inBacklog) {
      samples.pop();
    } else {
      const slip = late - this.late;
      if (samples.length > 1) this.noise += (Math.min(Math.abs(slip - this.#slip), MAX_NOISE) - this.noise) / Math.min(samples.length, NOISE_ARRIVALS);
      this.#slip = slip;
    }
    samples.push(arrival);
    while (samples.length > MAX_SAMPLES || arrival.active - samples[0].active > MAX_SPAN) samples.shift();

    const tolerance = 0.02 + 3 * this.noise, run = samples.slice(-STEP_ARRIVALS), lates = run.map((sample) => this.lateness(sample));
    const least = Math.min(...lates), stepped = least > Math.max(tolerance, 2 * (Math.max(...lates) - least));
    if (this.#followPace(tolerance, this.#clumped ? interval : 0)) this.#floorSince = Math.max(this.#floorSince, this.#paceSince);
    else if (stepped && !this.patience) this.#floorSince = Math.max(this.#floorSince, run[0].at);
    this.#findFloor(arrival, interval);
    const before = this.lateness(last);
    this.late = arrival.at - this.floor;
    this.slipping = before > tolerance && this.late > before - 0.002 && gap < 3 * interval;
  }

  /**
   * Finds the lateness that a share of the snapshots in the last span stayed within, stalls aside.
   * @param {number} share
   * @param {number} span
   */
  measure(share, span) {
    const { samples } = this, from = samples[samples.length - 1].active - span;
    const lates = sorted(samples.filter(({ active, late }) => active >= from && late <= STALL_GAP).map(({ late }) => late));
    const usual = lates.at(-1 - Math.floor((1 - share) * lates.length)) ?? 0;
    this.jitter = Math.max(usual, this.#clumped ? sorted(this.#clumps)[this.#clumps.length - 2] : 0, 0);
    const patience = Math.min(PATIENCE * this.#backlog, MAX_PATIENCE);
    if (this.late <= STALL_GAP) this.patience = usual > ROUGH_JITTER && patience > 1 ? patience : 0;
  }

  /**
   * Takes the second lowest, once there are a few, so that one wrong tick cannot move it.
   * @param {Arrival} newest
   * @param {number} interval
   */
  #findFloor(newest, interval) {
    const { samples } = this, from = newest.active - Math.max(FLOOR_SPAN, 4 * interval);
    let first = samples.length - 1;
    while (samples[first - 1]?.active >= from && samples[first - 1].at >= this.#floorSince) first--;
    const recent = samples.slice(first);
    this.sent = newest.sent;
    this.floor = sorted(recent.map(({ at, sent }) => at - this.pace * (sent - newest.sent)))[recent.length < 4 ? 0 : 1];
    for (const sample of recent) {
      const late = this.lateness(sample);
      sample.least = Math.min(sample.least, late);
      sample.late = late > sample.least + FLOOR_WOBBLE ? sample.least : late;
    }
  }

  /**
   * Takes on the pace of the shortest stretch whose quickest arrivals lie on another line.
   * @param {number} tolerance
   * @param {number} blur How far clumps can shift even the quickest arrivals.
   */
  #followPace(tolerance, blur) {
    const { samples, pace } = this, wary = this.patience && isDeclared(pace);
    for (let size = 1; size <= MAX_GROUP && samples[samples.length - GROUPS * size]?.at >= this.#paceSince; size *= 2) {
      /** @type {Arrival[]} */
      const quickest = [];
      samples.slice(-GROUPS * size).forEach((sample, i) => {
        const group = Math.floor(i / size), best = quickest[group];
        if (!best || since(sample, best, pace) < 0) quickest[group] = sample;
      });
      const [first] = quickest, last = quickest[GROUPS - 1], span = last.sent - first.sent;
      const found = (last.at - first.at) / span, gain = Math.abs(found - pace) * span;
      const onLine = quickest.slice(1).every((sample, i) =>
        sample.sent - quickest[i].sent <= span / 2 && Math.abs(since(sample, first, found)) <= gain / STRAIGHTNESS);
      if (wary && size < WARY_GROUP && !isDeclared(found)) continue;
      if (found > 1 / MAX_PACE && found < MAX_PACE && onLine && gain > blur + tolerance / size) {
        this.unrest = isDeclared(found) ? 0 : Math.max(this.unrest, Math.min(gain, MAX_UNREST));
        this.pace = isDeclared(found) && !isDeclared(pace) ? 1 : found;
        this.#paceSince = first.at;
        return true;
      }
    }
    return false;
  }

  /**
   * @param {number} held How long the link held an arrival back.
   * @param {number} gap
   */
  #noteClump(held, gap) {
    if (held > CLUMP_GAP) this.#clumps.push(held);
    if (this.#clumps.length > CLUMPS_KEPT) this.#clumps.shift();
    this.#clumpProof = Math.min(Math.max(this.#clumpProof + (held > CLUMP_GAP ? Math.min(gap, CLUMP_WEIGHT) : -gap), 0), MAX_CLUMP_PROOF);
    if (!this.#clumpProof) this.#clumps.length = 0;
    this.#clumped = this.#clumpProof > (this.#clumped ? 0 : CLUMP_PROOF);
  }
}
