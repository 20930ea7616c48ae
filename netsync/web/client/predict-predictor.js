// A predictor's frame goes:
//
//  1. If a state has come, compare it with what was predicted for its command. If they differ, run
//     the later commands again from that state (predict-reconcile.js).
//  2. Make and run the command of each step that the clock has entered. A press makes the next one at once.
//  3. Place each pawn within the present step. If the input has changed since that began, run the
//     next as a trial, and bend the path towards it.

import { TELEPORTS_PART } from "./predict-body.js";
import { Pacer } from "./predict-pacer.js";
import { CROSSING_SECONDS, LONGEST_STARVING } from "./predict-paths.js";
import { firstDifference } from "./predict-pawn.js";
import { reconcile } from "./predict-reconcile.js";
import { CommandWriter, roundStamp, Stamp, State } from "./predict-wire.js";

/** @import { Effect, Ledger } from "./predict-ledger.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { Misprediction } from "./predict-reconcile.js" */
/** @import { Stepper } from "./predict-step.js" */
/** @import { Rules } from "./settings.js" */

/** After a hitch, commands are made for so many seconds of it at most. The rest are idle steps. */
const LONGEST_CATCH_UP = 0.25;
/** Commands are sent so many seconds apart at most, so that several share a message. */
const BATCH_SECONDS = 0.03;

/** Makes one session's commands, and runs them ahead of the server. */
export class Predictor {
  /** @type {Map<number, Pawn>} */
  declared = new Map();
  /** @type {Stamp[]} */
  stamps = [];
  pacer = new Pacer();
  /** How many commands have been made. */
  commands = 0;
  /** This frame's places do not carry on from the last's. */
  broken = false;
  /** The server has answered up to `acked`. The client has run up to `newest`, and sent up to `sent`. */
  acked = 0;
  newest = 0;
  sent = 0;
  /** The first number that may be a command of its own. */
  resumeAt = 0;
  /** The server runs idle steps, and has yet to take a command again. */
  waiting = false;
  /** The newest state, which is yet to be reconciled if `heard` is set. */
  report = new State();
  heard = false;
  /** The pacer's clock at the last frame. */
  drawnClock = 0;
  /** The stamps of this frame, of the last, of what the player saw at a press that waits, and of the last command. */
  #now = new Stamp();
  #drawn = new Stamp();
  #aimed = new Stamp();
  #last = new Stamp();
  #unsentFor = 0;
  /** A command that waits to be sent holds a press. */
  #urgent = false;
  #writer = new CommandWriter();
  #play;

  /**
   * @param {Stepper} stepper
   * @param {Ledger} ledger
   * @param {(misprediction: Misprediction) => void} mispredicted
   */
  constructor(stepper, ledger, mispredicted) {
    this.stepper = stepper;
    this.view = stepper.view;
    this.ledger = ledger;
    this.mispredicted = mispredicted;
    this.#play = (/** @type {Effect} */ effect) => ledger.play(effect);
  }

  /** Is for a new connection, on which the commands that have had no answer are sent again. */
  connected() {
    this.#writer = new CommandWriter();
    this.sent = this.acked;
    for (const pawn of this.declared.values()) pawn.sent.fill(0);
  }

  /**
   * Takes a pawn's input from now on.
   * @param {Pawn} pawn
   * @param {Float64Array} input
   */
  setInput(pawn, input) {
    const waited = this.#pressed();
    if (pawn.latch.set(input) && !waited) this.#aimed.set(this.#drawn);
  }

