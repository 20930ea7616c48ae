import { Clock } from "./clock.js";
import { trimHistory } from "./container.js";
import { detachAtDespawns } from "./despawn.js";
import { draw, note, placeContainers } from "./draw.js";
import { Lives } from "./lives.js";
import { Planner } from "./plan.js";
import { Scene } from "./scene.js";
import { check, isVector } from "./settings.js";
import { AWAITED, clear, forgetShown, GONE, join, push, SCHEDULED, SHOWN } from "./track.js";
import { checkValue, countUpTo, pushValue, seriesOf } from "./variable.js";
import { NO_POSE, REST, TELEPORT } from "./waypoint.js";

/** @import { Item } from "./decoder.js" */
/** @import { Entity } from "./entity.js" */
/** @import { FrameEvent } from "./events.js" */
/** @import { Rules } from "./settings.js" */
/** @import { Track } from "./track.js" */

/** @typedef {{tick: number, event: FrameEvent, track: Track | null, size: number}} Entry */

/** The most bytes of events and spawns that wait for their ticks. Each counts 256 and its payload. */
const MAX_PENDING = 2 ** 27;
/** The most waypoints that are kept in case their container's id is used again. */
const MAX_ORPHANS = 256;
/** The most shifts that wait for a frame. Any more are added to the last. */
const MAX_SHIFTS = 64;
const SWEEP_EVERY = 64;

