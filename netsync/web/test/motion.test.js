import assert from "node:assert/strict";
import { test } from "node:test";

import { Replay } from "./replay.js";

/** Returns a replay whose entity 1 runs along x at a unit a tick, and has been drawn at tick 1. */
function running() {
  const replay = new Replay();
  replay.play({ type: "config", extrapolate: "estimated" });
  for (const tick of [0, 1]) replay.play({ type: "waypoint", id: 1, tick, pos: [tick, 0, 0] });
  const xAt = (tick) => replay.play({ type: "frame", render_tick: tick }).entities[0].pos[0];
  xAt(1);
  return { replay, xAt, entity: replay.world.entities.get(1) };
}

test("an entity may have a maxExtrapolation of its own", () => {
  const { xAt, entity } = running();
  entity.maxExtrapolation = 0.1;
  assert.equal(xAt(9), 3);
  assert.throws(() => (entity.maxExtrapolation = -1), /maxExtrapolation is -1/);
});

test("an entity that has turned at once is guessed for less time", () => {
  const { replay, xAt } = running();
  replay.play({ type: "waypoint", id: 1, tick: 2, pos: [0, 0, 0] });
  assert.ok(Math.abs(xAt(9) + 1.1) < 1e-9);
});

test("a constraint keeps a guess and its correction out of a wall, relative to the origin", () => {
  const { replay, xAt, entity } = running(), known = [];
  replay.play({ type: "shift", delta: [100, 0, 0] });
  assert.equal(xAt(1.5), 101.5);
  entity.constraint = ({ position }, { position: [x] }) => {
    known.push(x);
    position[0] = Math.min(position[0], 102);
  };
  assert.deepEqual([xAt(3), xAt(4)], [102, 102]);
  // The truth is behind the guess, and heads for the wall faster than the gap fades.
  replay.play({ type: "waypoint", id: 1, tick: 4, pos: [0, 0, 0] });
  replay.play({ type: "waypoint", id: 1, tick: 5, pos: [2, 0, 0], rest: true });
  assert.equal(xAt(4.5), 102);
  assert.deepEqual(known, [101, 101, 101]);
  entity.constraint = ({ position }) => position.fill(NaN);
  assert.ok(xAt(5) > 102);
});
