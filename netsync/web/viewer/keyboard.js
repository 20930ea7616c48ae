/** @import { Point } from "./ground.js" */

/** By where a key is, so that the four letters are a cross on any layout. */
const DIRECTIONS = new Map([
  ["KeyW", [0, 1]], ["KeyA", [-1, 0]], ["KeyS", [0, -1]], ["KeyD", [1, 0]],
  ["ArrowUp", [0, 1]], ["ArrowLeft", [-1, 0]], ["ArrowDown", [0, -1]], ["ArrowRight", [1, 0]],
]);

/** @param {EventTarget | null} target */
const isTextField = (target) => target instanceof HTMLInputElement && target.type === "text";

/** Follows the keys that steer and pan, and runs the others' commands. */
export class Keyboard {
  /** @type {Set<string>} */
  #held = new Set();
  /** Shift is down, so the direction is the camera's. */
  panning = false;
  /** The focus was last moved by Tab, and not by a pointer. */
  #tabbed = true;

  /**
   * @param {HTMLElement} map
   * @param {Record<string, () => void>} commands by the key's character
   */
  constructor(map, commands) {
    addEventListener("pointerdown", () => (this.#tabbed = false));
    addEventListener("keydown", (event) => {
      const { target, code, key } = event;
      this.panning = event.shiftKey;
      if (key === "Tab") this.#tabbed = true;
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || this.#controlKeeps(event)) return;
      if (DIRECTIONS.has(code)) this.#held.add(code);
      else if (Object.hasOwn(commands, key)) commands[key]();
      else return;
      event.preventDefault();
      // Escape leaves a text field. A clicked control loses the focus too, since some browsers change a list in spite of preventDefault.
      if (isTextField(target) || !this.#tabbed) map.focus({ preventScroll: true });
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

  /**
   * Says whether a key is for the control that has the focus. Escape never is. A text field keeps every
   * other key. The other controls keep theirs only for a visitor who came to them by Tab.
   * @param {KeyboardEvent} event
   */
  #controlKeeps({ target, code, key }) {
    if (key === "Escape") return false;
    if (isTextField(target)) return true;
    return this.#tabbed && (target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && code.startsWith("Arrow")));
  }
}
