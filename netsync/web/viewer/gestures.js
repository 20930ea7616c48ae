/** @import { Camera } from "./camera.js" */
/** @import { Point } from "./ground.js" */

/** A pointer that has moved fewer pixels than this has tapped. */
const TAP_SLACK = 6;

/**
 * Pans and zooms a camera by drag, pinch and wheel.
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {{tap: (pixel: Point) => void, drag: () => void}} listener
 */
export function listenForGestures(canvas, camera, listener) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let travelled = 0;
  /** @param {MouseEvent} event */
  const pixelOf = ({ offsetX: x, offsetY: y }) => ({ x, y });

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, pixelOf(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId), now = pixelOf(event);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    if (travelled < TAP_SLACK) return;
    listener.drag();
    camera.pan((now.x - before.x) / pointers.size, (now.y - before.y) / pointers.size);
    if (!other) return;
    const [was, is] = [before, now].map(({ x, y }) => Math.max(Math.hypot(x - other.x, y - other.y), 1));
    camera.zoom(is / was, { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
  });
  canvas.addEventListener("pointerup", (event) => {
    const wasDown = pointers.delete(event.pointerId);
    if (wasDown && travelled < TAP_SLACK) listener.tap(pixelOf(event));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    camera.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), pixelOf(event));
  }, { passive: false });
}
