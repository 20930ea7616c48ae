/**
 * What the client needs of a WebSocket. A browser's will do, as will Node's and
 * that of the `ws` package.
 * @typedef {object} Socket
 * @property {string} binaryType
 * @property {number} bufferedAmount
 * @property {(data: string | Uint8Array<ArrayBuffer>) => void} send
 * @property {(code?: number, reason?: string) => void} close
 * @property {((type: "message", listener: (event: {data: unknown}) => void) => void)
 *   & ((type: "close", listener: (event: {code: number, reason: string}) => void) => void)
 *   & ((type: "error", listener: () => void) => void)} addEventListener
 */

/** @typedef {new (url: string, protocol: string) => Socket} SocketClass */

/** @typedef {string | (() => string | Promise<string>)} Token */

/**
 * @typedef {object} Listener
 * @property {(token?: string) => Socket} dial Makes the socket for one attempt.
 * @property {(message: string | Uint8Array) => void} message What it throws ends the connection for good.
 * @property {(error: ConnectionError, final: boolean) => void} closed
 */

/** Why a connection ended. */
export class ConnectionError extends Error {
  /** @override */
  name = "ConnectionError";

  /**
   * @param {number} code
   * @param {string} reason
   * @param {{cause?: unknown}} [options]
   */
  constructor(code, reason, options) {
    super(`the connection closed with code ${code}${reason && `: ${reason}`}`, options);
    /** The websocket status: 1002 for a malformed message. @readonly */
    this.code = code;
  }
}

export const LEFT = 1000;
export const REFUSED = 1008;
export const SHUTDOWN = 1001;
/** An extension has the next connection ready, which is no reconnection. No socket closes with this. */
export const MOVED = 0;
const MALFORMED = 1002;
const BROKEN = 1006;
/** The close codes after which connecting again would be wrong or of no use. */
export const FINAL = [LEFT, MALFORMED, REFUSED, 1009, 4000, 4001];

// In milliseconds. The wait between attempts doubles from the first to the last.
const FIRST_RETRY = 100;
const LAST_RETRY = 5000;
/** A connection that carries nothing from one look to the next is dead. */
const LOOK_EVERY = 7500;

/** Keeps one websocket open, and opens another when it breaks. */
export class Connection {
  /** @type {Socket | null} */
  socket = null;
  /** An extension may wrap its functions. */
  listener;
  #token;
  /** Counts the attempts that have ended, whose late tokens are ignored. */
  #ended = 0;
  #wait = FIRST_RETRY;
  #heard = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /**
   * Leaves for good, unless the browser keeps the page for its Back button.
   * @param {{persisted: boolean}} event
   */
  #onPageHide = ({ persisted }) => persisted || this.leave();

  /**
   * @param {Token | undefined} token
   * @param {Listener} listener
   */
  constructor(token, listener) {
    this.#token = token;
    this.listener = listener;
  }

  /** Makes an attempt now, in place of any that is due. */
  open(token = this.#token) {
    const attempt = this.#ended;
    clearTimeout(this.#timer);
    if (typeof token === "function") {
      new Promise((resolve) => resolve(token()))
        .then((fresh) => attempt === this.#ended && this.#connect(fresh))
        .catch((cause) => attempt === this.#ended && this.end(new ConnectionError(BROKEN, "", { cause })));
    } else {
      this.#connect(token);
    }
    this.#heard = true;
    this.#look();
  }

  /** @param {string} [token] */
  #connect(token) {
    const socket = (this.socket = this.listener.dial(token));
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => this.receive(socket, data));
    socket.addEventListener("close", ({ code, reason }) => socket === this.socket && this.end(new ConnectionError(code, reason)));
    // In Node's own WebSocket, no close follows an error.
    socket.addEventListener("error", () => socket === this.socket && this.end(new ConnectionError(BROKEN, "")));
    globalThis.addEventListener?.("pagehide", this.#onPageHide);
  }

  /**
   * Takes a message, unless its socket has been given up.
   * @param {Socket} socket
   * @param {unknown} data
   */
  receive(socket, data) {
    if (socket !== this.socket) return;
    this.#heard = true;
    try {
      this.listener.message(typeof data === "string" ? data : new Uint8Array(/** @type {ArrayBuffer} */ (data)));
    } catch (cause) {
      this.end(cause instanceof ConnectionError ? cause : new ConnectionError(MALFORMED, /** @type {Error} */ (cause).message, { cause }));
    }
  }

  leave() {
    this.end(new ConnectionError(LEFT, ""));
  }

  #look() {
    if (!this.#heard) return this.end(new ConnectionError(BROKEN, "the server is silent"));
    this.#heard = false;
    this.#timer = setTimeout(() => {
      this.#wait = FIRST_RETRY; // this connection has lasted
      this.#look();
    }, LOOK_EVERY);
  }

  /** @param {ConnectionError} error */
  end(error) {
    const { socket } = this, final = FINAL.includes(error.code);
    this.socket = null;
    this.#ended++;
    clearTimeout(this.#timer);
    globalThis.removeEventListener?.("pagehide", this.#onPageHide);
    // A browser may send only 1000, which leaves for good, or a private code.
    socket?.close(final ? LEFT : 4999);
    if (!final) {
      // Up to half shorter, so that a crowd does not come back all at once.
      this.#timer = setTimeout(() => this.open(), this.#wait * (1 - Math.random() / 2));
      this.#wait = Math.min(2 * this.#wait, LAST_RETRY);
    }
    this.listener.closed(error, final);
  }
}
