import { nameOf } from "./ground.js";
import { find, make, setText } from "./page.js";

/** @import { Client, Entity, FrameEvent } from "../client/driftless.js" */

const LOG_LINES = 4;
const MAX_TEXT = 60;
/** How many milliseconds speech and notices stay. */
const LINGER = 5000;

/** All that the page says in words: the connection's status, notices, events and players' speech. */
export class Messages {
  /** @type {Map<Entity, {text: string, until: number}>} */
  speech = new Map();
  #client;
  #status = find("#status", HTMLElement);
  #notice = find("#notice", HTMLElement);
  #log = find("#log", HTMLElement);
  #noticeUntil = 0;

  /** @param {Client} client */
  constructor(client) {
    const field = find("#say input", HTMLInputElement);
    this.#client = client;
    find("#say", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (!field.value.trim() || client.status !== "connected") return;
      client.emit("say", field.value, client.player);
      this.#heard(client.player ?? null, "say", field.value);
      field.value = "";
    });
  }

  /** @param {FrameEvent} event */
  tell(event) {
    if (event.type === "event") {
      this.#heard(event.entity, event.name, new TextDecoder().decode(event.data?.subarray(0, 4 * MAX_TEXT)));
    } else if (event.type === "shift") {
      setText(this.#notice, `Every position just moved by (${event.delta.join(", ")}). Only the grid's numbers show it.`);
      this.#noticeUntil = performance.now() + LINGER;
    } else if (event.type === "fault") {
      this.#write(`${nameOf(event.entity)} is hidden: its containers are nested wrongly`);
    } else if (event.entity.kind === "player" && event.entity.id !== this.#client.id && /spawn$/.test(event.type)) {
      this.#write(`${nameOf(event.entity)} ${event.type === "spawn" ? "joined" : "left"}`);
    }
  }

  /** @param {number} now */
  paint(now) {
    const { status, error, entities, settings } = this.#client;
    const text = {
      connecting: error ? "Cannot connect. Is the server up, or does it want ?token=…" : "Connecting",
      connected: `Live · ${entities.size} ${entities.size === 1 ? "entity" : "entities"} · ${+settings.sendRate.toFixed(1)} updates a second`,
      reconnecting: "Disconnected. Reconnecting…",
      closed: `Disconnected: ${error?.message ?? "the connection closed"}. Reload to try again.`,
    };
    setText(this.#status, text[status]);
    if (this.#status.dataset.status !== status) this.#status.dataset.status = document.body.dataset.status = status;
    if (now > this.#noticeUntil) setText(this.#notice, "");
    for (const [entity, { until }] of this.speech) if (now > until) this.speech.delete(entity);
  }

  /**
   * @param {Entity | null} entity
   * @param {string} name
   * @param {string} payload
   */
  #heard(entity, name, payload) {
    const text = (name === "say" ? payload : `${name} ${payload}`).slice(0, MAX_TEXT);
    if (entity) this.speech.set(entity, { text, until: performance.now() + LINGER });
    this.#write(`${entity ? nameOf(entity) : "the world"}: ${text}`);
  }

  /** @param {string} text */
  #write(text) {
    this.#log.prepend(make("li", text));
    this.#log.children[LOG_LINES]?.remove();
  }
}
