import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { headless } from "./headless.js";
import { seeded } from "./random.js";
import { parseLines, Replay } from "./replay.js";

const SECONDS = 240;
const microseconds = (seconds) => Math.ceil(seconds * 1e6) / 1e6;

/** Returns the arrivals and frames of a sender and a link that change their habits every few seconds. */
function untidyRecording(seed) {
  const random = seeded(seed * 104_729), pick = (...options) => options[Math.floor(random() * options.length)];
  const tickRate = pick(20, 30, 60), every = pick(1, 1, 3), jitter = seed % 2 ? 0.03 : 0;
  const settings = () => ({
    tick_rate: tickRate, send_rate: tickRate / every, delay: pick("adaptive", "adaptive", "safe", "fixed"),
    max_extrapolation: pick(undefined, 0, 0.6), min_ratio: pick(0, 0, 2), max_ratio: pick(1000, 1000, 6),
  });
  const timed = [];
  let now = 0, arrived = 0, tick = 1000;
  while (now < SECONDS) {
    const end = now + 2 + 10 * random(), steady = 2.2 ** (2 * random() - 1), clump = pick(0, 0, 0, 0.16 + 0.5 * random());
    const pace = pick(() => 1, () => steady, () => 2 ** Math.sin(now / 2), () => 1 + random());
    const pause = pick(0, 0, 0.3, 5), stalledUntil = now + pick(0, 0, 0.26, 1.5);
    let owed = pick(0, Math.min(pause, 1));
    for (now += pause; now < end; tick += every) {
      const at = Math.max(now + 0.03 + jitter * random() ** 2, stalledUntil);
      arrived = microseconds(Math.max(arrived, clump ? Math.ceil(at / clump) * clump : at));
      const late = microseconds(arrived + (random() < 0.003 ? 0.4 : 0));
      timed.push([late, { type: "tick", tick: random() < 0.002 ? tick + pick(40, 1e6) : tick, at: late }]);
      now += (owed -= every / tickRate) > 0 ? 0 : (pace() * every) / tickRate;
    }
  }
  for (let at = 0; at < SECONDS; at = microseconds(at + 0.012 + random() * 0.02)) {
    if (random() < 0.001) timed.push([at, { type: "settings", ...settings() }]);
    timed.push([at, { type: "frame", at }]);
  }
  return [{ type: "config", ...settings() }, ...timed.sort((a, b) => a[0] - b[0]).map(([, line]) => line)];
}

for (let seed = 1; seed <= (process.env.SEEDS ?? 6); seed++) {
  test(`Go and JavaScript give the same render ticks for untidy sender ${seed}`, () => {
    const lines = untidyRecording(seed), replay = new Replay();
    const input = lines.map((line) => JSON.stringify(line)).join("\n");
    const expected = parseLines(execFileSync(headless(), ["replay", "-"], { input, encoding: "utf8", maxBuffer: 2 ** 28 }));
    const ticks = lines.map((line) => replay.play(line)).filter(Boolean).map((frame) => frame.render_tick);
    assert.equal(ticks.length, expected.length);
    ticks.forEach((tick, i) => assert.ok(Math.abs(tick - expected[i].render_tick) < 1e-6, `frame ${i} is at ${tick}, not ${expected[i].render_tick}`));
    assert.ok(ticks.some((tick, i) => tick && tick === ticks[i - 1]), "the render tick never waited");
  });
}
