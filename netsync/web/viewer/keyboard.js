/** @import { Point } from "./ground.js" */

/** By where a key is, so that the four letters are a cross on any layout. */
const DIRECTIONS = new Map([
  ["KeyW", [0, 1]], ["KeyA", [-1, 0]], ["KeyS", [0, -1]], ["KeyD", [1, 0]],
  ["ArrowUp", [0, 1]], ["ArrowLeft", [-1, 0]], ["ArrowDown", [0, -1]], ["ArrowRight", [1, 0]],
]);

/** Follows the keys that steer and pan, and runs the others' commands. */
export class Keyboard {
  /** @type {Set<string>} */
  #held = new Set();
  /** Shift is down, so the direction is the camera's. */
  panning = false;

  /** @param {Record<string, () => void>} commands by the key's character */
  constructor(commands) {
    addEventListener("keydown", (event) => {
      const { target, code, key } = event;
      this.panning = event.shiftKey;
      // A text field keeps every key, and any other control its arrows.
      const typing = target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type === "text");
      if (typing || (target instanceof HTMLInputElement && code.startsWith("Arrow")) || event.ctrlKey || event.metaKey || event.altKey) return;
      if (DIRECTIONS.has(code)) this.#held.add(code);
      else if (Object.hasOwn(commands, key)) commands[key]();
      else return;
      event.preventDefault();
    });
    addEventListener("keyup", (event) => {
      this.panning = event.shiftKey;
      this.#held.delete(event.code);
    });
    addEventListener("blur", () => this.#held.clear());
  }

  /** @returns {Point} Of unit length, or zero. */
  get direction() {
    const [x, y] = [0, 1].map((axis) => [...this.#held].reduce((sum, code) => sum + (DIRECTIONS.get(code)?.[axis] ?? 0), 0));
    const length = Math.hypot(x, y) || 1;
    return { x: x / length, y: y / length };
  }
}
