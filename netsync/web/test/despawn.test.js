import assert from "node:assert/strict";
import { test } from "node:test";

import { assertMatches } from "./compare.js";
import { Replay } from "./replay.js";

/** Returns a replay, drawn at tick 0, of ships that sail along x at one unit a tick with a passenger at y = 1. */
function fleet(ends) {
  const replay = new Replay();
  ends.forEach((end, i) => {
    const id = 2 * i + 1;
    replay.play({ type: "waypoint", id, tick: 0, pos: [0, 0, 0] });
    replay.play({ type: "waypoint", id, tick: 1000, pos: [1000, 0, 0] });
    replay.play({ type: "waypoint", id: id + 1, tick: 0, pos: [0, 1, 0], container: id, rest: true });
    replay.play({ type: "despawn", id, tick: end });
  });
  replay.world.step(0);
  return replay;
}

function own(world, id) {
  const [track] = world.lives.of(id);
  track.entity.owned = true;
  world.owned.push(track);
  return track.entity;
}

test("a long frame draws a bystander once, however many ships despawn in it", () => {
  const ends = Array.from({ length: 100 }, (_, i) => 500 - 3 * i), replay = fleet(ends), { world } = replay;
  replay.play({ type: "waypoint", id: 999, tick: 0, pos: [0, 0, 0] });
  replay.play({ type: "waypoint", id: 999, tick: 1000, pos: [1000, 0, 0] });
  world.step(1);
  const drawn = [];
  Object.defineProperty(world.entities.get(999), "position", { value: { set 0(x) { drawn.push(x); } } });
  world.step(600);
  assert.deepEqual(drawn, [600]);
  ends.forEach((end, i) => assertMatches(world.entities.get(2 * i + 2).position, [end, 1, 0], 1e-9, `passenger ${i}`));
});

test("a long frame leaves the player where its ship ended", () => {
  const { world } = fleet([10]), player = own(world, 2);
  player.local.position[1] = 5;
  for (const tick of [20, 21]) {
    world.step(tick);
    assertMatches(player.position, [10, 5, 0], 1e-9, `at tick ${tick}`);
    assert.equal(player.container, null);
  }
});

test("a long frame leaves passengers where the game's own ship ended", () => {
  const { world } = fleet([10]);
  own(world, 1).position[0] = 150;
  world.step(20);
  assertMatches(world.entities.get(2).position, [150, 1, 0], 1e-9, "position");
  assert.deepEqual(world.owned, []);
});

test("the last of several rests is kept behind a despawn that came late", () => {
  const replay = fleet([1000]), { world } = replay;
  world.step(9);
  replay.play({ type: "despawn", id: 1, tick: 5 });
  world.step(10);
  for (const [tick, x] of [[7, 111], [8, 112]]) {
    replay.play({ type: "waypoint", id: 2, tick, pos: [x, 0, 0], rest: true });
    world.step(tick + 4);
    assertMatches(world.entities.get(2).position, [x, 0, 0], 1e-9, `the rest at tick ${tick}`);
  }
  replay.play({ type: "waypoint", id: 3, tick: 8, pos: [200, 0, 0], rest: true });
  replay.play({ type: "waypoint", id: 2, tick: 8.5, pos: [1, 0, 0], container: 3, rest: true });
  world.step(13);
  assertMatches(world.entities.get(2).position, [201, 0, 0], 1e-9, "the rest aboard another ship");
  replay.play({ type: "waypoint", id: 9, tick: 8, pos: [200, 0, 0], rest: true });
  replay.play({ type: "waypoint", id: 2, tick: 8.5, pos: [1, 0, 0], container: 9, rest: true });
  world.step(13);
  assertMatches(world.entities.get(2).position, [201, 0, 0], 1e-9, "the rest aboard another container");
});

test("a crate that has left a raft keeps its way when the raft's ship despawns", () => {
  const ship = 1, raft = 2, crate = 3;
  const crateAt15 = (despawns) => {
    const replay = new Replay(), { world } = replay;
    const at = (id, tick, pos, container) => replay.play({ type: "waypoint", id, tick, pos, container });
    for (const [tick, x] of [[0, 0], [5, 0], [10, 30], [20, 30]]) at(ship, tick, [x, 0, 0]);
    at(raft, 0, [1, 0, 0], ship);
    at(raft, 10, [1, 0, 0], ship);
    at(raft, 20, [50, 0, 0]);
    at(crate, 9.5, [0, 1, 0], raft);
    at(crate, 20, [70, 0, 0]);
    if (despawns) replay.play({ type: "despawn", id: ship, tick: 12 });
    world.step(9);
    world.step(15);
    return [...world.entities.get(crate).position];
  };
  assertMatches(crateAt15(true), crateAt15(false), 1e-9, "position");
});
