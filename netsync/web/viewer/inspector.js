import { nameOf } from "./ground.js";
import { blank, colours, find, make } from "./page.js";

/** @import { BufferedWaypoint, Client, Components, Entity } from "../client/driftless.js" */

/** The text is written this often, in milliseconds, which is as fast as it can be read. */
const PERIOD = 200;
const ROWS = 4;
const MAX_CHOICES = 500;
const MAX_ELEMENTS = 8;
/** The seconds of the buffer that are shown on either side of the render tick. */
const REACH = 0.75;

/**
 * @param {unknown} value
 * @returns {string}
 */
const format = (value) => (Array.isArray(value) ? value.map(format).join(", ") : typeof value === "number" ? value.toFixed(2) : `${value}`);

/**
 * Writes a component's fields on one line.
 * @param {unknown} value
 * @returns {string}
 */
function describe(value) {
  if (Array.isArray(value)) return `[${[...value.slice(0, MAX_ELEMENTS).map(describe), ...(value.length > MAX_ELEMENTS ? ["…"] : [])].join(", ")}]`;
  if (typeof value !== "object") return Number.isInteger(value) ? `${value}` : format(value);
  return `{${Object.entries(value ?? {}).map(([name, field]) => `${name} ${describe(field)}`).join(", ")}}`;
}

/** Shows one entity's state, variables, components and buffer. */
export class Inspector {
  /** @type {Entity | undefined} */
  selected;
  #client;
  #components;
  #choice = find("#entity", HTMLSelectElement);
  #prompt = this.#choice.options[0];
  #details = find("#details", HTMLElement);
  #writtenAt = -Infinity;
  /**
   * The entity for which the panel last scrolled to the inspector.
   * @type {Entity | undefined}
   */
  #revealed;
  /** The entities, or their names, have changed since they were listed. */
  outdated = true;

  /**
   * @param {Client} client
   * @param {Components} components
   */
  constructor(client, components) {
    this.#client = client;
    this.#components = components;
    this.#choice.addEventListener("change", () => this.select(client.entities.get(+this.#choice.value)));
  }

  /** @param {Entity | undefined} entity */
  select(entity) {
    this.selected = entity;
    this.#details.hidden = !entity;
    this.#writtenAt = -Infinity;
    this.outdated ||= this.#choice.value !== `${entity?.id ?? ""}`;
  }

  /** @param {number} now */
  paint(now) {
    const entity = this.selected, waypoints = entity?.waypoints() ?? [];
    if (entity) this.#paintBuffer(waypoints);
    if (now - this.#writtenAt < PERIOD) return;
    this.#writtenAt = now;
    if (this.outdated) this.#listChoices();
    if (entity) this.#write(entity, waypoints);
    if (entity && entity !== this.#revealed) find("#inspector", HTMLElement).scrollIntoView({ block: "nearest" });
    this.#revealed = entity;
  }

  #listChoices() {
    const entities = new Set([...this.#client.entities.values()].slice(0, MAX_CHOICES));
    if (this.selected) entities.add(this.selected);
    this.#choice.replaceChildren(this.#prompt, ...[...entities].sort((a, b) => a.id - b.id).map((entity) => new Option(nameOf(entity), `${entity.id}`)));
    this.#choice.value = `${this.selected?.id ?? ""}`;
    this.outdated = false;
  }

  /**
   * @param {Entity} entity
   * @param {BufferedWaypoint[]} waypoints
   */
  #write(entity, waypoints) {
    const { settings, renderTick } = this.#client;
    const facts = [
      ["State", entity.owned ? "yours to move" : `${entity.state}${entity.correcting ? ", correcting" : ""}`],
      ["Position", format(entity.position)],
      ["Container", entity.container ? `${nameOf(entity.container)}, at ${format(entity.local.position)}` : "none"],
      ...Object.keys(settings.vars).filter((name) => entity.get(name) !== undefined).map((name) => [name, format(entity.get(name))]),
      ...this.#components.names.filter((name) => this.#components.get(entity, name) !== undefined)
        .map((name) => [name, describe(this.#components.get(entity, name)).replace(/^\{(.*)\}$/, "$1") || "present"]),
    ];
    find("#facts", HTMLElement).replaceChildren(...facts.flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
    const rows = waypoints.slice(-ROWS).map(({ tick, position, rest, teleport, container }) => {
      const notes = [teleport && "teleport", rest && "rest", container && "aboard"].filter(Boolean).join(", ");
      const row = make("tr", ...[tick.toFixed(1), ...position.map(format), notes].map((text) => make("td", text)));
      row.classList.toggle("ahead", tick > (renderTick ?? 0));
      return row;
    });
    // Blank rows keep what is below from jumping.
    find("#waypoints", HTMLElement).replaceChildren(...rows, ...Array.from({ length: ROWS - rows.length }, () => make("tr", make("td"))));
  }

  /** @param {BufferedWaypoint[]} waypoints */
  #paintBuffer(waypoints) {
    const { context, width, height } = blank(find("#buffer", HTMLCanvasElement)), { renderTick, settings } = this.#client, level = height - 20;
    const xs = waypoints.map(({ tick }) => Math.min(Math.max((1 + (tick - (renderTick ?? 0)) / settings.tickRate / REACH) * (width / 2), 10), width - 10));
    Object.assign(context, { fillStyle: colours.line }).fillRect(10, level - 1, width - 20, 2);
    Object.assign(context, { fillStyle: `${colours.raw}80` }).fillRect(width / 2, level - 1, Math.max(...xs, width / 2) - width / 2, 2);
    for (const x of xs) {
      context.beginPath();
      context.arc(x, level, 4.5, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: x > width / 2 ? colours.raw : colours.muted }).fill();
    }
    Object.assign(context, { fillStyle: colours.drawn, textAlign: "center" }).fillRect(width / 2 - 1, level - 12, 2, 24);
    context.fillText(`render tick ${renderTick?.toFixed(1)}`, width / 2, 15);
    Object.assign(context, { fillStyle: colours.muted, textAlign: "left" }).fillText("consumed", 10, 15);
    Object.assign(context, { textAlign: "right" }).fillText("buffered", width - 10, 15);
  }
}
