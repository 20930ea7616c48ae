import { MUSKET_RANGE } from "./rules.mjs";
import { Sprites } from "./sprites.mjs";

/** @import { Client, Entity } from "driftless" */
/** @import { Standing } from "./rules.mjs" */

/** How many units the shorter side of the window shows. */
const VIEW = 44;
/** The time constant with which the camera follows. */
const FOLLOW_SECONDS = 0.15;

/** @typedef {{age: number, life: number, paint: (progress: number) => void}} Flash */

/** Draws the sea from above, around the player. */
export class Scene {
  #canvas;
  #context;
  #sprites;
  #client;
  #standingOf;
  #centre = [0, 0];
  #lastFrame = 0;
  /** @type {Flash[]} */
  #flashes = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Client} client
   * @param {(entity: Entity) => Standing | undefined} standingOf
   */
  constructor(canvas, client, standingOf) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#sprites = new Sprites(this.#context);
    this.#client = client;
    this.#standingOf = standingOf;
  }

  /** CSS pixels to a unit. */
  get #scale() {
    return Math.max(Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight), 1) / VIEW;
  }

  /** @param {Entity} entity */
  pixelOf({ position: [x, y] }) {
    const { clientWidth, clientHeight } = this.#canvas;
    return [clientWidth / 2 + (x - this.#centre[0]) * this.#scale, clientHeight / 2 - (y - this.#centre[1]) * this.#scale];
  }

  /**
   * Returns the way from an entity to a pixel, in the world.
   * @param {number[]} pixel
   * @param {Entity} from
   */
  wayTo([x, y], from) {
    const [fromX, fromY] = this.pixelOf(from);
    return [(x - fromX) / this.#scale, (fromY - y) / this.#scale];
  }

  /**
   * @param {Entity} shooter
   * @param {Entity | undefined} victim
   */
  shot({ position: [x, y], yaw }, victim) {
    const end = victim ? [...victim.position] : [x + MUSKET_RANGE * Math.cos(yaw), y + MUSKET_RANGE * Math.sin(yaw)];
    this.#flashes.push({ age: 0, life: 0.2, paint: (progress) => this.#sprites.tracer([x, y], end, progress) });
    if (victim) this.#flashes.push({ age: 0, life: 0.3, paint: (progress) => this.#sprites.burst(victim.position, 1.4, progress) });
  }

  /** @param {Entity} grenade */
  blast({ position: [x, y] }) {
    this.#flashes.push({ age: 0, life: 0.45, paint: (progress) => this.#sprites.burst([x, y], 4, progress) });
  }

  /**
   * @param {number} now
   * @param {Entity | undefined} me
   */
  paint(now, me) {
    const seconds = (now - this.#lastFrame) / 1000, share = 1 - Math.exp(-seconds / FOLLOW_SECONDS), sprites = this.#sprites;
    this.#lastFrame = now;
    if (me) this.#centre = this.#centre.map((part, i) => part + (me.position[i] - part) * share);
    this.#clear();
    sprites.sea(this.#centre, [this.#canvas.clientWidth, this.#canvas.clientHeight].map((side) => side / this.#scale / 2), now / 1000);

    const entities = [...this.#client.entities.values()].filter(({ state }) => state !== "hidden");
    for (const entity of entities) if (entity.kind === "ship") sprites.ship(entity);
    for (const entity of entities) if (entity.kind === "sailor") sprites.sailor(entity, this.#standingOf(entity), entity === me);
    for (const entity of entities) if (entity.kind === "grenade") sprites.grenade(entity);
    for (const flash of this.#flashes) {
      flash.paint(flash.age / flash.life);
      flash.age += seconds;
    }
    this.#flashes = this.#flashes.filter(({ age, life }) => age < life);
  }

  /** Leaves the context in the world's units, with y up. */
  #clear() {
    const canvas = this.#canvas, scale = this.#scale * devicePixelRatio, [x, y] = this.#centre;
    const width = Math.round(canvas.clientWidth * devicePixelRatio), height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#context.reset();
    this.#context.setTransform(scale, 0, 0, -scale, width / 2 - x * scale, height / 2 + y * scale);
  }
}
