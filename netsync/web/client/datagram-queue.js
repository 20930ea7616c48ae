// A round trip meets a queue if it is QUEUED longer than the least. The queue stands once every one has for
// STANDS_FOR, or once it has grown by as much again from the second. After a stall it only shrinks.
const QUEUED = 60;
const STANDS_FOR = 250;
/** Copies then stop for a rest, which grows fourfold from the first to the last, unless they had gone on for CALM. */
const FIRST_REST = 4000;
const LAST_REST = 512_000;
const CALM = 60_000;

/** Stops copies on a link that is too narrow for them. Its round trips are of pieces that no loss has held up. */
export class QueueWatch {
  /** The end of the last rest. */
  until = 0;
  #rest = 0;
  /** The round trip with no queue, and the least since copies were stopped. */
  #least = 0;
  #leastAtRest = 0;
  /** How many round trips in a row have met a queue, when the first was sent, and the second. */
  #met = 0;
  #since = 0;
  #second = 0;

  /** @param {number} roundTrip That of a path that has been proved. */
  start(roundTrip) {
    this.#least = roundTrip;
    this.#leastAtRest = Infinity;
    this.#met = 0;
  }

  /**
   * @param {number} now
   * @param {number} roundTrip
   * @param {boolean} copying
   */
  observe(now, roundTrip, copying) {
    this.#least = Math.min(this.#least, roundTrip);
    if (now < this.until) {
      this.#leastAtRest = Math.min(this.#leastAtRest, roundTrip);
      return;
    }
    // What has stayed through a rest is a longer route.
    if (this.#leastAtRest < Infinity) this.start(this.#leastAtRest);
    const sent = now - roundTrip;
    this.#met = copying && roundTrip > this.#least + QUEUED ? this.#met + 1 : 0;
    if (this.#met === 1) this.#since = sent;
    if (this.#met === 2) this.#second = roundTrip;
    if (this.#met < 3 || (sent - this.#since < STANDS_FOR && roundTrip < this.#second + QUEUED)) return;
    this.#rest = now - this.until >= CALM ? FIRST_REST : Math.min(Math.max(4 * this.#rest, FIRST_REST), LAST_REST);
    this.until = now + this.#rest;
    this.#met = 0;
  }
}
