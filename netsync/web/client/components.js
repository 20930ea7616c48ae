import { extensions, nameFeature } from "./extension.js";
import { COMPONENT } from "./format.js";
import { KeyReader } from "./keys.js";
import { blend, fill } from "./schema.js";
import { GONE } from "./track.js";
import { MAX_WAYPOINTS } from "./waypoint.js";

/** @import { Entity } from "./entity.js" */
/** @import { Key } from "./keys.js" */
/** @import { Schema, Shell } from "./schema.js" */
/** @import { Track } from "./track.js" */

/**
 * A plain value that is written again and again.
 * @typedef {object} View
 * @property {Shell} shell
 * @property {Float64Array} held What the shell holds.
 * @property {Key | null} shows The key that it holds, unless that has been blended.
 */

/** One entity's keys of one component. */
class Timeline {
  /** @type {Key[]} */
  list = [];
  /** @type {View | null} */
  drawn = null;
  /** @type {View | null} */
  latest = null;
  share = NaN;

  /**
   * @param {Track} track
   * @param {Schema} schema
   */
  constructor(track, schema) {
    this.track = track;
    this.schema = schema;
    this.blended = new Float64Array(schema.blends ? schema.parts.length : 0);
  }

  /** @param {Key} key */
  add(key) {
    const { list } = this, { tick } = this.track.planner.scene;
    while (list.length && list[list.length - 1].tick >= key.tick) list.pop();
    list.push(key);
    while (list.length > 1 && (list[1].tick <= tick || list.length > MAX_WAYPOINTS)) list.shift();
  }

  newView() {
    return { shell: this.schema.newShell(), held: new Float64Array(this.schema.parts.length), shows: null };
  }

  /** Returns the value at the render tick. One that has despawned keeps its last. */
  sample() {
    const { list, track, schema, blended } = this, tick = Math.min(track.planner.scene.tick, track.end);
    let next = 0;
    while (next < list.length && list[next].tick <= tick) next++;
    const key = next ? list[next - 1] : null;
    if (!key?.values) return undefined;
    const view = (this.drawn ??= this.newView()), to = schema.blends && next < list.length ? list[next] : null;
    const start = to ? Math.max(key.tick, to.tick - to.span) : Infinity;
    if (!to?.values || tick <= start) return this.show(view, key);
    this.share = (tick - start) / (to.tick - start);
    blended.set(key.values);
    blend(schema, blended, to.values, this);
    fill(schema, view.shell, view.held, blended);
    view.shows = null;
    return view.shell.box.value;
  }

  /**
   * @param {View} view
   * @param {Key} key
   */
  show(view, key) {
    if (!key.values) return undefined;
    if (view.shows !== key) fill(this.schema, view.shell, view.held, key.values);
    view.shows = key;
    return view.shell.box.value;
  }
}

/**
 * The game's own components, as plain objects with the fields of the server's structs. Give it to one
 * client, as in `new Client(url, { use: [components] })`.
 */
export class Components {
  /** @type {WeakMap<Entity, Map<string, Timeline>>} */
  #timelines = new WeakMap();
  /**
   * It is undefined until a server has declared its components, or that it has none.
   * @type {string[] | undefined}
   */
  #names;
  /** @type {Set<string>} */
  #reported = new Set();

  constructor() {
    extensions.set(this, (reader, world, address) => {
      const { line, tick, other } = reader;
      let keys = new KeyReader({});
      /** @type {Parameters<KeyReader["read"]>[2]} */
      const take = (id, name, schema, key) => this.#timelineOf(world.lives.at(id, key), name, schema)?.add(key);
      nameFeature(address, "components");
      reader.line = (said) => {
        if (said.type === "config") {
          keys = new KeyReader(said.components ?? {});
          this.#names = keys.types.map(({ name }) => name);
        }
        line(said);
      };
      reader.tick = (frame, ack) => {
        keys.frame = frame;
        tick(frame, ack);
      };
      reader.other = (code, bits, slots) => {
        if (code === COMPONENT) keys.read(bits, slots, take);
        return code === COMPONENT || !!other?.(code, bits, slots);
      };
    });
  }

  /**
   * The components that the server has declared.
   * @returns {readonly string[]}
   */
  get names() {
    return this.#names ?? [];
  }

  /**
   * Returns an entity's component at the render tick, or undefined if it has none. It is the
   * same object each time, which the next call writes again. Do not change it.
   * A name that is not among {@link names} is reported in the console, once.
   * @template [T=Record<string, unknown>]
   * @param {Entity} entity
   * @param {string} name
   */
  get(entity, name) {
    return /** @type {T | undefined} */ (this.#find(entity, name)?.sample());
  }

  /**
   * Is like {@link get}, for the newest value that has arrived. That may be ahead of the render tick.
   * @template [T=Record<string, unknown>]
   * @param {Entity} entity
   * @param {string} name
   */
  newest(entity, name) {
    const timeline = this.#find(entity, name);
    return /** @type {T | undefined} */ (timeline?.show((timeline.latest ??= timeline.newView()), timeline.list[timeline.list.length - 1]));
  }

  /**
   * An unknown name only warns, since a page may be newer than its server.
   * @param {Entity} entity
   * @param {string} name
   */
  #find(entity, name) {
    const timeline = this.#timelines.get(entity)?.get(name), names = this.#names;
    if (timeline || !entity || names?.includes(name) || this.#reported.has(name)) return timeline;
    this.#reported.add(name);
    // An entity comes after its server's declarations, so with none this is in no client's use.
    console.warn(names
      ? `driftless: the server sends no component ${name}: it sends ${names.join(", ") || "none"}`
      : `driftless: to read the component ${name}, give the Components to the client in the option use`);
    return undefined;
  }

  /**
   * @param {Track | null} track
   * @param {string} name
   * @param {Schema} schema
   */
  #timelineOf(track, name, schema) {
    if (!track || track.stage === GONE) return null;
    /** @type {Map<string, Timeline>} */
    const byName = this.#timelines.get(track.entity) ?? new Map(), timeline = byName.get(name) ?? new Timeline(track, schema);
    this.#timelines.set(track.entity, byName.set(name, timeline));
    return timeline;
  }
}
