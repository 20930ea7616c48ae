import { ConnectionError, REFUSED } from "./connection.js";
import { extensions, nameFeature } from "./extension.js";
import { EFFECT, STATE } from "./format.js";
import { MAX_LOOKUPS, plan } from "./plan.js";
import { BODY_PARTS } from "./predict-body.js";
import { Ledger } from "./predict-ledger.js";
import { CROSSING_SECONDS } from "./predict-paths.js";
import { Predictor } from "./predict-predictor.js";
import { Puppets } from "./predict-puppets.js";
import { declare } from "./predict-reconcile.js";
import { Stepper } from "./predict-step.js";
import { Tape } from "./predict-tape.js";
import { STAMP_STEPS, StateReader } from "./predict-wire.js";
import { Segment } from "./segment.js";
import { check } from "./settings.js";

/** @import { Line, Reader } from "./decoder.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Control, Pawn, StepFunction } from "./predict-pawn.js" */
/** @import { Misprediction } from "./predict-reconcile.js" */
/** @import { World } from "./world.js" */

/** @typedef {{tape: Tape, predictor: Predictor, puppets: Puppets}} Session */

// Working memory.
const guess = new Segment();

/**
 * Returns for how many ticks a world guesses an entity past its newest waypoint.
 * @param {World} world
 * @param {number} id
 */
function reachOf({ lives, scene }, id) {
  const track = lives.of(id).at(-1), newest = track?.newest;
  if (!newest) return 0;
  guess.tick = newest.tick + 1 / STAMP_STEPS;
  scene.lookupsLeft = MAX_LOOKUPS;
  plan(track.planner, track, newest, guess);
  // A plan that rests on containers does not say how long it lasts.
  if (scene.lookupsLeft !== MAX_LOOKUPS) return 0.25 * scene.settings.tickRate;
  return guess.state === "extrapolated" ? guess.until - newest.tick : 0;
}

/**
 * Runs the game's step functions at once for the entities that the client controls, ahead of the
 * server. Give it to one client, as in `new Client(url, { use: [prediction] })`.
 */
export class Prediction {
  /** Set it to false to draw those entities from their waypoints, as other players do. Commands still go. */
  enabled = true;
  /**
   * Of the mispredictions, those that are unexplained had the cause "impure" or "unknown".
   * @readonly
   */
  stats = { commands: 0, mispredictions: 0, unexplained: 0, lastMisprediction: /** @type {Misprediction | null} */ (null) };
  #steps;
  /** @type {Session | undefined} */
  #session;
  #frameTime = 0;

  /** @param {Record<string, StepFunction>} steps Each is under the name of its state's type at the server. */
  constructor(steps) {
    check(steps && Object.values(steps).every((step) => typeof step === "function"), "give each step function under the name of its state");
    this.#steps = steps;
    extensions.set(this, (reader, world, address, send) => {
      nameFeature(address, "prediction");
      this.#listen(reader, world);
      world.beforeDrawing = () => this.#draw(world, send);
    });
  }

  /**
   * The entities that the client's commands move. An `own` event lists each, and `disown` its loss.
   * @returns {readonly Entity[]}
   */
  get controlled() {
    return this.#session?.puppets.controlled ?? [];
  }

  /**
   * Sets some fields of a controlled entity's input, until they are set again. Call it before
   * `update`, or whenever a key changes. A boolean that has been true for however short a time is true in a command.
   * @param {Entity} entity
   * @param {object} input
   */
  setInput(entity, input) {
    const pawn = this.#pawnOf(entity);
    if (!pawn) throw new RangeError(`entity ${entity?.id} is not one that the client controls`);
    const { plainInput, latch } = pawn;
    for (const key in input) if (!plainInput.paths.some((path) => path[0] === key)) check(false, `the input for ${pawn.name} has no field ${key}`);
    pawn.input.set(latch.wanted);
    const bad = plainInput.read(input, pawn.input, 0);
    if (bad >= 0) check(false, `input${plainInput.pathOf(bad)} must be finite, and within 2^50 steps of its precision`);
    this.#session?.predictor.setInput(pawn, pawn.input);
  }

  /**
   * Returns a controlled entity's predicted state, or undefined. It is the same object each time, which the next call writes again.
   * @template [T=Record<string, unknown>]
   * @param {Entity} entity
   */
  state(entity) {
    const pawn = this.#pawnOf(entity);
    return /** @type {T | undefined} */ (pawn?.shownState.of(pawn.state, BODY_PARTS));
  }

