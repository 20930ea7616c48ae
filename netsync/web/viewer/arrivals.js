/** @import { Client } from "../client/driftless.js" */

/** The link at its best is the quickest snapshot of this many seconds of ticks. */
const SPAN = 1.5;

/** Times what comes from the server, to tell how long it has been silent and how far behind it the picture is. */
export class Arrivals {
  #client;
  #lastAt = performance.now();
  /**
   * The recent snapshots. `sent` is the tick in seconds, and `offset` the local seconds of arrival less that.
   * @type {{sent: number, offset: number}[]}
   */
  #snapshots = [];

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** Notes a message that the client has just read. */
  note() {
    const { stats, settings } = this.#client, sent = stats.tick / settings.tickRate;
    this.#lastAt = performance.now();
    if (sent === this.#snapshots.at(-1)?.sent) return;
    // A later tick than this one is from before a restart.
    this.#snapshots = this.#snapshots.filter((snapshot) => snapshot.sent < sent && snapshot.sent >= sent - SPAN);
    this.#snapshots.push({ sent, offset: this.#lastAt / 1000 - sent });
  }

  /**
   * Returns for how many seconds nothing has arrived.
   * @param {number} now
   */
  silence(now) {
    return (now - this.#lastAt) / 1000;
  }

  /**
   * Returns the seconds by which the render tick is behind the tick that the link at its best would deliver now.
   * `client.delay` is the target for this.
   * @param {number} now
   */
  delayInForce(now) {
    const { renderTick, settings } = this.#client;
    if (renderTick === null || !this.#snapshots.length) return 0;
    const freshest = now / 1000 - Math.min(...this.#snapshots.map(({ offset }) => offset));
    return Math.max(freshest - renderTick / settings.tickRate, 0);
  }
}
