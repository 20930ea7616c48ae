import { join } from "./datagram-format.js";
import { wellFormed } from "./format.js";

// The types of record. A record's first number is its type and TYPES times its length.
export const BINARY = 0;
export const TEXT = 1;
export const PING = 2;
export const PONG = 3;
export const TYPES = 4;
/** The most bytes that this number has. */
const MAX_PREFIX = 5;

/** @typedef {{type: number, payload: Uint8Array<ArrayBuffer>}} Packet */

/** Puts pieces in order, and reads records from them. A piece is acknowledged only as it is read. */
export class Inbox {
  /** The number of `waiting[0]`. */
  next = 0;
  /** @type {(Uint8Array | undefined)[]} */
  waiting = [];
  /**
   * What has been read of the next records, and its size.
   * @type {Uint8Array[]}
   */
  #parts = [];
  #size = 0;

  /**
   * Keeps a piece that is so far past the next.
   * @param {number} ahead
   * @param {Uint8Array} piece
   */
  hold(ahead, piece) {
    if (ahead >= 0) this.waiting[ahead] ??= piece;
  }

  /**
   * Removes the next record, if it has all come. It throws for a malformed one.
   * @param {number} limit
   * @returns {Packet | undefined}
   */
  take(limit) {
    for (;;) {
      const { prefix, first } = this.#readPrefix(), end = prefix + Math.floor(first / TYPES);
      wellFormed(end - prefix <= limit);
      if (prefix && end <= this.#size) return { type: first % TYPES, payload: this.#cut(prefix, end) };
      const [piece] = this.waiting;
      if (!piece) return;
      this.waiting.shift();
      this.next++;
      // The prefix has to lie in the first part.
      this.#parts.push(prefix ? piece : join([...this.#parts.splice(0), piece]));
      this.#size += piece.length;
    }
  }

  /** Returns a bit for each piece from the next on. */
  held() {
    const bits = new Uint8Array(Math.ceil(this.waiting.length / 8));
    this.waiting.forEach((piece, n) => (bits[n >> 3] |= +!!piece << (n & 7)));
    return bits;
  }

  /** Returns the next record's first number and the size of that, or zeros if it has not all come. */
  #readPrefix() {
    const [bytes = []] = this.#parts;
    for (let n = 0, first = 0; n < bytes.length; n++) {
      first += (bytes[n] & 127) * 128 ** n;
      if (bytes[n] < 128) return { prefix: n + 1, first };
      wellFormed(n + 1 < MAX_PREFIX);
    }
    return { prefix: 0, first: 0 };
  }

  /**
   * @param {number} from
   * @param {number} end
   */
  #cut(from, end) {
    const bytes = this.#parts.length > 1 ? join(this.#parts) : this.#parts[0];
    this.#parts = [bytes.subarray(end)];
    this.#size -= end;
    return bytes.slice(from, end);
  }
}
