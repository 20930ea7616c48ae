// Moves the lines of a source map. Each mark in a line is a few numbers in base 64. The first
// counts from the mark before it in that line, and the others from the mark before it in the file.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** A number has its sign in the lowest bit, and five bits in a digit. The sixth says that more follow. */
function decode(mark) {
  return mark.match(/[g-z\d+/]*[A-Za-f]/g).map((digits) => {
    const code = [...digits].reduceRight((sum, digit) => sum * 32 + (DIGITS.indexOf(digit) & 31), 0);
    return code & 1 ? -(code >> 1) : code >> 1;
  });
}

function encode(number) {
  let code = 2 * Math.abs(number) + (number < 0 ? 1 : 0), digits = "";
  for (; code > 31; code >>= 5) digits += DIGITS[32 + (code & 31)];
  return digits + DIGITS[code];
}

/**
 * Returns the mappings for the same lines in another order.
 * @param {string} mappings
 * @param {number[]} order The old number of each line.
 */
export function moveLines(mappings, order) {
  const read = [0, 0, 0, 0], written = [0, 0, 0, 0];
  const lines = mappings.split(";").map((line) =>
    line.split(",").filter(Boolean).map(decode).map(([column, ...steps]) => [column, ...steps.map((step, i) => (read[i] += step))]));
  const write = ([column, ...origin]) => {
    const steps = origin.map((value, i) => value - written[i]);
    Object.assign(written, origin);
    return [column, ...steps].map(encode).join("");
  };
  return order.map((line) => (lines[line] ?? []).map(write).join()).join(";");
}