  #pressed() {
    for (const pawn of this.view.pawns) if (pawn.latch.fresh) return true;
    return false;
  }

  /** The command whose step the clock is in. Step n runs from n − 1 to n. */
  get current() {
    return Math.floor(this.pacer.clock) + 1;
  }

  /** @param {number} number */
  stampAt(number) {
    return this.stamps[number % this.stamps.length];
  }

  /**
   * Brings every pawn's place up to date. It leaves the view at the frame's stamp.
   * @param {number} seconds Since the last frame.
   * @param {number} tick
   * @param {Rules} settings
   */
  frame(seconds, tick, settings) {
    const { view } = this, { tape } = view.paths, now = this.#now;
    view.paths.use(settings);
    now.tick = tick;
    now.horizon = tape.horizon;
    now.drawnCurve = settings.curve;
    now.extrapolation = settings.extrapolate;
    this.pacer.pass(seconds);
    this.#unsentFor += seconds;
    this.broken = false;
    if (this.heard) reconcile(this);
    if (view.pawns.length) this.#makeCommands();
    view.aim(this.#drawn.set(now));
    if (view.pawns.length) this.#place();
    this.drawnClock = this.pacer.clock;
    const oldest = view.pawns.length && this.acked < this.newest ? this.stampAt(this.acked + 1).tick : tick;
    tape.drew(tick, Math.min(tick, oldest) - CROSSING_SECONDS * settings.tickRate);
  }

  #makeCommands() {
    const { clock, rate } = this.pacer, room = this.acked + this.stamps.length - 4, now = this.#now, drawn = this.#drawn;
    const first = Math.max(this.newest + 1, this.current - Math.floor(LONGEST_CATCH_UP * rate) + 1, this.resumeAt);
    if (this.waiting || first > room) for (const pawn of this.view.pawns) pawn.latch.drop();
    const due = this.current + +(first === this.current + 1 && this.#pressed());
    // A command has the render tick of its step's start, or of the frame that the player saw at a press.
    for (let number = first; number <= Math.min(due, room); number++) {
      const stamp = this.stampAt(number).set(now), share = (clock - (number - 1)) / (clock - this.drawnClock);
      if (this.#pressed() && this.#aimed.tick > -Infinity) {
        stamp.tick = this.#aimed.tick;
        stamp.horizon = this.#aimed.horizon;
      } else if (share > 0 && share <= 1 && drawn.tick > -Infinity) {
        stamp.tick += (drawn.tick - now.tick) * share;
      }
      this.#makeCommand(number, stamp);
    }
  }

  /**
   * Makes and runs a command, after the idle steps for any numbers that it skips.
   * @param {number} number
   * @param {Stamp} stamp
   */
  #makeCommand(number, stamp) {
    const { view, stepper } = this;
    stamp.horizon = Math.max(stamp.horizon, this.#last.horizon);
    stamp.tick = Math.min(Math.max(roundStamp(stamp.tick), this.#last.tick), stamp.horizon + LONGEST_STARVING * view.paths.tickRate);
    this.#last.set(stamp);
    this.#urgent ||= this.#pressed();
    view.aim(stamp);
    view.addsHolds = true;
    stepper.play = this.#play;
    try {
      while (this.newest < number) {
        this.newest++;
        const skipped = this.newest < number;
        for (const pawn of view.pawns) {
          if (skipped || this.waiting) pawn.inputAt(this.newest).fill(0);
          else pawn.latch.take(pawn.inputAt(this.newest));
        }
        if (skipped) this.broken = this.stampAt(this.newest).set(stamp).skipped = true;
        this.run(this.newest);
        this.keep(this.newest);
        this.ledger.ran(this.newest);
      }
    } finally {
      // The game's step may have thrown.
      view.addsHolds = false;
      stepper.play = null;
    }
    this.commands++;
  }

  /**
   * Steps the pawns from their states before a command, with its inputs.
   * @param {number} number
   */
  run(number) {
    for (const pawn of this.view.pawns) {
      pawn.state.set(pawn.stateAt(number - 1));
      pawn.input.set(pawn.inputAt(number));
    }
    this.stepper.run(number);
  }

  /**
   * Notes the pawns' states as those after a command.
   * @param {number} number
   */
  keep(number) {
    for (const pawn of this.view.pawns) pawn.stateAt(number).set(pawn.state);
  }

  /** Finds each pawn's place within the step that the clock is in. */
  #place() {
    const { current, newest, stepper } = this, number = Math.min(current, newest); // there may have been no room for more commands
    const share = Math.min(this.pacer.clock - (number - 1), 1), bends = newest > number || (number === current && !this.waiting && this.#try(number + 1));
    for (const pawn of this.view.pawns) {
      const before = pawn.stateAt(number - 1), after = pawn.stateAt(number);
      pawn.bend.enter(number, before, after);
      if (bends) pawn.bend.aim(Math.max(this.drawnClock - (number - 1), 0), before, after, pawn.stateAt(number + 1), pawn.id, stepper);
      pawn.place.between(before, after, share, stepper.seconds);
      pawn.bend.apply(pawn.place, share);
      pawn.teleports = after[TELEPORTS_PART];
      pawn.state.set(pawn.stateAt(newest));
    }
  }

  /**
   * Runs the next command as a trial, if its input would differ from the last one's.
   * @param {number} number
   */
  #try(number) {
    let differs = false;
    for (const pawn of this.view.pawns) {
      pawn.latch.peek(pawn.inputAt(number));
      differs ||= firstDifference(pawn.inputAt(number), pawn.inputAt(number - 1)) >= 0;
    }
    if (!differs) return false;
    this.run(number);
    this.keep(number);
    return true;
  }

  /** Returns a message of the commands that have not been sent on this connection, if it is time for one. */
  message() {
    const { pawns } = this.view;
    this.sent = Math.max(this.sent, this.acked);
    if (!pawns.length || this.sent >= this.newest || !(this.#urgent || this.#unsentFor >= BATCH_SECONDS)) return null;
    for (let number = this.sent + 1; number <= this.newest; number++) {
      if (!this.stampAt(number).skipped) this.#writer.add(number, this.stampAt(number), pawns);
    }
    this.sent = this.newest;
    this.#unsentFor = 0;
    this.#urgent = false;
    return this.#writer.finish();
  }
}