  /** @param {Entity} entity */
  #pawnOf(entity) {
    return this.controlled.includes(entity) ? this.#session?.predictor.view.pawnOf(entity.id) : null;
  }

  /**
   * @param {Reader} reader
   * @param {World} world
   */
  #listen(reader, world) {
    const { tick, waypoint, despawn, line, other } = reader, states = new StateReader();
    const session = () => /** @type {Session} */ (this.#session); // the welcome comes first
    reader.tick = (frame, ack) => {
      session().tape.horizon = frame;
      tick(frame, ack);
    };
    reader.waypoint = (item) => {
      session().tape.add(item);
      waypoint(item);
    };
    reader.despawn = (id, at) => {
      session().tape.end(id, at);
      despawn(id, at);
    };
    reader.line = (said) => this.#takeLine(said, world) || line(said);
    reader.other = (code, bits, slots) => {
      const { predictor } = session();
      if (code === EFFECT) {
        predictor.ledger.confirm(states.effect(bits));
      } else if (code === STATE) {
        states.state(bits, predictor.report, predictor.declared);
        predictor.ledger.cancel(predictor.report.number);
        predictor.heard = true;
      }
      return code === EFFECT || code === STATE || !!other?.(code, bits, slots);
    };
  }

  /**
   * Says whether a line is for prediction alone.
   * @param {Line} line
   * @param {World} world
   */
  #takeLine(line, world) {
    const session = this.#session;
    if (line.type === "welcome" && session && line.resumed) session.predictor.connected();
    else if (line.type === "welcome") this.#begin(world);
    else if (line.type === "own") session?.puppets.handBack(line.id ?? 0);
    if (line.type !== "control" || !session) return false;
    const control = /** @type {Control} */ (/** @type {unknown} */ (line));
    if (!Object.hasOwn(this.#steps, control.name)) {
      throw new ConnectionError(REFUSED, `the server moves an entity with a step function for ${control.name}: give that to the Prediction`);
    }
    declare(session.predictor, control, this.#steps[control.name]);
    return true;
  }

  /** @param {World} world */
  #begin(world) {
    this.#session?.predictor.ledger.cancel(Infinity);
    world.controlled = undefined;
    const tape = new Tape((id) => reachOf(world, id)), stepper = new Stepper(tape, reportMisuse), puppets = new Puppets(world, stepper.view);
    const predictor = new Predictor(stepper, new Ledger((verdict, effect) => puppets.tell(verdict, effect)), (misprediction) => {
      this.stats.mispredictions++;
      this.stats.lastMisprediction = misprediction;
      const { cause } = misprediction;
      if (cause !== "impure" && cause !== "unknown") return;
      if (!this.stats.unexplained) console.warn(`driftless: a step function is not ${cause === "impure" ? "pure" : "the server's"}`, misprediction);
      this.stats.unexplained++;
    });
    this.#session = { tape, predictor, puppets };
  }

  /**
   * @param {World} world
   * @param {(message: Uint8Array<ArrayBuffer>) => void} send
   */
  #draw({ frameTime, scene: { tick, settings } }, send) {
    const { tape, predictor, puppets } = /** @type {Session} */ (this.#session), seconds = this.#frameTime && Math.max((frameTime - this.#frameTime) / 1000, 0);
    // A hidden tab makes no commands, and will start afresh if it stays so.
    if (frameTime === this.#frameTime) {
      return tape.drew(tick, predictor.report.idle || !predictor.view.pawns.length ? tick - CROSSING_SECONDS * settings.tickRate : tape.floor);
    }
    this.#frameTime = frameTime;
    const made = predictor.commands;
    predictor.frame(seconds, tick, settings);
    this.stats.commands += predictor.commands - made;
    puppets.draw(seconds, predictor.broken, this.enabled);
    const message = predictor.message();
    if (message) send(message);
  }
}

/**
 * @param {Pawn} pawn
 * @param {string} fault
 */
function reportMisuse(pawn, fault) {
  if (!pawn.misused) console.error(`driftless: the step function for ${pawn.name} is at fault, which is not reported again: ${fault}`);
  pawn.misused = true;
}
