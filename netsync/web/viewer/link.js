// A websocket behind a simulated link. Like TCP it keeps the order, and a loss shows as a stall.

/**
 * One way, in milliseconds, and the share of messages that must be sent again.
 * @type {Record<string, {latency: number, jitter: number, loss: number}>}
 */
const LINKS = {
  clean: { latency: 0, jitter: 0, loss: 0 },
  wifi: { latency: 10, jitter: 8, loss: 0.002 },
  mobile: { latency: 40, jitter: 25, loss: 0.01 },
  lossy: { latency: 60, jitter: 25, loss: 0.08 },
};

/** TCP's least wait before it sends again, on top of a round trip. */
const RETRANSMISSION = 200;

/** The link's condition, which the page changes while it runs. */
export class Weather {
  name = "clean";
  #stalledUntil = 0;

  /** @param {number} milliseconds */
  stall(milliseconds) {
    this.#stalledUntil = performance.now() + milliseconds;
  }

  /** Returns when a message that sets off now will arrive. */
  arrival() {
    const { latency, jitter, loss } = LINKS[this.name], lost = Math.random() < loss;
    const transit = latency - jitter * Math.log(1 - Math.random()) + (lost ? RETRANSMISSION + 2 * latency : 0);
    return Math.max(performance.now() + transit, this.#stalledUntil);
  }
}

/**
 * Returns a function that does each thing when it arrives, and none out of turn.
 * @param {Weather} weather
 */
function lane(weather) {
  /** @type {{at: number, deliver: () => void}[]} */
  const queue = [];
  const pump = () => {
    while (queue.length && queue[0].at <= performance.now()) queue.shift()?.deliver();
    if (queue.length) setTimeout(pump, Math.ceil(queue[0].at - performance.now()));
  };
  return (/** @type {() => void} */ deliver) => {
    if (queue.push({ at: weather.arrival(), deliver }) === 1) pump();
  };
}

/**
 * Returns a WebSocket class whose traffic goes through the weather.
 * @param {Weather} weather
 */
export function socketThrough(weather) {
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
      super.addEventListener(type, (event) => this.#down(() => listener(event)));
    };
  };
}
