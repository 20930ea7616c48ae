import { DetouredSocket } from "./datagram-socket.js";
import { diallingOf } from "./dialling.js";
import { extensions, nameFeature } from "./extension.js";

/**
 * Lets a client use datagrams beside its websocket, if the server offers them and they prove to work. Give it to one
 * client, in the option `use`. Where there is no WebTransport, as in Node or a page that is not secure, it does nothing.
 */
export class Datagrams {
  /**
   * The client's sockets. During a move it has two.
   * @type {DetouredSocket[]}
   */
  #sockets = [];
  #droppedBefore = 0;

  /** @param {{WebTransport?: new (url: string, options: object) => object}} [options] The class to use in place of the global one. */
  constructor(options = {}) {
    const Transport = /** @type {typeof WebTransport | undefined} */ (options.WebTransport ?? globalThis.WebTransport);
    extensions.set(this, (_reader, _world, address, _send, settings) => {
      if (!Transport) return;
      const dialling = diallingOf(address, settings), { now = () => performance.now() } = settings;
      nameFeature(address, "datagrams");
      dialling.wrap = (socket, url) => this.#follow(new DetouredSocket(socket, url, Transport, now));
      return dialling.Socket;
    });
  }

  /** Whether the client uses datagrams now. */
  get active() {
    return this.#sockets.some(({ trusted }) => trusted);
  }

  /** How many were malformed, repeated or far from the others. */
  get dropped() {
    return this.#sockets.reduce((sum, { dropped }) => sum + dropped, this.#droppedBefore);
  }

  /** @param {DetouredSocket} socket */
  #follow(socket) {
    for (const old of this.#sockets) if (old.ended) this.#droppedBefore += old.dropped;
    this.#sockets = [...this.#sockets.filter(({ ended }) => !ended), socket];
    return socket;
  }
}
