import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { assertSameFrame } from "./compare.js";
import { headless } from "./headless.js";
import { randomRecording } from "./random.js";
import { parseLines, Replay } from "./replay.js";

// The Go store holds rotations as float32, which a passenger's lever magnifies.
const TOLERANCE = 1e-4;
const SECONDS = 120;

for (let seed = 1; seed <= (process.env.SEEDS ?? 4); seed++) {
  test(`Go and JavaScript draw the same frames from random recording ${seed}`, () => {
    const lines = randomRecording(seed, SECONDS), replay = new Replay();
    const input = lines.map((line) => JSON.stringify(line)).join("\n");
    const expected = parseLines(execFileSync(headless(), ["replay", "-"], { input, encoding: "utf8", maxBuffer: 2 ** 28 }));
    const seen = new Set();
    let count = 0;
    for (const line of lines) {
      const frame = replay.play(line);
      if (!frame) continue;
      assertSameFrame(frame, expected[count], TOLERANCE, `frame ${count++}`);
      for (const entity of frame.entities) seen.add(entity.state).add(entity.container && "aboard").add(entity.correcting && "correcting");
    }
    assert.equal(count, expected.length);
    for (const what of ["interpolated", "held", "resting", "aboard", "extrapolated", "correcting"]) assert.ok(seen.has(what), `no entity was ${what}`);
  });
}
