import { blank, colours, find, setText } from "./page.js";

/** @import { Client, Entity } from "../client/driftless.js" */
/** @import { Arrivals } from "./arrivals.js" */

/** A chart has this many points, each of this many milliseconds. */
const POINTS = 100;
const PERIOD = 200;
/** A rate is taken over this many points. */
const SMOOTHING = 5;

/**
 * Adds to a list that keeps only its newest items.
 * @template T
 * @param {T[]} list
 * @param {T} item
 * @param {number} most
 */
function append(list, item, most) {
  list.push(item);
  if (list.length > most) list.shift();
}

class Chart {
  /** @type {number[]} */
  #values = [];
  /** @type {number[]} */
  #targets = [];
  #canvas;
  #figure;
  #style;

  /**
   * @param {string} name
   * @param {{colour: string, least: number, format: (value: number) => string}} style `least` is the lowest top of the scale.
   */
  constructor(name, style) {
    this.#canvas = find(`#chart-${name} canvas`, HTMLCanvasElement);
    this.#figure = find(`#chart-${name} span`, HTMLElement);
    this.#style = style;
  }

  /**
   * @param {number} value
   * @param {number} [target] is drawn as a dashed line. A chart has one with every value, or with none.
   */
  add(value, target) {
    const values = this.#values, targets = this.#targets, { colour, least, format } = this.#style, { context, width, height } = blank(this.#canvas);
    append(values, value, POINTS);
    if (target !== undefined) append(targets, target, POINTS);
    setText(this.#figure, format(value));
    const top = Math.max(least, ...values, ...targets) * 1.25, xOf = (/** @type {number} */ i) => width - ((values.length - 1 - i) * width) / (POINTS - 1);
    /** @type {(points: number[], strokeStyle: string, dashes: number[]) => void} */
    const plot = (points, strokeStyle, dashes) => {
      context.beginPath();
      points.forEach((point, i) => context.lineTo(xOf(i), (height - 1) * (1 - point / top)));
      context.setLineDash(dashes);
      Object.assign(context, { strokeStyle, lineWidth: 1.5 }).stroke();
    };
    context.fillStyle = colours.line;
    context.fillRect(0, height - 1, width, 1);
    plot(targets, colours.muted, [2, 4]);
    plot(values, colour, []);
    context.lineTo(width, height);
    context.lineTo(xOf(0), height);
    const wash = (context.fillStyle = context.createLinearGradient(0, 0, 0, height));
    wash.addColorStop(0, `${colour}55`);
    wash.addColorStop(1, `${colour}05`);
    context.fill();
  }
}

/** The client's health over the last twenty seconds. */
export class Charts {
  #delay = new Chart("delay", { colour: colours.drawn, least: 100, format: (ms) => `${ms.toFixed(0)} ms` });
  #buffer = new Chart("buffer", { colour: colours.player, least: 2, format: (depth) => `${depth.toFixed(1)} ahead` });
  #starved = new Chart("starved", { colour: colours.guessed, least: 20, format: (share) => `${share.toFixed(0)}%` });
  #bandwidth = new Chart("bandwidth", { colour: colours.raw, least: 1, format: (rate) => `${rate.toFixed(1)} kB/s` });
  /** Sums over the moving entities of each frame since the last point. */
  #tally = { samples: 0, depth: 0, starved: 0 };
  /** @type {{at: number, bytes: number}[]} */
  #received = [];
  #target = find("#chart-delay small", HTMLElement);
  #arrivals;

  /** @param {Arrivals} arrivals */
  constructor(arrivals) {
    this.#arrivals = arrivals;
  }

  /**
   * @param {Client} client
   * @param {Entity[]} entities
   * @param {number} now
   */
  follow(client, entities, now) {
    const tally = this.#tally, received = this.#received;
    for (const { owned, state, buffered } of entities) {
      if (owned || state === "resting") continue;
      tally.samples++;
      tally.depth += buffered;
      if (state !== "interpolated" && !buffered) tally.starved++;
    }
    if (client.renderTick === null || now - (received.at(-1)?.at ?? -Infinity) < PERIOD) return;
    append(received, { at: now, bytes: client.stats.bytesReceived }, SMOOTHING + 1);
    this.#delay.add(this.#arrivals.delayInForce(now) * 1000, client.delay * 1000);
    setText(this.#target, `target ${(client.delay * 1000).toFixed(0)}`);
    this.#buffer.add(tally.depth / tally.samples || 0);
    this.#starved.add((100 * tally.starved) / tally.samples || 0);
    this.#bandwidth.add((client.stats.bytesReceived - received[0].bytes) / (now - received[0].at) || 0);
    this.#tally = { samples: 0, depth: 0, starved: 0 };
  }
}
