import { bytesOf } from "./bits.js";
import { Endpoint } from "./datagram-endpoint.js";
import { BINARY, PING, PONG, TEXT } from "./datagram-inbox.js";
import { Path } from "./datagram-path.js";

/** @import { Socket } from "./connection.js" */

/** The most bytes of a message from the server. */
const MAX_RECORD = 2 ** 26;
/** A browser does not say what its congestion window is. This is a little over the least, and the rest goes on the websocket. */
const CONGESTION_WINDOW = 4000;
const MALFORMED = 1002;

/** A websocket whose messages go by datagrams when those work. Package detour of the Go module does the same. */
export class DetouredSocket {
  binaryType = "arraybuffer";
  ended = false;
  #socket;
  #endpoint = new Endpoint(MAX_RECORD, (data, streamed) => (streamed ? this.#socket.send(data) : this.#path?.send(data)));
  /** @type {Path | undefined} */
  #path;
  /** @type {Record<string, (event: object) => void>} */
  #listeners = {};
  #now;
  #alarmAt = Infinity;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {Socket} socket
   * @param {string} url
   * @param {typeof WebTransport} Transport
   * @param {() => number} now In milliseconds.
   */
  constructor(socket, url, Transport, now) {
    const start = now();
    let latest = 0;
    this.#now = () => (latest = Math.max(latest, Math.floor(now() - start)));
    this.#socket = socket;
    socket.binaryType = this.binaryType;
    socket.addEventListener("message", (event) => {
      const { data } = event;
      if (this.ended) return;
      if (typeof data === "string" && data.startsWith('{"type":"datagrams"')) {
        this.#path ??= new Path(Transport, data, url, (datagram) => this.#arrive(datagram, false));
      } else if (data instanceof ArrayBuffer && this.#endpoint.takes(new Uint8Array(data))) {
        this.#arrive(new Uint8Array(data), true);
      } else {
        this.#tell("message", event);
      }
    });
    socket.addEventListener("close", (event) => this.#lose("close", event));
    socket.addEventListener("error", () => this.#lose("error", {}));
  }

  /** Whether its messages go by datagrams now. */
  get trusted() {
    return !this.ended && this.#endpoint.trusted;
  }

  get dropped() {
    return this.#endpoint.dropped;
  }

  get bufferedAmount() {
    return this.#socket.bufferedAmount + this.#endpoint.backlog;
  }

  /** @param {string | Uint8Array<ArrayBuffer>} data */
  send(data) {
    if (this.ended) return;
    if (!this.#endpoint.numbered) return this.#socket.send(data);
    this.#endpoint.write(typeof data === "string" ? TEXT : BINARY, bytesOf(data));
    this.#flush();
  }

  /** @param {number} [code] */
  close(code) {
    if (!this.ended) this.#endpoint.finish(this.#now());
    this.#end();
    this.#socket.close(code);
  }

  /**
   * @param {string} type
   * @param {(event: never) => void} listener
   */
  addEventListener(type, listener) {
    this.#listeners[type] = /** @type {(event: object) => void} */ (listener);
  }

  /**
   * @param {Uint8Array | undefined} data
   * @param {boolean} streamed
   */
  #arrive(data, streamed) {
    if (data) this.#endpoint.receive(this.#now(), data, streamed);
    for (let packet = this.#take(); packet; packet = this.#take()) {
      const { type, payload } = packet;
      if (type === PING) this.#endpoint.write(PONG, payload);
      else if (type !== PONG) this.#tell("message", { data: type === TEXT ? new TextDecoder().decode(payload) : payload.buffer });
    }
    // This also does what is due, since a hidden tab's timers are late.
    this.#flush();
  }

  #take() {
    try {
      return this.ended ? undefined : this.#endpoint.take();
    } catch (error) {
      this.#lose("close", { code: MALFORMED, reason: /** @type {Error} */ (error).message });
    }
  }

  #flush() {
    if (this.ended) return;
    const now = this.#now();
    this.#endpoint.flush(now, { window: this.#path?.open ? CONGESTION_WINDOW : 0 });
    const { due } = this.#endpoint;
    if (due >= this.#alarmAt) return;
    this.#alarmAt = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#alarmAt = Infinity;
      this.#flush();
    }, due - now);
  }

  /**
   * @param {string} type
   * @param {object} event
   */
  #lose(type, event) {
    this.#end();
    this.#tell(type, event);
  }

  /**
   * @param {string} type
   * @param {object} event
   */
  #tell(type, event) {
    this.#listeners[type]?.(event);
  }

  #end() {
    this.ended = true;
    clearTimeout(this.#timer);
    this.#path?.end();
  }
}
