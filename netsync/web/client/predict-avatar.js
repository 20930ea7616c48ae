import { copy, normalise } from "./pose.js";
import { align, Place } from "./predict-body.js";
import { Easer } from "./predict-easer.js";

/** @import { Places } from "./predict-body.js" */
/** @import { Pawn } from "./predict-pawn.js" */
/** @import { Projectile } from "./predict-step.js" */
/** @import { View } from "./predict-view.js" */

// Times are in seconds.
/** A correction is eased out in this long, and so is what a crossing leaves. */
const CORRECTION_SECONDS = 0.25;
/** How long an entity takes to come forward to its prediction, and to fall back to its waypoints. */
const TAKE_SECONDS = 0.5, RETURN_SECONDS = 1;
/** A projectile that the server has confirmed is given up if it has no waypoints after this long. */
const LOST_SECONDS = 3;

// What is to become of an avatar.
/** It is needed in the next frame. */
export const STAYS = 0;
/** It is on its waypoints, which can draw it from here. */
export const RETURNED = 1;
/** It has no waypoints to go back to. */
export const LOST = 2;

// Working memory.
const truth = new Place();

/** Where a client draws an entity that it predicts, or has until lately. */
export class Avatar {
  #easer = new Easer();
  place = this.#easer.shown;
  /**
   * What it last followed, or null for the waypoints.
   * @type {Pawn | null}
   */
  #pawn = null;
  #projectile;
  /** A projectile has flown for some seconds. It has gone a share of the way to its waypoints, which takes some in all. */
  #age = 0;
  #handed = 0;
  #handSeconds = 0;
  #confirmedAt = 0;

  /**
   * @param {number} id It is 0 for a projectile that the server has yet to confirm.
   * @param {Required<Projectile> | null} projectile
   */
  constructor(id, projectile) {
    this.id = id;
    this.#projectile = projectile;
  }

  /** @param {number} id */
  confirm(id) {
    this.id = id;
    this.#confirmedAt = this.#age;
  }

  /**
   * Says whether following a pawn would take it into another container.
   * @param {Pawn | null} pawn
   */
  crosses(pawn) {
    return !!pawn && this.#easer.crosses(pawn.place);
  }

  /**
   * Moves it on by a frame. It follows the pawn, or with null goes back to the waypoints of the view.
   * @param {Pawn | null} pawn
   * @param {boolean} broken
   * @param {number} seconds
   * @param {View} view
   * @param {Places} hulls
   */
  draw(pawn, broken, seconds, view, hulls) {
    const easer = this.#easer;
    if (!pawn) return this.#projectile ? this.#fly(this.#projectile, seconds, view) : this.#fallBack(seconds, view, hulls);
    if (!this.#pawn) {
      // It sets off from where the waypoints have it in this very frame.
      const received = view.received(this.id);
      if (received) easer.follow(received, easer.teleports, seconds, CORRECTION_SECONDS, hulls);
      easer.break(TAKE_SECONDS);
      this.#projectile = null;
      seconds = 0;
    }
    if (this.#pawn !== pawn) {
      // A new pawn counts teleports afresh, so only the waypoints tell of one on the way to it.
      easer.teleports = pawn.teleports;
      if (view.landing(this.id)) easer.begun = false;
      this.#pawn = pawn;
    }
    if (broken) easer.break(CORRECTION_SECONDS);
    easer.follow(pawn.place, pawn.teleports, seconds, CORRECTION_SECONDS, hulls);
    return STAYS;
  }

  /**
   * @param {number} seconds
   * @param {View} view
   * @param {Places} hulls
   */
  #fallBack(seconds, view, hulls) {
    const easer = this.#easer, received = view.received(this.id);
    if (!received) return RETURNED;
    if (this.#pawn) easer.break(RETURN_SECONDS);
    this.#pawn = null;
    const landing = view.landing(this.id);
    if (landing) {
      // It may have shown the teleport already, so it waits at the far end for the waypoints.
      easer.begun = false;
      copy(this.place.pose, landing.pose);
      this.place.container = landing.carrier;
      return STAYS;
    }
    // The waypoints cross smoothly by themselves, so a crossing takes no time of its own.
    easer.follow(received, easer.teleports, seconds, Number.MIN_VALUE, hulls);
    return easer.settled ? RETURNED : STAYS;
  }

  /**
   * Blends from the path that was predicted to the server's, which is a round trip and a delay
   * behind it. That takes long enough for the projectile never to seem to go backwards.
   * @param {Required<Projectile>} projectile
   * @param {number} seconds
   * @param {View} view
   */
  #fly({ position, rotation, velocity, acceleration, seconds: hitsAt }, seconds, view) {
    const age = (this.#age += seconds), flown = hitsAt ? Math.min(age, hitsAt) : age, { pose } = this.place;
    const received = view.received(this.id), placed = received && truth.set(received).into(0, view);
    if (!placed && this.#handSeconds) return STAYS; // it has despawned, and this is its last frame
    for (let i = 0; i < 7; i++) pose[i] = i < 3 ? position[i] + (velocity[i] + (acceleration[i] * flown) / 2) * flown : rotation[i - 3];
    normalise(pose);
    if (!placed) return this.id && age > this.#confirmedAt + LOST_SECONDS ? LOST : STAYS;
    this.#handSeconds ||= Math.max(RETURN_SECONDS, 3 * age);
    // Once it has hit something, it waits there for the server's.
    if (flown === age || age > hitsAt + this.#handSeconds / 3) this.#handed = Math.min(this.#handed + seconds / this.#handSeconds, 1);
    const handed = this.#handed;
    align(truth.pose, pose);
    for (let i = 0; i < 7; i++) pose[i] += (truth.pose[i] - pose[i]) * handed * handed * (3 - 2 * handed);
    normalise(pose);
    return handed === 1 ? RETURNED : STAYS;
  }
}
