/**
 * Where a server takes datagrams. docs/protocol.md has the keys.
 * @typedef {{url?: string, port?: number, ticket: string, hashes?: string[]}} Offer
 */

/** The wait before another attempt doubles from the first to the last. A session that has lasted starts it again. */
const FIRST_RETRY = 2000;
const LAST_RETRY = 256_000;
const LASTED = 60_000;
/** How many datagrams may wait to be read, or to be sent, and for how many milliseconds. */
const MAX_QUEUED = 1024;
const MAX_AGE = 500;

/** Keeps a WebTransport session open, as far as it can. */
export class Path {
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #writer;
  /** @type {WebTransport | undefined} */
  #session;
  #ended = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #connect;
  #changed;

  /**
   * @param {typeof WebTransport} Transport
   * @param {string} offer The server's line. With a malformed one, every attempt fails.
   * @param {string} server The websocket's address.
   * @param {(datagram?: Uint8Array) => void} changed It is given each datagram, and is called when a session begins or ends.
   */
  constructor(Transport, offer, server, changed) {
    this.#connect = () => {
      /** @type {Offer} */
      const { url, port, ticket, hashes } = JSON.parse(offer);
      const target = new URL(url ?? `https://${new URL(server).hostname}:${port}/`);
      target.searchParams.set("ticket", ticket);
      const serverCertificateHashes = hashes?.map((hash) => ({ algorithm: "sha-256", value: Uint8Array.from(atob(hash), (letter) => letter.charCodeAt(0)) }));
      return new Transport(target.href, { serverCertificateHashes, requireUnreliable: true, congestionControl: "low-latency" });
    };
    this.#changed = changed;
    this.#keepOpen(FIRST_RETRY);
  }

  get open() {
    return !!this.#writer;
  }

  /** @param {Uint8Array} datagram */
  send(datagram) {
    // It is lost, as any may be.
    if ((this.#writer?.desiredSize ?? 0) > -MAX_QUEUED) this.#writer?.write(datagram).catch(() => {});
  }

  end() {
    this.#ended = true;
    clearTimeout(this.#timer);
    this.#close();
  }

  /** @param {number} wait */
  async #keepOpen(wait) {
    const began = Date.now();
    await this.#read().catch(() => {}); // the websocket carries all meanwhile
    this.#close();
    if (this.#ended) return;
    this.#changed();
    if (Date.now() - began > LASTED) wait = FIRST_RETRY;
    this.#timer = setTimeout(() => this.#keepOpen(Math.min(2 * wait, LAST_RETRY)), wait);
  }

  async #read() {
    const session = (this.#session = this.#connect());
    session.closed.catch(() => {}); // the read below fails too
    await session.ready;
    if (this.#ended) return;
    // Chromium keeps one unread datagram unless it is told otherwise, under either name. Safari has no `writable`.
    const limits = { incomingHighWaterMark: MAX_QUEUED, incomingMaxBufferedDatagrams: MAX_QUEUED, outgoingMaxAge: MAX_AGE };
    /** @type {WebTransportDatagramDuplexStream & {createWritable?: () => WritableStream}} */
    const datagrams = Object.assign(session.datagrams, limits);
    this.#writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    this.#changed();
    const reader = datagrams.readable.getReader();
    for (let read = await reader.read(); !read.done && !this.#ended; read = await reader.read()) this.#changed(read.value);
  }

  #close() {
    const session = this.#session;
    this.#writer = this.#session = undefined;
    session?.close();
  }
}
