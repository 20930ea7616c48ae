/** @import { Point } from "./ground.js" */

/** Bounds on the pixels to a unit. */
const MIN_SCALE = 0.01;
const MAX_SCALE = 200;

/** Maps the ground to the screen. Like a game's, its position is relative to the origin. */
export class Camera {
  x = 0;
  y = 0;
  scale = 12;
  width = 1;
  height = 1;

  /** @param {Point} point */
  toScreen({ x, y }) {
    return { x: this.width / 2 + (x - this.x) * this.scale, y: this.height / 2 - (y - this.y) * this.scale };
  }

  /** @param {Point} pixel */
  toGround({ x, y }) {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y - (y - this.height / 2) / this.scale };
  }

  /**
   * Drags the ground by some pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
  }

  /**
   * Zooms, and keeps the ground under a pixel where it is.
   * @param {number} factor
   */
  zoom(factor, pixel = { x: this.width / 2, y: this.height / 2 }) {
    const anchor = this.toGround(pixel);
    this.scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE);
    const moved = this.toScreen(anchor);
    this.pan(pixel.x - moved.x, pixel.y - moved.y);
  }

  /**
   * Brings some points into view, with room for them to move.
   * @param {Point[]} points
   */
  fit(points) {
    if (!points.length) return;
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)].map((parts) => Float64Array.from(parts).sort());
    const last = points.length - 1, margin = 12;
    this.x = (xs[0] + xs[last]) / 2;
    this.y = (ys[0] + ys[last]) / 2;
    this.zoom(Math.min(this.width / (xs[last] - xs[0] + margin), this.height / (ys[last] - ys[0] + margin), 24) / this.scale);
  }
}
