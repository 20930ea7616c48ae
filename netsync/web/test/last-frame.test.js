import assert from "node:assert/strict";
import { test } from "node:test";

import { assertMatches } from "./compare.js";
import { Replay } from "./replay.js";

/** Plays a bolt that flies from x = 0 to x = 8 between two ticks, says "hit" and despawns. */
function shoot(replay, from, to, container) {
  replay.play({ type: "waypoint", id: 1, tick: from, pos: [0, 0, 0], container });
  replay.play({ type: "waypoint", id: 1, tick: to, pos: [8, 0, 0], vars: { power: 30 }, container });
  replay.play({ type: "despawn", id: 1, tick: to + 1 / 256 });
  replay.play({ type: "event", id: 1, tick: to, name: "hit" });
}

function newReplay() {
  const replay = new Replay();
  replay.play({ type: "config", extrapolate: "estimated", vars: { power: "number" } });
  return replay;
}

function frame({ world }, tick, ...types) {
  world.step(tick);
  const events = world.events.splice(0);
  assert.deepEqual(events.map(({ type }) => type), types);
  return events;
}

for (const seen of [false, true]) {
  test(`an entity that was ${seen ? "" : "never "}drawn is at its final pose in the frame of its last event`, () => {
    const replay = newReplay(), { entities } = replay.world;
    shoot(replay, 2, 4);
    if (seen) frame(replay, 3, "spawn");
    const { entity } = frame(replay, 9, ...(seen ? [] : ["spawn"]), "event").at(-1);
    assert.deepEqual([entity.position, entity.get("power"), entities.get(1)], [[8, 0, 0], 30, entity]);
    assert.notEqual(entity.state, "hidden");
    frame(replay, 9, "despawn");
    assert.deepEqual([entity.state, entities.size], ["hidden", 0]);
    frame(replay, 10);
  });
}

test("an id that is used again in one frame despawns first", () => {
  const replay = newReplay();
  shoot(replay, 1, 2);
  shoot(replay, 3, 4);
  const events = frame(replay, 5, "spawn", "event", "despawn", "spawn", "event");
  for (const { entity } of events) assert.deepEqual(entity.position, [8, 0, 0]);
  assert.equal(frame(replay, 6, "despawn")[0].entity, events[3].entity);
});

test("a passenger's last frame is under its ship", () => {
  const replay = newReplay();
  replay.play({ type: "waypoint", id: 2, tick: 0, pos: [0, 0, 0] });
  replay.play({ type: "waypoint", id: 2, tick: 10, pos: [100, 0, 0] });
  shoot(replay, 2, 4, 2);
  assertMatches(frame(replay, 6, "spawn", "spawn", "event")[2].entity.position, [68, 0, 0], 1e-9, "position");
});

test("a new timeline lists a despawn that was put off, once", () => {
  const replay = newReplay();
  shoot(replay, 2, 4);
  frame(replay, 9, "spawn", "event");
  replay.world.forget();
  frame(replay, 0, "despawn");
});
