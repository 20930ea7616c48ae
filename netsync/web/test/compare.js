import assert from "node:assert/strict";

/**
 * Asserts that a value has what is expected of it. Lists match whole, and
 * objects in the keys given. Null is absent, and a `rot` may have either sign.
 */
export function assertMatches(actual, expected, tolerance, path) {
  const fail = () => assert.fail(`${path} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
  if (expected === null || expected === undefined) {
    if (actual !== null && actual !== undefined) fail();
  } else if (typeof expected === "number") {
    if (typeof actual !== "number" || !(Math.abs(actual - expected) <= tolerance)) fail();
  } else if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) fail();
    const negated = path.endsWith(".rot") && expected.reduce((dot, part, i) => dot + part * actual[i], 0) < 0;
    expected.forEach((part, i) => assertMatches(negated ? -actual[i] : actual[i], part, tolerance, `${path}[${i}]`));
  } else if (typeof expected === "object") {
    if (typeof actual !== "object" || actual === null) fail();
    for (const key in expected) assertMatches(actual[key], expected[key], tolerance, `${path}.${key}`);
  } else if (actual !== expected) {
    fail();
  }
}

/** Keys a printed frame's entities by id, as a scenario does. */
export const byId = (frame) => ({ events: [], ...frame, entities: Object.fromEntries(frame.entities.map((entity) => [entity.id, entity])) });

/** Asserts that two printed frames show the same, whatever each keeps in its buffers. */
export function assertSameFrame(actual, expected, tolerance, path) {
  const [a, b] = [actual, expected].map((frame) => ({ ...byId(frame), buffered: null }));
  assertMatches(a, b, tolerance, path);
  assertMatches(b, a, tolerance, `the reference's ${path}`);
}
