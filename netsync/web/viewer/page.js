// Access to the document. Text from the network only ever goes through `textContent`.

/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(string | Node)} children Strings become text.
 */
export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * Leaves unchanged text alone, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const style = getComputedStyle(document.documentElement);
/** @param {string} name */
const colourOf = (name) => style.getPropertyValue(`--${name}`).trim();

/** The stylesheet's colours, as six hex digits, for canvases. */
export const colours = {
  drawn: colourOf("drawn"), raw: colourOf("raw"), guessed: colourOf("guessed"), player: colourOf("player"), own: colourOf("own"),
  text: colourOf("text"), muted: colourOf("muted"), line: colourOf("line"), hull: colourOf("hull"), dock: colourOf("dock"), sea: colourOf("sea"),
};

export const FONT = "11px system-ui, sans-serif";

/**
 * Clears a canvas, sized for the screen, and returns a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, ratio = devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  if (canvas.width !== Math.round(width * ratio)) canvas.width = Math.round(width * ratio);
  if (canvas.height !== Math.round(height * ratio)) canvas.height = Math.round(height * ratio);
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineCap = context.lineJoin = "round";
  context.font = FONT;
  return { context, width, height };
}
