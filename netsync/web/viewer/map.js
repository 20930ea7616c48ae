import { axesOf, nameOf, sizeOf, spotOf } from "./ground.js";
import { blank, colours } from "./page.js";
import { ARROW, BOW, hull, pier } from "./shapes.js";
import { TRAIL_SPAN } from "./trails.js";

/** @import { Client, Entity } from "../client/driftless.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Point, Spot } from "./ground.js" */
/** @import { Trail, Trails } from "./trails.js" */

/**
 * What a frame shows beside the entities.
 * @typedef {object} Overlay
 * @property {Entity | undefined} selected
 * @property {Point | undefined} destination
 * @property {Map<Entity, {text: string}>} speech
 */

/** A trail fades in this many steps, each of which is one stroke. */
const FADE_STEPS = 12;

/** @param {Entity} entity */
const colourOf = ({ owned, kind, state }) =>
  owned ? colours.own : state === "extrapolated" ? colours.guessed : kind === "player" ? colours.player : colours.drawn;

/** Paints the world from above. */
export class WorldMap {
  #canvas;
  #camera;
  #client;
  #trails;
  #context;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Camera} camera
   * @param {Client} client
   * @param {Trails} trails
   */
  constructor(canvas, camera, client, trails) {
    this.#canvas = canvas;
    this.#camera = camera;
    this.#client = client;
    this.#trails = trails;
    this.#context = blank(canvas).context;
  }

