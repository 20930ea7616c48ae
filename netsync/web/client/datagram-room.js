import { MAX_SIZE } from "./datagram-format.js";

/** What QUIC adds to a datagram, and how long it may hold an acknowledgement back. */
export const PACKET_COST = 32;
const QUIC_ACK_DELAY = 25;
const SECOND = 1000;
/** At most a burst goes within BURST_TIME. The queues on the way, in QUIC and in a browser, hold about 32 datagrams. */
const BURST = 20 * (MAX_SIZE + PACKET_COST);
const BURST_TIME = 10;

/**
 * What is known of the way that datagrams take.
 * @typedef {object} Route
 * @property {number} window The congestion window in bytes, or 0 if there is no way.
 * @property {number} [rate] The bytes a second beyond which no copies are sent.
 */

/** Keeps account of what has been sent lately, to stay inside the congestion window. */
export class Room {
  /** The cost of the datagrams of the last round trip. */
  #inFlight = 0;
  /** @type {{at: number, cost: number}[]} */
  #recent = [];
  /** About the bytes of fresh pieces in the second before a time. */
  #demand = 0;
  #demandAt = 0;

  /**
   * Forgets what the other end's QUIC will have acknowledged.
   * @param {number} now
   * @param {number} roundTrip
   */
  age(now, roundTrip) {
    while (this.#recent[0]?.at + roundTrip + QUIC_ACK_DELAY <= now) {
      this.#inFlight -= this.#recent[0].cost;
      this.#recent.shift();
    }
  }

  /**
   * Returns the bytes that may go now.
   * @param {number} now
   * @param {Route} route
   */
  left(now, route) {
    return Math.min(this.#recent.reduce((left, { at, cost }) => (at > now - BURST_TIME ? left - cost : left), BURST), route.window - this.#inFlight);
  }

  /**
   * @param {number} now
   * @param {number} size
   */
  sent(now, size) {
    this.#recent.push({ at: now, cost: size + PACKET_COST });
    this.#inFlight += size + PACKET_COST;
  }

  /**
   * Takes a fresh piece.
   * @param {number} now
   * @param {number} size
   */
  want(now, size) {
    const kept = Math.max(SECOND - (now - this.#demandAt), 0);
    this.#demand = Math.floor((this.#demand * kept) / SECOND) + size + PACKET_COST;
    this.#demandAt = now;
  }

  /**
   * Returns how many more copies of each piece to try for. A congestion window grows only while it is
   * filled, so the first copy takes whatever room there is.
   * @param {Route} route
   * @param {number} roundTrip
   */
  affordable(route, roundTrip) {
    const copiesAt = (/** @type {number} */ rate) => Math.max(Math.floor(rate / Math.max(this.#demand, 1)) - 1, 0);
    const copies = Math.max(copiesAt(Math.floor((route.window * SECOND) / (roundTrip + QUIC_ACK_DELAY))), 1);
    return Math.min(copies, copiesAt(route.rate || Infinity));
  }
}
