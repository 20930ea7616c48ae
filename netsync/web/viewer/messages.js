import { nameOf } from "./ground.js";
import { find, make, setText } from "./page.js";
import { sendOrExplain } from "./send.js";

/** @import { Client, Entity, FrameEvent } from "../client/driftless.js" */

const LOG_LINES = 20;
/** The most characters that are shown of an event. The page's own field takes no more. */
const MAX_TEXT = 60;
/** How many milliseconds speech and notices stay. */
const LINGER = 5000;

/** What happens, in words: notices, the log of events, and players' speech. */
export class Messages {
  /** @type {Map<Entity, {text: string, until: number}>} */
  speech = new Map();
  #client;
  #notice = find("#notice", HTMLElement);
  #log = find("#log", HTMLElement);
  #noticeUntil = 0;
  /**
   * The entities that are or were this visitor's. An id would not do, since a restarted server hands them out anew.
   * @type {WeakSet<Entity>}
   */
  #own = new WeakSet();
  #reconnects = 0;

  /** @param {Client} client */
  constructor(client) {
    const field = find("#say input", HTMLInputElement);
    this.#client = client;
    find("#say", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (!field.value.trim()) return;
      if (!sendOrExplain(client, find(".events .problem", HTMLElement), () => client.emit("say", field.value, client.player))) return;
      this.#heard(client.player ?? null, "say", field.value);
      field.value = "";
    });
  }

  /** @param {readonly FrameEvent[]} events those of one frame */
  tell(events) {
    const { id, stats } = this.#client, reconnected = stats.reconnects !== this.#reconnects;
    this.#reconnects = stats.reconnects;
    for (const event of events) {
      if (event.type === "own" || (event.type === "spawn" && event.entity.id === id)) this.#own.add(event.entity);
    }
    // When a session is not resumed, the whole of the old world despawns, though nobody has left.
    const sessionLost = reconnected && events.some((event) => event.type === "despawn" && this.#own.has(event.entity));
    if (sessionLost) this.#write("The server no longer had your player, so you have a new one");
    for (const event of events) if (!sessionLost || event.type !== "despawn") this.#tellOne(event);
  }

  /** @param {FrameEvent} event */
  #tellOne(event) {
    if (event.type === "event") {
      this.#heard(event.entity, event.name, new TextDecoder().decode(event.data?.subarray(0, 4 * MAX_TEXT + 1)));
    } else if (event.type === "shift") {
      setText(this.#notice, `Every position just moved by (${event.delta.join(", ")}). Only the grid's numbers show it.`);
      this.#noticeUntil = performance.now() + LINGER;
    } else if (event.type === "fault") {
      this.#write(`${nameOf(event.entity)} is hidden: its containers are nested wrongly`);
    } else if (event.entity.kind === "player" && !this.#own.has(event.entity) && /spawn$/.test(event.type)) {
      this.#write(`${nameOf(event.entity)} ${event.type === "spawn" ? "joined" : "left"}`);
    }
  }

  /** @param {number} now */
  paint(now) {
    if (now > this.#noticeUntil) setText(this.#notice, "");
    for (const [entity, { until }] of this.speech) if (now > until) this.speech.delete(entity);
  }

  /**
   * @param {Entity | null} entity
   * @param {string} name
   * @param {string} payload
   */
  #heard(entity, name, payload) {
    const characters = [...(name === "say" ? payload : `${name} ${payload}`)];
    const text = characters.slice(0, MAX_TEXT).join("") + (characters.length > MAX_TEXT ? "…" : "");
    if (entity) this.speech.set(entity, { text, until: performance.now() + LINGER });
    this.#write(`${entity ? nameOf(entity) : "the world"}: ${text}`);
  }

  /** @param {string} text */
  #write(text) {
    this.#log.prepend(make("li", text));
    this.#log.children[LOG_LINES]?.remove();
  }
}
