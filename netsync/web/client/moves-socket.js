/** @import { Socket } from "./connection.js" */

/** The close codes of a server that shuts down, and of one that is to be connected to again. */
const SHUTDOWN = 1001;
export const RESTART = 1012;

/** Stands between a client and its socket, so that a move can speak for that. */
export class Relay {
  binaryType = "arraybuffer";
  #socket;
  #closing;
  /** @type {Record<string, (event: object) => void>} */
  #listeners = {};

  /**
   * @param {Socket} socket
   * @param {object} move
   * @param {(code?: number) => void} move.closing It is told when the client closes this.
   * @param {() => boolean} move.carriesOn It is told of a shutdown, and says whether another worker carries the stream on.
   */
  constructor(socket, { closing, carriesOn }) {
    this.#socket = socket;
    this.#closing = closing;
    socket.binaryType = this.binaryType;
    socket.addEventListener("message", (event) => this.tell("message", event));
    socket.addEventListener("close", ({ code, reason }) => this.tell("close", { code: code === SHUTDOWN && carriesOn() ? RESTART : code, reason }));
    socket.addEventListener("error", () => this.tell("error", {}));
  }

  get bufferedAmount() {
    return this.#socket.bufferedAmount;
  }

  /** @param {string | Uint8Array<ArrayBuffer>} data */
  send(data) {
    this.#socket.send(data);
  }

  /** @param {number} [code] */
  close(code) {
    this.#socket.close(code);
    this.#closing(code);
  }

  /**
   * @param {string} type
   * @param {(event: never) => void} listener
   */
  addEventListener(type, listener) {
    this.#listeners[type] = /** @type {(event: object) => void} */ (listener);
  }

  /**
   * Gives the client an event.
   * @param {string} type
   * @param {object} event
   */
  tell(type, event) {
    this.#listeners[type]?.(event);
  }
}
