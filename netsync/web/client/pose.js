// A pose is seven numbers: a position, and a rotation as x, y, z, w. Rates and
// corrections have the same layout. Engines box a fraction that is passed to or
// from a function, so the code that runs in every frame passes arrays and
// objects and never a computed number. Any `out` may also be an input.

/** @typedef {number[]} Pose */

/** Having once held a fraction, this array and its slices store unboxed doubles. */
export const ZERO = [0.5, 0, 0, 0, 0, 0, 0].fill(0);

/** @param {number} length up to 7 */
export const doubles = (length) => ZERO.slice(0, length);

/** @returns {Pose} */
export function newPose() {
  const pose = doubles(7);
  pose[6] = 1;
  return pose;
}

export const IDENTITY = newPose();

/**
 * Fills `out` from the start of `source`.
 * @param {number[]} out
 * @param {ArrayLike<number>} source
 */
export function copy(out, source) {
  for (let i = 0; i < out.length; i++) out[i] = source[i];
}

/** @param {Pose} pose */
export function normalise(pose) {
  const k = 1 / Math.sqrt(pose[3] * pose[3] + pose[4] * pose[4] + pose[5] * pose[5] + pose[6] * pose[6]);
  for (let i = 3; i < 7; i++) pose[i] *= k;
}

/**
 * Turns the position of `v` by the rotation of `by`, or with a sign of −1 back.
 * @param {Pose} out
 * @param {Pose} by
 * @param {Pose} v
 */
export function rotate(out, by, v, sign = 1) {
  const x = by[3], y = by[4], z = by[5], w = by[6] * sign;
  const a = 2 * (y * v[2] - z * v[1]), b = 2 * (z * v[0] - x * v[2]), c = 2 * (x * v[1] - y * v[0]);
  out[0] = v[0] + w * a + y * c - z * b;
  out[1] = v[1] + w * b + z * a - x * c;
  out[2] = v[2] + w * c + x * b - y * a;
}

/**
 * Sets the rotation of `out` to that of `q` followed by that of `p`. A sign of
 * −1 takes the inverse of that one.
 * @param {Pose} out
 * @param {Pose} p
 * @param {Pose} q
 */
export function multiply(out, p, q, pSign = 1, qSign = 1) {
  const x = p[3] * pSign, y = p[4] * pSign, z = p[5] * pSign, w = p[6];
  const a = q[3] * qSign, b = q[4] * qSign, c = q[5] * qSign, d = q[6];
  out[3] = w * a + x * d + y * c - z * b;
  out[4] = w * b + y * d + z * a - x * c;
  out[5] = w * c + z * d + x * b - y * a;
  out[6] = w * d - x * a - y * b - z * c;
}

/**
 * Takes a pose inside a container out to the space around it.
 * @param {Pose} out must not be the container
 * @param {Pose} container
 * @param {Pose} pose
 */
export function place(out, container, pose) {
  rotate(out, container, pose);
  for (let i = 0; i < 3; i++) out[i] += container[i];
  multiply(out, container, pose);
}

/**
 * The inverse of {@link place}.
 * @param {Pose} out must not be the container
 * @param {Pose} container
 * @param {Pose} pose
 */
export function localise(out, container, pose) {
  for (let i = 0; i < 3; i++) out[i] = pose[i] - container[i];
  rotate(out, container, out, -1);
  multiply(out, container, pose, -1);
}
