import {
  BY_DATAGRAM, BY_STREAM, HEADER_SIZE, HOLD_STEP, join, LENGTH_SIZE, MAX_COUNT, MAX_HOLD, MAX_PIECE, MAX_REPEATS, MAX_SIZE, NOWHERE,
} from "./datagram-format.js";
import { TYPES } from "./datagram-inbox.js";
import { ACK_DELAY } from "./datagram-receipts.js";
import { PACKET_COST } from "./datagram-room.js";

// The next copy of a piece goes along with a fresh one, if that is LEAST_SPACING later. Otherwise it
// goes alone after a spacing: usually longer than a send interval, but on a very lossy link shorter.
const LEAST_SPACING = 5;
const USUAL_SPACING = 60;
const CLOSE_SPACING = 30;
/** The last piece is sent again once its acknowledgement is so late, and then datagrams are doubted. */
const RESEND_AFTER = ACK_DELAY + 50;
const DOUBT_AFTER = 300;

/** A part of the records that has not been acknowledged. */
class Piece {
  lastSent = 0;
  /** Its datagrams since it was cut, or found missing. */
  copies = 0;
  goes = NOWHERE;
  /** The other end has it, or it is on the stream. Either needs no more copies. */
  held = false;
  streamed = false;
  /** Its acknowledgement is no measure of the round trip. */
  late = false;

  /**
   * @param {Uint8Array} bytes
   * @param {number} firstSent
   */
  constructor(bytes, firstSent) {
    this.bytes = bytes;
    this.firstSent = firstSent;
  }

  get settled() {
    return this.held || this.streamed;
  }

  /**
   * Returns when its next copy goes, if no fresh piece takes it along sooner.
   * @param {number} repeats
   */
  copyAt(repeats) {
    return this.copies > repeats ? Infinity : this.lastSent + (repeats === MAX_REPEATS ? CLOSE_SPACING : USUAL_SPACING);
  }
}

/** Cuts records into pieces, and keeps each until it is acknowledged. */
export class Outbox {
  /** The records that are not yet pieces. */
  unsent = new Uint8Array(0);
  /** The number of `pieces[0]`. */
  first = 0;
  /** @type {Piece[]} */
  pieces = [];
  /** When an acknowledgement last told anything new. */
  progressAt = 0;
  roundTrip = 0;
  /** The number of the last piece that the other end is known to hold. */
  #overtaken = 0;

  /** When datagrams are to be doubted, unless an acknowledgement comes. */
  get stuckAt() {
    const oldest = this.pieces.find(({ settled }) => !settled);
    return oldest ? Math.max(oldest.firstSent + this.roundTrip, this.progressAt) + DOUBT_AFTER : Infinity;
  }

  /**
   * @param {number} type
   * @param {Uint8Array} payload
   */
  write(type, payload) {
    const prefix = [];
    let first = payload.length * TYPES + type;
    for (; first >= 128; first = Math.floor(first / 128)) prefix.push((first % 128) + 128);
    this.unsent = join([this.unsent, prefix, [first], payload]);
  }

  /**
   * Makes pieces until there are most, and returns the new ones.
   * @param {number} now
   * @param {number} most
   */
  cut(now, most) {
    const old = this.pieces.length;
    while (this.unsent.length && this.pieces.length < most) {
      this.pieces.push(new Piece(this.unsent.subarray(0, MAX_PIECE), now));
      this.unsent = this.unsent.subarray(MAX_PIECE);
    }
    return this.pieces.slice(old);
  }

  /**
   * Takes a header whose ack is so far past the first, and the bits of what is held beyond that.
   * @param {number} now
   * @param {number} ahead
   * @param {number} hold
   * @param {Uint8Array} held
   * @returns {number | undefined} The round trip that this shows.
   */
  acknowledge(now, ahead, hold, held) {
    const { pieces } = this, read = pieces.splice(0, ahead);
    let sample;
    if (ahead) {
      if (hold < MAX_HOLD && !read.some(({ late, settled }) => late || settled)) {
        sample = Math.max(now - read[ahead - 1].firstSent - hold * HOLD_STEP, 0);
      }
      this.first += ahead;
      this.progressAt = now;
    }
    // The first is never taken to be held. It is then sent again if the ack that frees the window is lost.
    for (let n = 1; n < Math.min(8 * held.length, pieces.length); n++) {
      if (!((held[n >> 3] >> (n & 7)) & 1) || pieces[n].held) continue;
      pieces[n].held = true;
      if (!pieces[n].late && !pieces[n].streamed) sample = now - pieces[n].firstSent; // word of a gap is not held back
      this.#overtaken = Math.max(this.#overtaken, this.first + n);
      this.progressAt = now;
    }
    if (pieces[0]?.held) {
      pieces[0].held = false;
      pieces[0].late = true;
    }
    if (sample !== undefined) this.roundTrip = Math.floor((7 * this.roundTrip + sample + 4) / 8);
    return sample;
  }

  /**
   * Returns when a piece is next to be sent, or given up on.
   * @param {number} repeats
   */
  due(repeats) {
    return this.pieces.reduce((due, piece, n) => (piece.settled ? due : Math.min(due, this.#missingAt(n), piece.copyAt(repeats))), this.stuckAt);
  }

  /**
   * Says how each piece goes. What is missing comes first, then what is fresh, and copies get what is left.
   * @param {number} now
   * @param {number} fresh How many are.
   * @param {number} repeats
   * @param {number} room The bytes that the congestion window has room for.
   */
  choose(now, fresh, repeats, room) {
    const { pieces } = this, old = pieces.length - fresh;
    pieces.forEach((piece, n) => {
      if (n < old) {
        if (piece.settled || now < this.#missingAt(n)) return;
        piece.copies = 0;
        piece.late = true;
      }
      // QUIC sends a packet while there is any room at all.
      piece.goes = room > 0 ? BY_DATAGRAM : BY_STREAM;
      if (room > 0) room -= piece.bytes.length + HEADER_SIZE + PACKET_COST;
    });
    for (const piece of pieces.slice(0, old).reverse()) {
      const along = fresh && piece.copies <= repeats && now >= piece.lastSent + LEAST_SPACING;
      if (piece.settled || piece.goes || (!along && now < piece.copyAt(repeats))) continue;
      room -= piece.bytes.length + LENGTH_SIZE;
      if (room >= 0) piece.goes = BY_DATAGRAM;
      else piece.copies = MAX_REPEATS + 1;
    }
  }

  /** Has all go on the stream that the other end may lack. */
  chooseStream() {
    for (const piece of this.pieces) if (!piece.settled) piece.goes = BY_STREAM;
  }

  /**
   * Returns the pieces from one on that go the same way, and fit in one datagram.
   * @param {number} from
   */
  run(from) {
    const run = [];
    let size = HEADER_SIZE - LENGTH_SIZE;
    for (const piece of this.pieces.slice(from, from + MAX_COUNT)) {
      size += LENGTH_SIZE + piece.bytes.length;
      if (piece.goes !== this.pieces[from].goes || size > MAX_SIZE) break;
      run.push(piece);
    }
    return run;
  }

  /**
   * Returns when a piece that has been sent is taken to be lost.
   * @param {number} n
   */
  #missingAt(n) {
    const answered = this.pieces[n].lastSent + this.roundTrip;
    if (this.first + n < this.#overtaken) return answered + Math.floor(this.roundTrip / 8) + LEAST_SPACING;
    // For any other, the answer to the last will tell.
    return n < this.pieces.length - 1 ? Infinity : Math.max(answered, this.progressAt) + RESEND_AFTER;
  }
}
