import { find, setText } from "./page.js";

/** @import { Client, ConnectionError, Datagrams } from "../client/driftless.js" */
/** @import { Arrivals } from "./arrivals.js" */

/** A connection is silent after this many seconds and this many send intervals with no message. */
const SILENT_SECONDS = 1.5;
const SILENT_INTERVALS = 3;
/** Asked to `explain`, `headless serve` refuses by closing with this code plus the HTTP status. */
const REFUSAL_BASE = 4000;
const UNAUTHORIZED = 401;

/** Says how the connection is. */
export class Status {
  #client;
  #arrivals;
  #datagrams;
  #hasToken;
  #element = find("#status", HTMLElement);

  /**
   * @param {Client} client
   * @param {Arrivals} arrivals
   * @param {Datagrams} datagrams
   * @param {boolean} hasToken
   */
  constructor(client, arrivals, datagrams, hasToken) {
    this.#client = client;
    this.#arrivals = arrivals;
    this.#datagrams = datagrams;
    this.#hasToken = hasToken;
  }

  /** @param {number} now */
  paint(now) {
    const { status, error, entities, settings } = this.#client, silence = this.#arrivals.silence(now);
    const silent = status === "connected" && silence > Math.max(SILENT_SECONDS, SILENT_INTERVALS / settings.sendRate);
    const state = silent ? "silent" : status, refusal = error && this.#refusal(error);
    const transport = this.#datagrams.active ? "WebTransport" : "WebSocket";
    const text = {
      connecting: refusal ?? (error ? "Cannot connect, and the server gives no reason. It may be down or full, or want ?token=…" : "Connecting"),
      connected: `Live · ${entities.size} ${entities.size === 1 ? "entity" : "entities"} · ${+settings.sendRate.toFixed(1)} updates a second · ${transport}`,
      silent: `Nothing has arrived for ${Math.round(silence)} s`,
      reconnecting: refusal ?? "Disconnected. Reconnecting…",
      closed: `Disconnected: ${error?.message ?? "the connection closed"}. Reload to try again.`,
    };
    setText(this.#element, text[state]);
    if (this.#element.dataset.status !== state) this.#element.dataset.status = document.body.dataset.status = state;
  }

  /**
   * Returns why the server refused the last attempt, if it said.
   * @param {ConnectionError} error
   */
  #refusal({ code, message }) {
    const status = code - REFUSAL_BASE;
    if (status < 400 || status > 599) return null;
    if (status !== UNAUTHORIZED) return `Refused: ${message.replace(/^.*?: /, "")}. Trying again…`;
    return this.#hasToken ? "The server refuses this token. Check ?token=… in the address." : "The server wants a token. Add ?token=… to the address.";
  }
}
