/** Follows the keys and the pointer. */
export class Controls {
  /** In the canvas's CSS pixels. */
  pointer = [0, 0];
  /**
   * The codes of keys, and the mouse's buttons as Mouse0 and so on.
   * @type {Set<string>}
   */
  #held = new Set();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} changed
   */
  constructor(canvas, changed) {
    /** @type {(code: string, down: boolean) => void} */
    const set = (code, down) => {
      if (down) this.#held.add(code);
      else this.#held.delete(code);
      changed();
    };
    addEventListener("keydown", (event) => {
      if (/^(Space|Arrow)/.test(event.code)) event.preventDefault();
      if (!event.ctrlKey && !event.metaKey) set(event.code, true);
    });
    addEventListener("keyup", ({ code }) => set(code, false));
    canvas.addEventListener("mousedown", ({ button }) => set(`Mouse${button}`, true));
    addEventListener("mouseup", ({ button }) => set(`Mouse${button}`, false));
    addEventListener("mousemove", ({ clientX, clientY }) => (this.pointer = [clientX, clientY]));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("blur", () => this.#held.clear());
  }

  /** Right and up, each -1, 0 or 1. */
  get direction() {
    return [
      +this.#any("KeyD", "ArrowRight") - +this.#any("KeyA", "ArrowLeft"),
      +this.#any("KeyW", "ArrowUp") - +this.#any("KeyS", "ArrowDown"),
    ];
  }

  get buttons() {
    return { Fire: this.#any("Mouse0"), Throw: this.#any("Mouse2", "KeyQ"), Jump: this.#any("Space"), Use: this.#any("KeyE") };
  }

  /** @param {...string} codes */
  #any(...codes) {
    return codes.some((code) => this.#held.has(code));
  }
}