/** Turns what a server says into frames. It knows no socket and no wall clock. */
export class World {
  scene = new Scene();
  clock = new Clock(this.scene.settings);
  #planner = new Planner(this.scene);
  lives = new Lives(this.#planner);
  /**
   * The entities that have spawned, by network id.
   * @type {Map<number, Entity>}
   */
  entities = new Map();
  /**
   * What has happened since the list was last emptied.
   * @type {FrameEvent[]}
   */
  events = [];
  /**
   * The entities that the game moves.
   * @type {Track[]}
   */
  owned = [];
  /**
   * An extension's first entity, and what it does in each step before any entity is drawn.
   * @type {Entity | undefined}
   */
  controlled;
  /** @type {(() => void) | undefined} */
  beforeDrawing;
  /** The local time of the game's last frame. A hidden tab has steps that are no frames. */
  frameTime = 0;
  /** No frame is drawn below this tick. */
  least = -Infinity;
  /** @type {Track[]} */
  drawn = [];
  /** @type {Track[]} */
  #bySlot = [];
  /** What waits for its tick, and the spawns that wait for a container. */
  #agenda = /** @type {Entry[]} */ ([]);
  /** @type {Entry[]} */
  #due = [];
  /** Whether the agenda is in the order of its ticks. */
  #sorted = true;
  #pending = 0;
  /** @type {number[][]} */
  #shifts = [];
  #frames = 0;
  /**
   * The containers that despawn in this frame.
   * @type {Track[]}
   */
  #despawning = [];
  /**
   * The despawns that wait for the next frame, by network id, because this one
   * lists the entity's spawn or an event about it.
   * @type {Map<number, Entry>}
   */
  #putOff = new Map();

  /** @param {Rules} settings */
  configure(settings) {
    this.clock.configure((this.scene.settings = settings));
    for (const track of this.lives.all) {
      track.stale = true;
      for (let waypoint = track.head; waypoint; waypoint = waypoint.next) join(track, waypoint, waypoint.next);
    }
  }

  /** Drops all that a sender said before it restarted. The next frame lists its last events, and despawns every entity. */
  forget() {
    for (const entry of this.#putOff.values()) this.#despawn(entry);
    for (const event of this.#waitingEvents()) this.events.push({ ...event, entity: this.entities.get(event.id) ?? null });
    this.least = -Infinity;
    for (const track of this.lives.all) {
      if (track.stage === SHOWN) this.report("despawn", track);
      clear(track);
      this.#end(track);
      track.stage = GONE;
    }
    Object.assign(this.scene, { tick: -Infinity, containers: [], spare: null });
    this.lives = new Lives(this.#planner);
    this.entities.clear();
    this.drawn = [];
    this.#bySlot = [];
    this.#agenda = [];
    this.#due = [];
    this.#pending = 0;
  }

  /** Has the next frame reach the last event of a sender that has gone, as the clock may never. It says whether there is one. */
  playOut() {
    const last = this.#waitingEvents().pop();
    if (last) this.least = last.tick;
    return !!last;
  }

  #waitingEvents() {
    return this.#agenda.map(({ event }) => event).filter((event) => event.type === "event").sort((a, b) => a.tick - b.tick);
  }

  /**
   * Notes that the snapshot for a tick has arrived, at a local time in milliseconds.
   * @param {number} tick
   * @param {number} at
   */
  tick(tick, at) {
    if (this.clock.observe(tick, at)) this.forget();
  }

  /** @param {Item} item It is not kept. */
  waypoint(item) {
    const { id, waypoint, names, values } = item, { scene } = this;
    for (let i = 0; i < item.count; i++) checkValue(scene.settings, names[i], values[i]);
    // Most waypoints are for the same life as the last in their slot.
    let track = this.#bySlot[item.slot];
    if (track?.id !== id || track.stage !== SHOWN || waypoint.tick < track.start || waypoint.tick >= track.end) {
      track = this.#bySlot[item.slot] = this.lives.at(id, waypoint) ?? this.lives.add(id);
    }
    if (track.stage === GONE) return;
    for (let i = 0; i < item.count; i++) {
      const series = seriesOf(track, names[i]);
      if (!series.ours) pushValue(scene, series, { tick: waypoint.tick, value: values[i], marks: waypoint.marks });
    }
    if (waypoint.tick < track.returned && !(waypoint.marks & NO_POSE)) {
      // Of the poses that the game has moved it beyond, only a rest or a jump says where it must end up.
      track.jumped |= waypoint.marks & TELEPORT;
      waypoint.marks |= track.jumped;
      if (waypoint.marks & (REST | TELEPORT)) waypoint.tick = track.returned;
    }
    if (!(waypoint.marks & NO_POSE) && !track.entity.owned && waypoint.tick >= track.returned) {
      waypoint.container = track.aboard = item.containerId ? this.#containerOf(track, item) : null;
      // A passenger whose container has gone stays where it was.
      if (track.aboard?.stage !== GONE) push(track, waypoint);
    }
    if (track.stage < SHOWN && waypoint.tick < track.start) this.#spawn(track, item);
  }

  /**
   * @param {Track} passenger
   * @param {Item} item
   */
  #containerOf(passenger, item) {
    const { containerId, waypoint } = item, track = this.lives.at(containerId, waypoint), { aboard } = passenger;
    if (track && track.stage !== AWAITED) return track;
    // The sender may not know yet that the container has gone. The passenger
    // stays where it was, unless the id turns out to have been used again.
    const rode = aboard?.id === containerId && waypoint.tick >= aboard.end;
    const last = rode ? aboard : this.lives.of(containerId).findLast(({ end }) => end <= waypoint.tick);
    if (!last || passenger.stage === AWAITED || (!rode && last.stage === AWAITED)) return track ?? this.lives.add(containerId);
    (last.orphans ??= []).push([passenger, structuredClone({ ...waypoint, container: null })]);
    if (last.orphans.length > MAX_ORPHANS) last.orphans.shift();
    return last;
  }

  /**
   * Puts a spawn on the timeline. A waypoint that comes out of order does it
   * again, and the frames list whichever comes up first.
   * @param {Track} track
   * @param {Item} item
   */
  #spawn(track, { id, kind, data, waypoint: { tick } }) {
    const { entity } = track, first = track.stage === AWAITED;
    if (!entity.kind && !entity.data) Object.assign(entity, { kind, data });
    track.start = tick;
    track.stage = SCHEDULED;
    this.#schedule({ type: "spawn", tick, entity }, track, data);
    if (!first) return;
    const lives = this.lives.of(id);
    for (const [passenger, waypoint] of lives[lives.indexOf(track) - 1]?.orphans?.splice(0) ?? []) {
      if (waypoint.tick < tick || passenger.entity.owned || passenger.stage === GONE) continue;
      if (passenger.aboard?.id === id) passenger.aboard = track;
      waypoint.container = track;
      push(passenger, waypoint);
    }
    if (track.end < Infinity) this.#schedule({ type: "despawn", tick: track.end, entity }, track);
  }

  /**
   * @param {number} id
   * @param {number} tick
   */
  despawn(id, tick) {
    const track = this.lives.at(id, { tick });
    if (track && (track.stage === AWAITED || track.start <= tick)) {
      track.end = tick;
      track.stale = true; // it is no longer guessed past its last pose
      if (track.stage !== AWAITED) this.#schedule({ type: "despawn", tick, entity: track.entity }, track);
    } else if (!this.lives.of(id).some(({ end }) => end === tick)) {
      // It ends a life whose waypoints have not come.
      this.lives.add(id, tick);
    }
  }

  /**
   * @param {number} id
   * @param {number} tick
   * @param {string} name
   * @param {Uint8Array | null} data
   */
  event(id, tick, name, data) {
    this.#schedule({ type: "event", tick, id, entity: null, name, data }, null, data);
  }

  /**
   * Asks for the origin to move.
   * @param {ArrayLike<number>} delta
   */
  shift(delta) {
    const parts = Array.from(delta);
    check(isVector(parts), `a shift of ${parts} is not three finite numbers`);
    const last = this.#shifts.length < MAX_SHIFTS ? [0, 0, 0] : (this.#shifts.pop() ?? []);
    this.#shifts.push(parts.map((part, i) => part + last[i]));
  }

  /**
   * @param {FrameEvent} event
   * @param {Track | null} track
   * @param {Uint8Array | null} [data]
   */
  #schedule(event, track, data) {
    const size = 256 + (data?.length ?? 0);
    this.#pending += size;
    check(this.#pending <= MAX_PENDING, "there are too many events");
    if (event.tick < (this.#agenda.at(-1)?.tick ?? -Infinity)) this.#sorted = false;
    this.#agenda.push({ tick: event.tick, event, track, size });
  }

  /**
   * Draws a frame.
   * @param {number} tick
   */
  step(tick) {
    if (this.#putOff.size) for (const entry of this.#putOff.values()) this.#despawn(entry);
    if (!this.#sorted) this.#agenda.sort((a, b) => a.tick - b.tick);
    this.#sorted = true;
    if (this.#agenda.length > 0 && this.#agenda[0].tick <= tick) this.#begin(tick);
    this.#draw(tick);
    if (this.#due.length) this.#list();
    this.#frames++;
    if (this.#frames % SWEEP_EVERY === 0) this.lives.sweep();
  }

  /** @param {number} tick */
  #draw(tick) {
    const { scene, owned } = this, { settings } = scene;
    for (let i = 0; i < scene.containers.length; i++) trimHistory(scene.containers[i]);
    scene.last = scene.tick;
    scene.tick = tick;
    scene.dueStart = scene.nextStart;
    scene.nextStart = Infinity;
    scene.fade = Math.exp((scene.last - tick) / (settings.correction * settings.tickRate)) || 0;
    if (tick < scene.last) this.lives.all.forEach(forgetShown);
    if (this.#despawning.length) detachAtDespawns(scene, this.#despawning.splice(0), this.lives.all);
    this.beforeDrawing?.();
    for (let i = 0; i < owned.length; i++) note(owned[i]);
    placeContainers(scene);
    for (let i = 0, drawn = this.drawn; i < drawn.length; i++) {
      if (draw(scene, drawn[i])) this.report("fault", drawn[i]);
    }
  }

  /**
   * Lists something that has happened to an entity at the render tick.
   * @param {"despawn" | "own" | "disown" | "fault"} type
   * @param {Track} track
   */
  report(type, track) {
    this.events.push({ type, tick: this.scene.tick, entity: track.entity });
  }

  /** Moves the origin by the shifts that wait. */
  applyShifts() {
    if (!this.#shifts.length) return;
    for (const delta of this.#shifts.splice(0)) {
      for (const position of [this.scene.origin, ...this.drawn.map(({ entity }) => entity.position)]) {
        for (let i = 0; i < 3; i++) position[i] += delta[i];
      }
      this.events.push({ type: "shift", tick: this.scene.tick, delta });
    }
  }

  /**
   * Starts and ends the lives that are due.
   * @param {number} tick
   */
  #begin(tick) {
    for (const entry of this.#agenda.splice(0, countUpTo(this.#agenda, { tick }))) {
      const { event: { type }, track } = entry;
      this.#pending -= entry.size;
      this.#due.push(entry);
      if (!track || track.stage === GONE) continue;
      if (type === "spawn") {
        if (!track.active) this.drawn.push(track);
        track.active = true;
      } else {
        // Its final pose is the true one, with no correction.
        forgetShown(track);
        track.entity.paused = false;
        if (track.carries && track.head) this.#despawning.push(track);
      }
    }
  }

  /** @param {Track} track */
  #end(track) {
    track.variables = null;
    track.entity.state = "hidden";
    this.release(track);
  }

  /**
   * Lists the despawn of an entity that the game has seen.
   * @param {Entry} entry
   */
  #despawn({ event, track }) {
    const { id, entity } = /** @type {Track} */ (track);
    this.#end(/** @type {Track} */ (track));
    this.#putOff.delete(id);
    if (this.entities.get(id) === entity) this.entities.delete(id);
    this.events.push(event);
  }

  /**
   * Takes an entity back from the game.
   * @param {Track} track
   */
  release(track) {
    this.owned = this.owned.filter((other) => other !== track);
    track.entity.owned = false;
  }

  /** Drops the unread events that a game can do without: its own events, and lives that it never saw. */
  thin() {
    const brief = new Set(this.events.map(({ type, entity }) => type === "spawn" && this.entities.get(entity.id) !== entity && entity));
    this.events = this.events.filter(({ type, entity }) => type !== "event" && !(entity && brief.has(entity)));
  }

  /** Lists what was due, now that it is known which spawns could be placed. */
  #list() {
    const due = this.#due.splice(0), named = new Set();
    for (const { event, tick } of due) {
      // One at the very tick of a despawn, such as an explosion, is about the entity that goes.
      if (event.type === "event") event.entity = this.lives.of(event.id).findLast((life) => life.start <= tick && tick <= life.end)?.entity ?? null;
      if (event.type !== "despawn") named.add(event.entity);
    }
    for (const entry of due) {
      const { event, track } = entry;
      if (!track) {
        this.events.push(event);
        continue;
      }
      const { id, entity, stage } = track;
      if (event.type === "despawn") {
        clear(track);
        track.active = false;
        track.stage = GONE;
        if (stage === SHOWN && named.has(entity)) this.#putOff.set(id, entry);
        else if (stage === SHOWN) this.#despawn(entry);
      } else if (stage === SCHEDULED && track.head && entity.state === "hidden") {
        this.#due.push(entry);
      } else if (stage === SCHEDULED) {
        // A game that files entities by id must hear of the last one's despawn first.
        const before = this.#putOff.get(id);
        if (before) this.#despawn(before);
        track.stage = SHOWN;
        this.entities.set(id, entity);
        this.events.push(event);
      }
    }
    if (due.some(({ event }) => event.type === "despawn")) this.drawn = this.drawn.filter(({ active }) => active);
  }
}
