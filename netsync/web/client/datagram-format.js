// Package datagram of the Go module has the same parts, and says how they work together. Times are whole milliseconds.

/** The largest datagram. A browser drops a larger one silently. */
export const MAX_SIZE = 1150;
export const HEADER_SIZE = 7;
const BRIEF_SIZE = 4;
export const MAX_PIECE = MAX_SIZE - HEADER_SIZE;
/** How many pieces a datagram can have, and what each but the last adds. */
export const MAX_COUNT = 3;
export const LENGTH_SIZE = 2;
/** How many pieces may be unacknowledged. */
export const WINDOW = 512;
/** Counters and numbers go on the wire modulo these. */
export const COUNTERS = 8192;
export const NUMBERS = 65536;
/** The precision of a hold. A hold of MAX_HOLD steps may be any longer. */
export const HOLD_STEP = 8;
export const MAX_HOLD = 15;
export const MAX_REPEATS = 2;

// What follows a header.
export const PIECES = 0;
export const ACK = 1;
export const PROBE = 2;
export const ANSWER = 3;

// How a piece is about to go.
export const NOWHERE = 0;
export const BY_DATAGRAM = 1;
export const BY_STREAM = 2;

/**
 * @typedef {object} Header
 * @property {number} kind
 * @property {number} number The first piece's, or a probe's clock.
 * @property {number} counter
 * @property {number} ack The first piece that the sender has not read, as it has been for `hold` steps.
 * @property {number} hold
 * @property {number} repeats How many more copies of each piece the sender wants.
 * @property {boolean} brief It has one piece and no ack.
 */

/**
 * @param {Header} header
 * @param {Uint8Array[]} parts The pieces, or an ack's bits.
 */
export function writeDatagram({ kind, number, counter, ack, hold, repeats, brief }, parts) {
  const word = (/** @type {number} */ value) => [(value >> 8) & 255, value & 255], count = kind === PIECES ? parts.length : 0;
  const start = [...word((brief ? 0 : 32768) | (repeats << 13) | counter), ...word(number)];
  if (!brief) start.push((kind << 6) | (count << 4) | hold, ...word(ack));
  return join([start, ...parts.flatMap((part, n) => (n < count - 1 ? [word(part.length), part] : [part]))]);
}

/** @param {ArrayLike<number>[]} parts */
export function join(parts) {
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/**
 * @param {Uint8Array} data
 * @returns {Header & {pieces: Uint8Array[], held: Uint8Array} | undefined} Nothing, if it is malformed. Its arrays are views of the data.
 */
export function readDatagram(data) {
  const brief = data[0] < 128, word = (/** @type {number} */ from) => (data[from] << 8) | data[from + 1], form = brief ? 16 : data[4];
  let at = brief ? BRIEF_SIZE : HEADER_SIZE;
  const kind = form >> 6, count = (form >> 4) & 3, repeats = (word(0) >> 13) & 3, pieces = [];
  if (data.length < at || data.length - at > MAX_PIECE || repeats > MAX_REPEATS || count > 0 !== (kind === PIECES)) return;
  while (pieces.length < count) {
    let size = data.length - at;
    if (pieces.length < count - 1 && size >= LENGTH_SIZE) {
      size = word(at);
      at += LENGTH_SIZE;
    }
    if (!size || size > data.length - at) return;
    pieces.push(data.subarray(at, (at += size)));
  }
  const held = data.subarray(at);
  if (held.length > (kind === ACK ? WINDOW / 8 : 0)) return;
  return { kind, number: word(2), counter: word(0) % COUNTERS, ack: word(5), hold: form & 15, repeats, brief, pieces, held };
}

/**
 * Returns how far a number on the wire is ahead of a known one. It is negative if that is nearer.
 * @param {number} wire
 * @param {number} known
 * @param {number} modulus
 */
export const distance = (wire, known, modulus) => ((wire - known + modulus / 2) & (modulus - 1)) - modulus / 2;
