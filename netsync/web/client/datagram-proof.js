/** A trial is so many probes, PROBE_EVERY apart. It succeeds with ENOUGH_ANSWERS. */
export const TRIAL_PROBES = 16;
const ENOUGH_ANSWERS = 12;
const PROBE_EVERY = 20;
/** The pause between trials doubles from the first to the last, and ends once trust has lasted. */
const FIRST_PAUSE = 1000;
const LAST_PAUSE = 256_000;
const LASTING_TRUST = 10_000;

/** Finds out whether datagrams get through, there and back. */
export class Proof {
  trusted = false;
  /** The least round trip of the latest trial. */
  quickest = 0;
  #trustedAt = 0;
  #probeAt = 0;
  #pause = 0;
  #probes = 0;
  #answers = 0;

  /** When the next probe is to go. */
  get due() {
    return this.trusted ? Infinity : this.#probeAt;
  }

  /**
   * Notes one that is sent.
   * @param {number} now
   */
  probe(now) {
    if (this.#probes % TRIAL_PROBES === 0) {
      this.#probes = this.#answers = 0;
      this.quickest = Infinity;
    }
    this.#probeAt = now + PROBE_EVERY;
    this.#probes++;
    if (this.#probes === TRIAL_PROBES) this.#wait(now);
  }

  /**
   * Takes the round trip of a probe, and says whether that has brought trust.
   * @param {number} now
   * @param {number} roundTrip
   */
  answer(now, roundTrip) {
    if (this.trusted || !this.#probes) return false;
    this.quickest = Math.min(this.quickest, roundTrip);
    this.#trustedAt = now;
    this.#answers++;
    this.trusted = this.#answers >= ENOUGH_ANSWERS;
    return this.trusted;
  }

  /**
   * Ends the trust. A path that keeps failing is tried ever less often.
   * @param {number} now
   */
  doubt(now) {
    this.trusted = false;
    this.#probes = 0;
    if (now - this.#trustedAt < LASTING_TRUST) return this.#wait(now);
    this.#pause = 0;
    this.#probeAt = now;
  }

  /** @param {number} now */
  #wait(now) {
    this.#pause = Math.min(Math.max(2 * this.#pause, FIRST_PAUSE), LAST_PAUSE);
    this.#probeAt = now + this.#pause;
  }
}
