import { bytesOf, MAX_NAME } from "./bits.js";
import { Body, BODY_PARTS, Place, readBody, TELEPORTS_PART, writeBody } from "./predict-body.js";
import { View, WorldPose } from "./predict-view.js";
import { MAX_EFFECT_DATA } from "./predict-wire.js";
import { isVector } from "./settings.js";

/** @import { Effect } from "./predict-ledger.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { Tape } from "./predict-tape.js" */
/** @import { Seen } from "./predict-view.js" */

/** The most that one step emits and spawns. */
const MAX_EFFECTS = 64;

/**
 * An entity that a step spawns, in the world.
 * @typedef {object} Projectile
 * @property {string} kind
 * @property {number[]} position
 * @property {number[]} [rotation]
 * @property {number[]} [velocity] The client flies it by this and the acceleration, until it has eased over to the server's path.
 * @property {number[]} [acceleration]
 * @property {number} [seconds] When it will hit something. The client stops it there.
 */

// Working memory.
const placed = new Place();

/**
 * What a step function knows of one command for one entity. The function must be pure: it may read only its
 * arguments and constants, and change only the body and its state. Positions are absolute, and entities are network ids.
 */
export class Step {
  body = new Body();
  /** The entity's network id. */
  id = 0;
  /** The length of every step. */
  seconds = 0;
  /** It counts the client's steps. */
  command = 0;
  #stepper;

  /**
   * Only the client makes steps.
   * @param {Stepper} stepper
   */
  constructor(stepper) {
    this.#stepper = stepper;
  }

  /**
   * Returns an entity as the client drew it, with any extrapolation and without correction, or null.
   * @param {number} id
   * @returns {Seen | null}
   */
  sample(id) {
    return this.#stepper.view.sample(id);
  }

  /**
   * Yields the other entities of a kind, or of every kind, in the order that the server does.
   * @returns {Iterable<Seen>}
   */
  all(kind = "") {
    return this.#stepper.view.all(kind, this.id);
  }

  /** Returns the body's absolute pose, under its containers as the client drew them. */
  world() {
    if (!placed.ofBody(this.body).into(0, this.#stepper.view)) placed.ofBody(this.body);
    return new WorldPose(placed.pose);
  }

  /**
   * Moves the body into a container, or with 0 into the world, and keeps its pose and its velocity in the world.
   * It is false, and changes nothing, if the client did not draw the container, or if that rides in the entity.
   * @param {number} container
   */
  board(container) {
    const changes = container !== this.body.container, boards = this.#stepper.view.board(this.body, this.id, container);
    if (boards && changes) this.#stepper.boarded = container;
    return boards;
  }

  /** Says that the body's new pose is a jump, not a move. */
  teleport() {
    this.#stepper.teleported = true;
  }

  /**
   * Makes an effect, with up to 1 KiB of data. The client lists it at once, and later as confirmed or cancelled.
   * @param {string} name
   * @param {string | ArrayBuffer | ArrayBufferView} [data]
   */
  emit(name, data = "") {
    const bytes = bytesOf(data);
    if (bytes.length > MAX_EFFECT_DATA) this.#stepper.misuse(`it emitted ${bytes.length} bytes: the most is ${MAX_EFFECT_DATA}`);
    else this.#stepper.add(name, bytes.length ? bytes : null, null);
  }

  /**
   * Makes a projectile. The client has an entity for it at once, whose id is negative until the server has confirmed it.
   * @param {Projectile} projectile
   */
  spawn({ kind, position, rotation = [0, 0, 0, 1], velocity = [0, 0, 0], acceleration = [0, 0, 0], seconds = 0 }) {
    if (![position, velocity, acceleration].every((vector) => isVector(vector)) || !isVector(rotation, 4) || !(seconds >= 0)) {
      this.#stepper.misuse("it spawned a projectile with no `position`, with a vector that is not finite, or with negative `seconds`");
    } else {
      this.#stepper.add(kind, null, structuredClone({ kind, position, rotation, velocity, acceleration, seconds }));
    }
  }

  /** Returns a number from 0 up to 1 that is the same at the server. */
  random() {
    this.#stepper.draws++;
    return (scramble(scramble(scramble(this.id) + this.command) + this.#stepper.draws) >>> 0) / 2 ** 32;
  }
}

/**
 * Makes each of 32 bits depend on every one of a number's lowest.
 * @param {number} x
 */
function scramble(x) {
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return x ^ (x >>> 16);
}

/** Runs commands. */
export class Stepper {
  seconds = 0;
  /**
   * It is given the steps' effects, unless it is null.
   * @type {((effect: Effect) => void) | null}
   */
  play = null;
  // These are of the step under way. It is known that the body can ride in the container `boarded`.
  boarded = 0;
  teleported = false;
  effects = 0;
  draws = 0;
  /** @type {Pawn | null} */
  #pawn = null;
  #step = new Step(this);
  /** A step may give the body other arrays, which are not to be written to. */
  #arrays = { ...this.#step.body };
  #report;

  /**
   * @param {Tape} tape
   * @param {(pawn: Pawn, fault: string) => void} report It is told of a step that does what it may not.
   */
  constructor(tape, report) {
    this.view = new View(tape);
    this.#report = report;
  }

  /**
   * Steps each of the view's pawns in turn, from its state with its input.
   * @param {number} number
   */
  run(number) {
    const step = this.#step;
    for (const pawn of this.view.pawns) {
      const state = pawn.plainState.of(pawn.state, BODY_PARTS);
      readBody(Object.assign(step.body, this.#arrays), pawn.state);
      step.id = pawn.id;
      step.seconds = this.seconds;
      step.command = number;
      this.#pawn = pawn;
      this.boarded = step.body.container;
      this.teleported = false;
      this.effects = this.draws = 0;
      pawn.step(step, /** @type {never} */ (state), /** @type {never} */ (pawn.plainInput.of(pawn.input, 0)));
      const bad = pawn.plainState.read(state, pawn.state, BODY_PARTS);
      if (bad >= 0) this.misuse(`it made ${pawn.fieldOf(BODY_PARTS + bad)} too large, or not a number`);
      this.#finish(pawn, step.body);
    }
  }

  /**
   * Keeps the body, unless the step has spoiled it.
   * @param {Pawn} pawn
   * @param {Body} body
   */
  #finish(pawn, body) {
    if (body.container !== this.boarded && !(body.container >= 0 && this.view.canBoard(pawn.id, body.container))) {
      return this.misuse(`it set body.container to ${body.container}, which it does not see or cannot ride in: use board`);
    }
    const bad = writeBody(body, pawn.state);
    if (bad >= 0) this.misuse(`it made ${pawn.fieldOf(bad)} too large, or not a number`);
    else if (this.teleported) pawn.state[TELEPORTS_PART] = (pawn.state[TELEPORTS_PART] + 1) % 256;
  }

  /** @param {string} fault */
  misuse(fault) {
    this.#report(/** @type {Pawn} */ (this.#pawn), fault);
  }

  /**
   * @param {string} name
   * @param {Uint8Array | null} data
   * @param {Required<Projectile> | null} projectile
   */
  add(name, data, projectile) {
    this.effects++;
    if (this.effects > MAX_EFFECTS) this.misuse(`it emitted and spawned more than ${MAX_EFFECTS} times`);
    else if (typeof name !== "string" || bytesOf(name).length > MAX_NAME) this.misuse(`a name must be text of at most ${MAX_NAME} bytes`);
    else this.play?.({ number: this.#step.command, id: this.#step.id, name, data, projectile, spawned: 0, serial: 0 });
  }
}
