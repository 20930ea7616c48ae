import { ConnectionError, FINAL, LEFT } from "./connection.js";

/** @import { Socket, Token } from "./connection.js" */

/**
 * A step of a move. docs/protocol.md has them.
 * @typedef {{step?: string, url?: string, ticket?: string, proof?: string, seq?: number, tick?: number, ids?: number[]}} MoveLine
 */

/** In milliseconds: the first wait before another attempt, and the longest that a worker serves a visitor, with some to spare. */
const RETRY_AFTER = 200;
const LONGEST_VISIT = 25_000;
/** A browser does not tell a refusal from a failure, so this many failures in a row count as one. */
const MOST_FAILURES = 5;
/** The most bytes that are kept unread. */
const MAX_KEPT = 2 ** 26;

/**
 * Returns the step that a message is, if it is one. A malformed one is kept like any other message, for the client to refuse.
 * @param {string | ArrayBuffer} data
 * @returns {MoveLine | undefined}
 */
function moveLineIn(data) {
  try {
    return typeof data === "string" && data.startsWith('{"type":"move"') ? JSON.parse(data) : undefined;
  } catch {
    return undefined;
  }
}

/** The connection to the next worker, while the client's own still serves it. It keeps all that comes, unread. */
export class Visit {
  /** @type {Socket | undefined} */
  socket;
  /** @type {(string | ArrayBuffer)[]} */
  kept = [];
  /** What shows the client's own worker that the next is ready. It is good only while the socket that brought it is open. */
  proof = "";
  /** The client's own worker has no more to say. */
  left = false;
  /** It has given up, or its socket has become the client's. */
  ended = false;
  /**
   * The line that says that the next worker has the client's entities, and how many of the kept messages came before it.
   * @type {MoveLine | undefined}
   */
  arrival;
  before = 0;
  /**
   * How the socket has closed since then.
   * @type {ConnectionError | undefined}
   */
  closed;
  #keptBytes = 0;
  #failures = 0;
  #token;
  #open;
  #changed;
  /** @type {ReturnType<typeof setTimeout>[]} */
  #timers = [setTimeout(() => this.#giveUp(), LONGEST_VISIT)];

  /**
   * @param {URL} address It has the session and the ticket.
   * @param {Token | undefined} token
   * @param {(url: string) => Socket} open
   * @param {() => void} changed It is called when the proof, the arrival or a refusal has come.
   */
  constructor(address, token, open, changed) {
    /** @readonly */
    this.address = address;
    this.#token = token;
    this.#open = open;
    this.#changed = changed;
    this.#dial();
  }

  /** Closes the connection for good. */
  end() {
    this.release()?.close(LEFT);
  }

  /** Ends the visit, and returns its socket. */
  release() {
    const { socket } = this;
    this.ended = true;
    this.#forgetSocket();
    this.#timers.forEach(clearTimeout);
    return socket;
  }

  async #dial() {
    const token = this.#token;
    try {
      const fresh = typeof token === "function" ? await token() : token;
      if (fresh) this.address.searchParams.set("token", fresh);
      if (!this.ended) this.#listen(this.#open(this.address.href));
    } catch {
      this.#retry(); // the client's own worker calls the move off in the end
    }
  }

  /** @param {Socket} socket */
  #listen(socket) {
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => socket === this.socket && this.#keep(/** @type {string | ArrayBuffer} */ (data)));
    socket.addEventListener("close", ({ code, reason }) => socket === this.socket && this.#lose(code, reason));
    socket.addEventListener("error", () => socket === this.socket && this.#lose(1006, ""));
  }

  /** @param {string | ArrayBuffer} data */
  #keep(data) {
    const line = moveLineIn(data);
    if (!line) {
      this.kept.push(data);
      this.#keptBytes += typeof data === "string" ? data.length : data.byteLength;
      if (this.#keptBytes > MAX_KEPT) this.#giveUp();
      return;
    }
    this.#failures = 0;
    if (line.step === "ready") this.proof = line.proof ?? "";
    if (line.step === "arrived") [this.arrival, this.before] = [line, this.kept.length];
    this.#changed();
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #lose(code, reason) {
    if (this.arrival) {
      this.closed = new ConnectionError(code, reason);
      this.#changed();
    } else if (FINAL.includes(code)) {
      this.#giveUp();
    } else {
      // On another connection the worker starts again.
      this.#forgetSocket();
      this.kept = [];
      this.#keptBytes = 0;
      this.#retry();
    }
  }

  #forgetSocket() {
    this.socket = undefined;
    this.proof = "";
  }

  #retry() {
    if (this.ended) return;
    this.#failures++;
    if (this.#failures === MOST_FAILURES) this.#giveUp();
    else this.#timers.push(setTimeout(() => this.#dial(), RETRY_AFTER * 2 ** (this.#failures - 1)));
  }

  #giveUp() {
    this.end();
    this.#changed();
  }
}
