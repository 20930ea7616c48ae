/** @import { Projectile } from "./predict-step.js" */

/**
 * What a step has emitted, or with a projectile spawned.
 * @typedef {object} Effect
 * @property {number} number The command's.
 * @property {number} id The entity that was stepped.
 * @property {string} name
 * @property {Uint8Array | null} data
 * @property {Required<Projectile> | null} projectile
 * @property {number} spawned The id that the server has given the projectile, or 0.
 * @property {number} serial It counts the effects that the client has played.
 * @property {boolean} [doubted] Its command has been dropped, and the step of that number has yet to run anew.
 */

/** @type {(a: Effect, b: Effect) => boolean} */
const matches = (a, b) => a.number === b.number && a.id === b.id && a.name === b.name && !a.projectile === !(b.projectile || b.spawned);

/**
 * Matches the effects that a client has played with the server's. Two are the same if they have
 * the same command, entity and name, and as many such came before them.
 */
export class Ledger {
  /**
   * Those that await the server's word.
   * @type {Effect[]}
   */
  #open = [];
  #serial = 0;
  #tell;

  /** @param {(verdict: "event" | "confirm" | "cancel", effect: Effect) => void} tell */
  constructor(tell) {
    this.#tell = tell;
  }

  /**
   * Takes an effect of a step that is no replay. If it is a doubted one, that stands, and is not played again.
   * @param {Effect} effect
   */
  play(effect) {
    const known = this.#open.find((open) => open.doubted && matches(open, effect));
    if (known) {
      known.doubted = false;
      return;
    }
    effect.serial = ++this.#serial;
    this.#open.push(effect);
    this.#tell("event", effect);
  }

  /**
   * Takes one of the server's effects. If the client did not foresee it, it is played now, unless
   * it is a projectile, which spawns as any entity does.
   * @param {Effect} effect
   */
  confirm(effect) {
    const { data, spawned } = effect;
    let place = this.#open.findIndex((open) => matches(open, effect));
    if (place < 0 && spawned) return;
    if (place < 0) {
      place = this.#open.length;
      this.play(effect);
    }
    this.#tell("confirm", Object.assign(this.#open.splice(place, 1)[0], { data, spawned }));
  }

  /** Says that the commands of the open effects have been dropped. Idle steps take their numbers, and may have the same effects. */
  doubt() {
    for (const effect of this.#open) effect.doubted = true;
  }

  /**
   * Cancels the doubted effects that a step which is no replay has not had.
   * @param {number} number
   */
  ran(number) {
    for (let place = 0; place < this.#open.length;) {
      const effect = this.#open[place];
      if (effect.doubted && effect.number <= number) this.#tell("cancel", this.#open.splice(place, 1)[0]);
      else place++;
    }
  }

  /**
   * Gives up on the effects of the commands up to a number, and on all those of the entity with an id.
   * @param {number} until
   */
  cancel(until, id = 0) {
    for (let place = 0; place < this.#open.length;) {
      const effect = this.#open[place];
      if (effect.number <= until || effect.id === id) this.#tell("cancel", this.#open.splice(place, 1)[0]);
      else place++;
    }
  }
}
