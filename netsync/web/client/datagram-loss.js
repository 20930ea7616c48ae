import { COUNTERS, distance } from "./datagram-format.js";

/** A share is in millionths. One more copy is wanted from SOME_LOSS, and two from MUCH_LOSS. */
const WHOLE = 1_000_000;
const SOME_LOSS = 3000;
const MUCH_LOSS = 25_000;
/** About how many datagrams the loss is the mean of. */
const LOSS_MEMORY = 512;
/** A datagram is lost once one has come that is OVERTAKING later. Of a run of losses, LONGEST_RUN count. */
const OVERTAKING = 3;
const LONGEST_RUN = 3;
/** How far behind the newest a datagram can be told from a repeat, and how far ahead it can be. */
const REMEMBERED = 30;
const FAR_AHEAD = 2048;

/** Follows the counters of the datagrams that arrive. */
export class LossMeter {
  /** One past the newest counter. Bit n of `missing` is for the counter `next - 1 - n`. */
  #next = 0;
  #missing = 0;
  #judged = 0;
  #share = 0;

  /** How many more copies of each piece the loss calls for. */
  get repeats() {
    return this.#share >= MUCH_LOSS ? 2 : +(this.#share >= SOME_LOSS);
  }

  /**
   * Says whether a datagram is neither a repeat, nor far from the others.
   * @param {number} counter
   */
  isNew(counter) {
    const ahead = distance(counter, this.#next, COUNTERS);
    return ahead >= 0 ? ahead < FAR_AHEAD : -ahead <= REMEMBERED && ((this.#missing >> (-ahead - 1)) & 1) > 0;
  }

  /** @param {number} counter It is new. */
  arrive(counter) {
    const ahead = distance(counter, this.#next, COUNTERS);
    if (ahead < 0) {
      this.#missing &= ~(1 << (-ahead - 1));
      if (-ahead > OVERTAKING) this.#share = Math.max(this.#share - Math.floor(WHOLE / this.#judged), 0); // it was only late
      return;
    }
    for (let n = 0; n < Math.min(ahead, REMEMBERED); n++) this.#shift(1, n < LONGEST_RUN);
    this.#shift(0, true);
    this.#next = (counter + 1) % COUNTERS;
  }

  /**
   * Makes room for one more counter, and may judge the one that it overtakes.
   * @param {number} missing
   * @param {boolean} judges
   */
  #shift(missing, judges) {
    this.#missing = ((this.#missing << 1) | missing) & (2 ** REMEMBERED - 1);
    if (!judges) return;
    this.#judged = Math.min(this.#judged + 1, LOSS_MEMORY);
    const lost = (this.#missing >> OVERTAKING) & 1;
    this.#share = Math.floor((this.#share * (this.#judged - 1) + lost * WHOLE) / this.#judged);
  }
}
