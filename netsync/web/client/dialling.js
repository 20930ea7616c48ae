// How extensions share the making of a client's sockets. A client with none of them ships none of this.

/** @import { Socket, SocketClass } from "./connection.js" */
/** @import { ClientOptions } from "./settings.js" */

/** One client's way to make sockets. */
class Dialling {
  /**
   * What each new websocket is passed through.
   * @type {(socket: Socket, url: string) => Socket}
   */
  wrap = (socket) => socket;
  /**
   * Gives the client its next socket.
   * @type {(url: string) => Socket}
   */
  open = (url) => this.dial(url);
  #WebSocket;

  /** @param {ClientOptions} options */
  constructor({ WebSocket = globalThis.WebSocket }) {
    const open = (/** @type {string} */ url) => this.open(url);
    this.#WebSocket = WebSocket;
    /** What an extension returns. The client calls it once every extension has had the reader. @readonly */
    this.Socket = /** @type {SocketClass} */ (/** @type {unknown} */ (function Socket(/** @type {string} */ url) {
      return open(url);
    }));
  }

  /** @param {string} url */
  dial(url) {
    return this.wrap(new this.#WebSocket(url, "driftless.v1"), url);
  }
}

/** @type {WeakMap<URL, Dialling>} */
const known = new WeakMap();

/**
 * @param {URL} address It stands for the client.
 * @param {ClientOptions} options
 */
export function diallingOf(address, options) {
  const dialling = known.get(address) ?? new Dialling(options);
  known.set(address, dialling);
  return dialling;
}
