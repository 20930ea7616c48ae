// Rules of prediction that a whole game seldom meets. predict_node_test.go in package netsync plays whole games.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Prediction } from "../client/driftless.js";
import { Place } from "../client/predict-body.js";
import { Easer } from "../client/predict-easer.js";
import { Latch } from "../client/predict-latch.js";
import { Pacer } from "../client/predict-pacer.js";
import { line, Rig } from "./server.js";

test("up to four presses between two commands get a command each, and taps of a held button share one", () => {
  const button = { kind: "bool", perUnit: 1 }, latch = new Latch([button, button], [0]), input = new Float64Array(2);
  for (let tap = 0; tap < 6; tap++) for (const down of [1, 0]) latch.set(Float64Array.of(down, down));
  const commands = Array.from({ length: 5 }, () => (latch.take(input), [...input]));
  assert.deepEqual(commands, [[1, 1], [1, 0], [1, 0], [1, 0], [0, 0]]);
});

test("a client whose commands come well before they are due slows by a twentieth", () => {
  const stepsInASecond = (behind) => {
    const pacer = Object.assign(new Pacer(), { rate: 60, clock: 100 + behind });
    pacer.hear({ number: 100, behind });
    pacer.pass(1);
    return pacer.clock - (100 + behind);
  };
  assert.deepEqual([-3, -4].map(stepsInASecond), [60, 57]);
});

test("a correction is eased, but not after a frame of over half a second", () => {
  const shownAfter = (seconds) => {
    const easer = new Easer(), place = new Place();
    easer.follow(place, 0, 0.016, 0.25);
    place.pose[0] = 10;
    easer.break(0.25);
    easer.follow(place, 0, seconds, 0.25);
    return easer.shown.pose[0];
  };
  assert.deepEqual([0.5, 0.51].map(shownAfter), [0, 10]);
});

test("a step rate outside 10 to 240 is malformed", (t) => {
  const errorAt = (rate) => {
    const rig = new Rig(t, { use: [new Prediction({ Walker() {} })] }).greet();
    rig.snapshot([line({ type: "control", control: 1, id: 7, kind: "", name: "Walker", step_rate: rate, state: {}, input: {}, presses: [] })]);
    t.mock.timers.reset();
    return rig.client.error?.code;
  };
  assert.deepEqual([9, 10, 240, 241].map(errorAt), [1002, undefined, undefined, 1002]);
});
