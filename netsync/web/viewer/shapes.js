// The outlines on the map. Each points along +x.

/** A marker, two units long. */
export const ARROW = new Path2D("M1.2 0L-.8 .85Q-.3 0 -.8 -.85Z");

/** How far a bow reaches from the middle of its deck, as a share of the deck's length. */
export const BOW = 0.68;

/**
 * A hull around a deck.
 * @param {number[]} size the deck's length and width
 */
export function hull([length, width], inset = 0) {
  const stern = inset - length / 2, bow = length * BOW - 2 * inset, beam = width / 2 - inset, corner = beam * 0.45, path = new Path2D();
  path.moveTo(bow, 0);
  path.bezierCurveTo(bow - length * 0.14, beam * 0.8, length * 0.3, beam, length * 0.1, beam);
  path.arcTo(stern, beam, stern, 0, corner);
  path.arcTo(stern, -beam, 0, -beam, corner);
  path.lineTo(length * 0.1, -beam);
  path.bezierCurveTo(length * 0.3, -beam, bow - length * 0.14, -beam * 0.8, bow, 0);
  path.closePath();
  return path;
}

/**
 * A pier, with the seams between its planks.
 * @param {number[]} size
 * @param {number} plank the width of one
 */
export function pier([length, width], plank) {
  const path = new Path2D();
  path.roundRect(-length / 2, -width / 2, length, width, Math.min(plank / 2, 5));
  const planks = Math.min(Math.round(length / plank), 200);
  for (let i = 1; i < planks; i++) {
    path.moveTo(length * (i / planks - 0.5), -width / 2);
    path.lineTo(length * (i / planks - 0.5), width / 2);
  }
  return path;
}
