import { BY_STREAM, HOLD_STEP, MAX_HOLD } from "./datagram-format.js";

/** How long an acknowledgement waits for a piece to go along with, unless ACK_EVERY pieces have been read. */
export const ACK_DELAY = 100;
const ACK_EVERY = 64;

/** Decides when the other end is told what has been read, and by which paths. */
export class Receipts {
  /** The ack to give, and when one must go. */
  read = 0;
  due = Infinity;
  /** What has come on the stream, up to this, is acknowledged on the stream, since datagrams may not work. */
  streamed = 0;
  #readAt = 0;
  #told = 0;
  #toldOnStream = 0;

  get owedOnStream() {
    return this.#toldOnStream < Math.min(this.streamed, this.read);
  }

  get newOnStream() {
    return this.#toldOnStream < this.read;
  }

  /**
   * Has an acknowledgement go by a time.
   * @param {number} at
   */
  expect(at) {
    this.due = Math.min(this.due, at);
  }

  /**
   * Takes how far the inbox has been read.
   * @param {number} now
   * @param {number} read
   */
  follow(now, read) {
    if (read === this.read) return;
    this.read = read;
    this.#readAt = now;
    this.expect(read - this.#told >= ACK_EVERY ? now : now + ACK_DELAY);
  }

  /** @param {number} now */
  hold(now) {
    return Math.min(Math.floor((now - this.#readAt) / HOLD_STEP), MAX_HOLD);
  }

  /**
   * Notes a header that has gone.
   * @param {number} way
   * @param {boolean} complete No pieces are held that it does not list.
   */
  sent(way, complete) {
    this.#told = this.read;
    if (way === BY_STREAM) this.#toldOnStream = this.read;
    if (complete && !this.owedOnStream) this.due = Infinity;
  }
}
