// A websocket and datagrams behind a simulated link. Like TCP the first keeps the order, and a loss shows as a stall.

/**
 * The links of netsync/nettest. Times are one way, in milliseconds; a pause comes now and then.
 * @type {Record<string, {latency: number, jitter: number, loss: number, pause: number}>}
 */
const LINKS = {
  clean: { latency: 0, jitter: 0, loss: 0, pause: 0 },
  wifi: { latency: 20, jitter: 7, loss: 0, pause: 75 },
  mobile: { latency: 45, jitter: 15, loss: 0.002, pause: 150 },
  lossy: { latency: 30, jitter: 2, loss: 0.01, pause: 0 },
};

/** TCP's least wait before it sends again, on top of a round trip. */
const RETRANSMISSION = 200;
const PAUSE_EVERY = 5000;

/** @param {number} mean */
const exponential = (mean) => -mean * Math.log(1 - Math.random());

/** The link's condition, which the page changes while it runs. */
export class Weather {
  name = "clean";
  #stalledUntil = 0;
  #nextPause = 0;

  /** @param {number} milliseconds */
  stall(milliseconds) {
    this.#stalledUntil = Math.max(this.#stalledUntil, performance.now() + milliseconds);
  }

  /** Says whether the next packet is lost. */
  loses() {
    return Math.random() < LINKS[this.name].loss;
  }

  /**
   * Returns when a packet that sets off now will arrive.
   * @param {boolean} repaired It is lost, and sent again.
   */
  arrival(repaired) {
    const { latency, jitter, pause } = LINKS[this.name], now = performance.now();
    if (now >= this.#nextPause) {
      this.stall(exponential(pause));
      this.#nextPause = now + exponential(PAUSE_EVERY);
    }
    return Math.max(now, this.#stalledUntil) + latency + exponential(jitter) + (repaired ? RETRANSMISSION + 2 * latency : 0);
  }
}

/**
 * Returns a function that does each thing when it arrives, and none out of turn.
 * @param {Weather} weather
 * @param {boolean} [reliable] If not, what is lost is never done.
 */
function lane(weather, reliable = true) {
  /** @type {{at: number, deliver: () => void}[]} */
  const queue = [];
  const pump = () => {
    while (queue.length && queue[0].at <= performance.now()) queue.shift()?.deliver();
    if (queue.length) setTimeout(pump, Math.ceil(queue[0].at - performance.now()));
  };
  return (/** @type {() => void} */ deliver) => {
    const lost = weather.loses();
    if (lost && !reliable) return;
    queue.push({ at: weather.arrival(lost), deliver });
    if (queue.length === 1) pump();
  };
}

/**
 * Returns a WebSocket class whose traffic goes through the weather.
 * @param {Weather} weather
 * @param {() => void} delivered is called after each message has been read
 */
export function socketThrough(weather, delivered) {
  return class extends WebSocket {
    #up = lane(weather);
    #down = lane(weather);

    /**
     * @override
     * @param {Parameters<WebSocket["send"]>[0]} data
     */
    send(data) {
      this.#up(() => this.readyState === WebSocket.OPEN && super.send(data));
    }

    /**
     * @override
     * @type {WebSocket["addEventListener"]}
     */
    addEventListener = (/** @type {string} */ type, /** @type {EventListener} */ listener) => {
      super.addEventListener(type, (event) => this.#down(() => {
        listener(event);
        if (type === "message") delivered();
      }));
    };
  };
}

/**
 * Returns a class that is as much of WebTransport as the client uses, and whose datagrams go through the weather.
 * @param {Weather} weather
 * @param {() => void} delivered is called after each datagram has been read
 */
export function transportThrough(weather, delivered) {
  if (!globalThis.WebTransport) return undefined;
  return class {
    /**
     * @param {string} url
     * @param {WebTransportOptions} options
     */
    constructor(url, options) {
      const session = new WebTransport(url, options), up = lane(weather, false), down = lane(weather, false);
      /** @type {WebTransportDatagramDuplexStream & {createWritable?: () => WritableStream}} */
      const real = Object.assign(session.datagrams, { incomingHighWaterMark: 1024, incomingMaxBufferedDatagrams: 1024 });
      const writer = (real.createWritable?.() ?? real.writable).getWriter();
      const late = new TransformStream({
        transform: (datagram, queue) => down(() => {
          if (queue.desiredSize !== null) queue.enqueue(datagram);
          setTimeout(delivered);
        }),
      }, {}, { highWaterMark: 1024 });
      this.ready = session.ready;
      this.closed = session.closed;
      this.close = () => session.close();
      this.datagrams = {
        readable: real.readable.pipeThrough(late, { preventClose: true }),
        writable: new WritableStream({ write: (datagram) => up(() => writer.write(datagram).catch(() => {})) }),
      };
    }
  };
}