  /**
   * @param {Entity[]} entities
   * @param {Overlay} overlay
   */
  paint(entities, { selected, destination, speech }) {
    const axes = axesOf(this.#client), layerOf = (/** @type {Entity} */ { kind }) => (kind === "dock" ? 0 : kind === "ship" ? 1 : 2);
    const [docks, ships, markers] = [0, 1, 2].map((layer) => entities.filter((entity) => layerOf(entity) === layer));
    blank(this.#canvas);
    this.#grid(axes);
    for (const dock of docks) this.#body(axes, dock);
    for (const entity of entities) this.#trail(entity);
    for (const ship of ships) this.#body(axes, ship);
    for (const entity of [...ships, ...markers]) this.#newest(axes, entity);
    for (const marker of markers) this.#body(axes, marker);
    if (destination) this.#ring(destination, 5, colours.own);
    if (selected && selected.state !== "hidden") this.#ring(spotOf(axes, selected), this.#reach(axes, selected) + 6, colours.text);
    for (const entity of entities) {
      const said = speech.get(entity);
      if (said || entity.owned || entity === selected || (entity.kind === "player" && entities.length < 100)) {
        this.#label(spotOf(axes, entity), this.#reach(axes, entity), said ? `${nameOf(entity)}: ${said.text}` : nameOf(entity));
      }
    }
  }

  /**
   * The lines are fixed to the world, and the numbers count from the origin. A shift changes only those.
   * @param {number[]} axes
   */
  #grid(axes) {
    const context = this.#context, camera = this.#camera, { width, height, scale } = camera;
    const decade = 10 ** Math.floor(Math.log10(70 / scale)), step = decade * ([1, 2, 5].find((k) => k * decade * scale >= 70) ?? 10);
    const low = camera.toGround({ x: 0, y: height }), [originX, originY] = axes.map((axis) => this.#client.origin[axis]);
    const first = (/** @type {number} */ from, /** @type {number} */ origin) => origin + Math.ceil((from - origin) / step) * step;
    const caption = (/** @type {number} */ value) => `${+value.toFixed(2)}`.replace("-", "−");
    context.beginPath();
    context.fillStyle = `${colours.muted}99`;
    for (let i = 0; i * step * scale < Math.max(width, height); i++) {
      const point = { x: first(low.x, originX) + i * step, y: first(low.y, originY) + i * step }, { x, y } = camera.toScreen(point);
      context.rect(Math.round(x) + 0.5, -1, 0, height + 2);
      context.rect(-1, Math.round(y) + 0.5, width + 2, 0);
      context.textAlign = "left";
      if (x < width - 45) context.fillText(caption(point.x), x + 4, 12);
      context.textAlign = "right";
      if (y > 30 && y < height - 60) context.fillText(caption(point.y), width - 5, y - 4);
    }
    context.lineWidth = 1;
    context.strokeStyle = `${colours.muted}14`;
    context.stroke();
  }

  /** @param {Entity} entity */
  #trail(entity) {
    const trail = this.#trails.of(entity), context = this.#context, camera = this.#camera;
    if (!trail || entity.kind === "dock") return;
    const now = this.#client.renderTick ?? 0, span = TRAIL_SPAN * this.#client.settings.tickRate;
    const strength = (/** @type {{tick: number}} */ { tick }) => Math.min(Math.max(1 - (now - tick) / span, 0), 1);
    this.#path(trail.drawn, strength, entity.owned ? colours.own : entity.kind === "player" ? colours.player : colours.drawn);
    context.fillStyle = colours.raw;
    for (const update of trail.raw) {
      if (update.aboard) continue;
      const { x, y } = camera.toScreen(update);
      context.globalAlpha = strength(update);
      context.beginPath();
      context.arc(x, y, Math.min(1.4 + camera.scale / 12, 3), 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {Trail["drawn"]} points
   * @param {(point: {tick: number}) => number} strength
   * @param {string} colour
   */
  #path(points, strength, colour) {
    const context = this.#context, stepOf = (/** @type {number} */ i) => Math.ceil(strength(points[i]) * FADE_STEPS);
    context.lineCap = "butt";
    for (let i = 1; i < points.length;) {
      const step = stepOf(i), { guessed } = points[i], start = this.#camera.toScreen(points[i - 1]);
      context.beginPath();
      context.moveTo(start.x, start.y);
      for (; i < points.length && stepOf(i) === step && points[i].guessed === guessed; i++) {
        const { x, y } = this.#camera.toScreen(points[i]);
        if (points[i].jump) context.moveTo(x, y);
        else context.lineTo(x, y);
      }
      context.strokeStyle = guessed ? colours.guessed : colour;
      context.globalAlpha = (0.85 * step) / FADE_STEPS;
      context.lineWidth = 1 + (1.6 * step) / FADE_STEPS;
      context.stroke();
    }
    context.lineCap = "round";
  }

  /**
   * Outlines an entity where its newest update has it: all that a game would have without interpolation.
   * @param {number[]} axes
   * @param {Entity} entity
   */
  #newest(axes, entity) {
    const update = this.#trails.of(entity)?.raw.at(-1);
    const spot = spotOf(axes, entity);
    if (!update || entity.container || entity.owned || (update.x === spot.x && update.y === spot.y)) return;
    this.#shape(update, this.#outline(axes, entity), "transparent", `${colours.raw}d0`);
  }

  /**
   * @param {number[]} axes
   * @param {Entity} entity
   */
  #body(axes, entity) {
    const spot = spotOf(axes, entity), colour = colourOf(entity), outline = this.#outline(axes, entity), size = this.#pixels(axes, entity);
    if (!size) return this.#shape(spot, outline, colour, colours.sea);
    if (entity.kind === "dock") return this.#shape(spot, outline, colours.dock, `${colours.muted}38`);
    this.#shape(spot, outline, colours.hull, colour);
    this.#shape(spot, hull(size, Math.min(...size) * 0.11), `${colours.sea}55`, `${colour}38`);
  }

  /**
   * @param {number[]} axes
   * @param {Entity} entity
   */
  #pixels(axes, entity) {
    return sizeOf(axes, entity)?.map((units) => Math.abs(units) * this.#camera.scale);
  }

  /**
   * How many pixels an entity reaches from its centre. A marker stays visible at any zoom.
   * @param {number[]} axes
   * @param {Entity} entity
   */
  #reach(axes, entity) {
    const size = this.#pixels(axes, entity), radius = entity.kind === "passenger" || entity.container ? 0.5 : 0.75;
    return size ? Math.max(...size) * BOW : Math.max(this.#camera.scale * radius, 8 * radius);
  }

  /**
   * @param {number[]} axes
   * @param {Entity} entity
   */
  #outline(axes, entity) {
    const size = this.#pixels(axes, entity), arrow = new Path2D();
    if (size) return entity.kind === "dock" ? pier(size, this.#camera.scale) : hull(size);
    arrow.addPath(ARROW, new DOMMatrix().scale(this.#reach(axes, entity)));
    return arrow;
  }

  /**
   * @param {Spot} spot
   * @param {Path2D} path
   * @param {string} fill
   * @param {string} stroke
   */
  #shape(spot, path, fill, stroke) {
    const context = this.#context, { x, y } = this.#camera.toScreen(spot);
    context.save();
    context.translate(x, y);
    context.rotate(-spot.heading);
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.25 });
    context.fill(path);
    context.stroke(path);
    context.restore();
  }

  /**
   * @param {Point} point
   * @param {number} radius
   * @param {string} colour
   */
  #ring(point, radius, colour) {
    const ring = new Path2D();
    ring.arc(0, 0, radius, 0, 2 * Math.PI);
    this.#shape({ ...point, heading: 0 }, ring, `${colour}0d`, `${colour}70`);
  }

  /**
   * @param {Point} point
   * @param {number} reach
   * @param {string} text
   */
  #label(point, reach, text) {
    const context = this.#context, camera = this.#camera, anchor = camera.toScreen(point);
    if (anchor.x < 0 || anchor.x > camera.width || anchor.y < 0 || anchor.y > camera.height) return;
    // The label stays whole: it moves in from the map's edge, and is squeezed if it is wider than the map.
    const width = Math.min(context.measureText(text).width + 14, camera.width);
    const x = Math.min(Math.max(anchor.x, width / 2), camera.width - width / 2), top = Math.max(anchor.y - reach - 29, 0);
    context.beginPath();
    context.roundRect(x - width / 2, top, width, 19, 9.5);
    context.fillStyle = `${colours.sea}d9`;
    context.fill();
    context.fillStyle = colours.text;
    context.textAlign = "center";
    context.fillText(text, x, top + 13, width - 14);
  }
}
