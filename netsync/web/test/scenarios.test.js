import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { assertMatches, assertSameFrame, byId } from "./compare.js";
import { readLines, Replay, testdata } from "./replay.js";

// A client keeps no history to rewind, and reads no waypoints or components as JSON.
const names = readdirSync(new URL("scenarios", testdata)).filter((name) => name.endsWith(".jsonl") && !/^(rewind|bad-lines|component-lines)/.test(name));

test("there are scenarios", () => assert.ok(names.length >= 30));

for (const name of names) {
  test(`scenario ${name}`, () => {
    const replay = new Replay();
    readLines(`scenarios/${name}`).forEach(({ expect, refused, ...line }, i) => {
      if (refused) return assert.throws(() => replay.play(line), new RegExp(refused));
      const frame = replay.play(line), { tolerance = 1e-6, ...expected } = expect ?? {};
      if (expect) assertMatches(byId(frame), expected, tolerance, `line ${i + 1}`);
    });
  });
}

test("a recording of the Go client gives the frames that it drew", () => {
  const replay = new Replay(), expected = readLines("recordings/v1-frames.jsonl");
  const frames = readLines("recordings/v1.jsonl").map((line) => replay.play(line)).filter(Boolean);
  assert.equal(frames.length, expected.length);
  // The client that drew these frames guessed entity 3 past its last pose, though it knew of its despawn.
  Object.assign(expected[12].entities[2], { pos: [2, 0, 2], rot: [0, 0, 0, 1], state: "held" });
  frames.forEach((frame, i) => assertSameFrame(frame, expected[i], 1e-5, `frame ${i}`));
});
