import { TICK_STEPS } from "./format.js";
import { AWAITED } from "./track.js";

/** @import { Reader } from "./decoder.js" */
/** @import { MoveLine, Visit } from "./moves-visit.js" */
/** @import { World } from "./world.js" */

/** How many seconds a numbered event is remembered, at least. */
const EVENT_MEMORY = 30;

/** Joins two workers' streams into one. It hides what the client has had from the other worker, or no longer needs. */
export class Screen {
  #world;
  /** The last snapshot from the client's present worker, or 0. */
  tick = 0;
  /** The former worker's last. */
  #readUpTo = 0;
  /**
   * The numbers of the events that have come lately, with their ticks, since both workers may send one.
   * @type {Map<number, number>}
   */
  #heard = new Map();
  /**
   * It is set while the client reads what a visit has kept.
   * @type {MoveLine | undefined}
   */
  #arrival;
  /**
   * It is set while that is from before the arrival, and has the entities that were still in sight by then.
   * @type {Set<number> | undefined}
   */
  #present;
  /**
   * The entities that only the former worker has sent.
   * @type {Set<number>}
   */
  #doubtful = new Set();
  /** @type {Reader["despawn"] | undefined} */
  #despawn;

  /** @param {World} world */
  constructor(world) {
    this.#world = world;
  }

  /**
   * Puts itself in front of a connection's reader.
   * @param {Reader} reader
   */
  cover(reader) {
    const world = this.#world, { line, tick, waypoint, despawn, event } = reader;
    this.#despawn = despawn;
    reader.line = (said) => {
      if (said.type !== "welcome") return line(said);
      if (this.#arrival) return line({ ...said, resumed: true, seq: this.#arrival.seq });
      if (!said.resumed) {
        this.#doubtful.clear();
        this.tick = 0;
      }
      line(said);
    };
    reader.tick = (frame, ack) => {
      // The clock has had that tick. Other extensions need it even so.
      const observe = world.tick;
      if (this.#arrival && frame <= this.#readUpTo) world.tick = () => {};
      this.tick = frame;
      tick(frame, ack);
      world.tick = observe;
    };
    reader.waypoint = (item) => {
      if (this.#present && !this.#present.has(item.id)) {
        if (world.lives.at(item.id, item.waypoint)?.active) waypoint(item);
        return;
      }
      this.#doubtful.delete(item.id);
      waypoint(item);
    };
    reader.despawn = (id, at) => {
      if (this.#present?.has(id)) return;
      if (this.#arrival) this.#doubtful.add(id); // the former worker may have sent a later life, which this does not end
      despawn(id, at);
    };
    reader.event = (id, at, name, data, number) => {
      const passesBy = id && !this.#present?.has(id) && !world.lives.at(id, { tick: at })?.active;
      if ((this.#present && (!number || passesBy)) || this.#heard.has(number)) return;
      if (number) this.#heard.set(number, this.tick);
      event(id, at, name, data, 0);
    };
  }

  /**
   * Has the client read what a visit has kept.
   * @param {Visit} visit
   * @param {(data: string | ArrayBuffer) => void} read
   */
  replay({ kept, arrival, before }, read) {
    const present = new Set(arrival?.ids);
    this.#arrival = arrival;
    this.#readUpTo = this.tick || this.#readUpTo;
    this.tick = 0;
    this.#doubtful = new Set(this.#unended().filter(({ id }) => !present.has(id)).map(({ id }) => id));
    kept.forEach((data, n) => {
      this.#present = n < before ? present : undefined;
      read(data);
    });
    this.#arrival = this.#present = undefined;
  }

  /**
   * Despawns the entities that the next worker has not come to send.
   * @param {number} tick When that worker settled.
   */
  dropDoubtful(tick) {
    for (const { id, start } of this.#unended()) {
      // A despawn ends only a life that began before it.
      if (this.#doubtful.has(id)) this.#despawn?.(id, Math.max(Math.min(tick, this.tick), start + 1 / TICK_STEPS));
    }
    this.#doubtful.clear();
  }

  forgetOldEvents() {
    for (const [number, tick] of this.#heard) if (tick < this.tick - EVENT_MEMORY * this.#world.scene.settings.tickRate) this.#heard.delete(number);
  }

  /** Lists the lives that have had a waypoint and no despawn. */
  #unended() {
    return this.#world.lives.all.filter(({ stage, end }) => stage !== AWAITED && end === Infinity);
  }
}
