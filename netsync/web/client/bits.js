// The wire's strings of bits, the most significant of each byte first.

import { wellFormed } from "./format.js";
import { check, isBounded } from "./settings.js";

const float = new DataView(new ArrayBuffer(8));
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The most bytes in a name or a kind, and in a payload. */
export const MAX_NAME = 255;
export const MAX_DATA = 65536;

/**
 * Copies what a WebSocket would send for the same argument.
 * @param {string | ArrayBuffer | ArrayBufferView} data
 */
export function bytesOf(data) {
  if (typeof data === "string") return new TextEncoder().encode(data);
  check(data?.byteLength >= 0, "data must be text or bytes: use JSON.stringify");
  // A buffer has no buffer and no offset of its own.
  const view = /** @type {ArrayBufferView} */ (data);
  return new Uint8Array(view.buffer ?? data, view.byteOffset, view.byteLength).slice();
}

export class BitReader {
  /** The message, and room after it, so that a word can be read at any bit. No code that reaches past the end is used. */
  #buffer = new Uint8Array(0);
  #at = 0;
  #end = 0;

  /** @param {Uint8Array} message */
  load(message) {
    if (this.#buffer.length < message.length + 4) this.#buffer = new Uint8Array(2 * message.length + 4);
    this.#buffer.set(message);
    this.#at = 0;
    this.#end = 8 * message.length;
  }

  /** Whether less than a byte is left. */
  get done() {
    return this.#end - this.#at < 8;
  }

  /** @param {number} count up to 53 */
  take(count) {
    let value = 0, at = this.#at;
    wellFormed((this.#at += count) <= this.#end);
    for (; count--; at++) value = value * 2 + ((this.#buffer[at >> 3] >> (~at & 7)) & 1);
    return value;
  }

  /** Reads an Exp-Golomb code of some order. */
  uint(order = 0) {
    const buffer = this.#buffer, at = this.#at, i = at >> 3;
    // At least 25 bits of this word are the message's, which is enough for nearly every code.
    const word = ((buffer[i] << 24) | (buffer[i + 1] << 16) | (buffer[i + 2] << 8) | buffer[i + 3]) << (at & 7);
    const length = 2 * Math.clz32(word) + 1 + order;
    if (length > 25 || at + length > this.#end) return this.#long(order);
    this.#at = at + length;
    return ((word >>> (32 - length)) - (1 << order)) | 0;
  }

  /** @param {number} order */
  #long(order) {
    let digits = order;
    while (!this.take(1)) digits++;
    const value = this.take(digits) + (2 ** digits - 2 ** order);
    wellFormed(value <= 2 ** 53);
    return value;
  }

  int(order = 0) {
    const code = this.uint(order);
    return code & 1 ? -(code + 1) / 2 : code / 2;
  }

  float(bytes = 4) {
    for (let i = 0; i < bytes; i++) float.setUint8(i, this.take(8));
    const value = bytes === 4 ? float.getFloat32(0) : float.getFloat64(0);
    wellFormed(isBounded(value));
    return value;
  }

  /**
   * Returns null for no bytes.
   * @param {number} limit
   */
  bytes(limit) {
    const length = this.uint();
    wellFormed(length <= limit);
    return length ? new Uint8Array(length).map(() => this.take(8)) : null;
  }

  /** @param {number} limit */
  text(limit) {
    return utf8.decode(this.bytes(limit) ?? undefined);
  }
}

export class BitWriter {
  /** @type {number[]} */
  #bytes = [];
  #at = 0;

  /**
   * @param {number} value
   * @param {number} count
   */
  put(value, count) {
    for (; count--; this.#at++) this.#bytes[this.#at >> 3] |= ((value / 2 ** count) & 1) << (~this.#at & 7);
    return this;
  }

  /** @param {number} value */
  uint(value) {
    return this.put(value + 1, 2 * (value + 1).toString(2).length - 1);
  }

  /** @param {number} value */
  int(value) {
    return this.uint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  /** @param {number} value */
  float(value, bytes = 4) {
    if (bytes === 4) float.setFloat32(0, value);
    else float.setFloat64(0, value);
    for (let i = 0; i < bytes; i++) this.put(float.getUint8(i), 8);
    return this;
  }

  /** @param {Uint8Array} data */
  bytes(data) {
    this.uint(data.length);
    for (const byte of data) this.put(byte, 8);
    return this;
  }

  finish() {
    return new Uint8Array(this.#bytes);
  }
}
