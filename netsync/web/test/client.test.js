import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, Components } from "../client/driftless.js";
import { assertMatches } from "./compare.js";
import { CONFIG, despawn, event, line, pose, Rig } from "./server.js";

const walker = (tick) => [pose(7, [tick, 0, 0])];

test("an entity spawns, moves evenly between snapshots, and despawns at its tick", (t) => {
  const rig = new Rig(t).greet(), { client } = rig;
  assert.equal(client.renderTick, null);
  rig.run(10, walker);
  const entity = client.entities.get(7);
  assert.deepEqual([entity.kind, entity.state], ["kind 7", "interpolated"]);
  rig.run(10, walker, () => assertMatches(entity.position, [client.renderTick, 0, 0], 1e-9, "position"));
  rig.run(1, () => [event(7, "boom", "loud"), despawn(7)]);
  assert.deepEqual(rig.told(), ["spawn 7"]);
  rig.run(1);
  assert.equal(new TextDecoder().decode(rig.events[0].data), "loud");
  assert.deepEqual(rig.told(), ["event 7 boom", "despawn 7"]);
  assert.equal(client.entities.size, 0);
});

test("a shift from either side moves every position as it is listed", (t) => {
  const rig = new Rig(t).greet(), { client } = rig;
  rig.run(5, (tick) => [pose(2, [tick, 0, 0]), pose(3, [1, 2, 0], { container: 2, rest: true }), pose(4, [5, 5, 5], { rest: true })]);
  const positions = () => [2, 3, 4].map((id) => [...client.entities.get(id).position]);
  client.update();
  const before = positions();
  client.shift([100, 0, 0]);
  rig.snapshot([line({ type: "shift", delta: [0, 0, -7] })]);
  assert.deepEqual(positions(), before);
  assert.deepEqual(client.update().map(({ delta }) => delta), [[100, 0, 0], [0, 0, -7]]);
  assertMatches(positions(), before.map(([x, y, z]) => [x + 100, y, z - 7]), 1e-9, "positions");
  assert.deepEqual([client.origin, client.entities.get(3).local.position], [[100, 0, -7], [1, 2, 0]]);
  assert.throws(() => client.shift([NaN, 0, 0]), /finite/);
});

test("a tab that was hidden for a minute is at the present in its first frame", (t) => {
  const rig = new Rig(t).greet(), { client } = rig;
  rig.run(20, walker);
  rig.told();
  const entity = client.entities.get(7), news = { 100: [pose(8, [0, 0, 0], { rest: true })], 200: [event(0, "dusk")], 300: [despawn(8)] };
  for (let i = 0; i < 1200; i++, rig.now += 50) {
    rig.snapshot([...walker(rig.tick + 1), ...(news[i] ?? [])]);
    assert.ok(entity.buffered < 10, "waypoints pile up");
  }
  rig.run(1, walker, () => rig.events.length && assert.ok(Math.abs(entity.position[0] - rig.tick) < 1.5));
  assert.deepEqual(rig.told(), ["spawn 8", "event dusk", "despawn 8"]);
});

test("a tab that was frozen for a minute is at the present in its first frame", (t) => {
  const rig = new Rig(t).greet();
  rig.run(20, walker);
  // What the server sent before it gave up waiting arrives at once, and then it catches up.
  rig.now += 60_000;
  for (let i = 0; i < 10; i++) rig.snapshot(walker(rig.tick + 1));
  rig.tick += 1190;
  rig.snapshot([-2, -1, 0].map((ahead) => pose(7, [rig.tick + 1 + ahead, 0, 0], { ahead })));
  rig.client.update(++rig.now);
  assert.ok(Math.abs(rig.client.renderTick - rig.tick) < 1.5);
  rig.run(1, walker);
  assertMatches(rig.client.entities.get(7).position[0], rig.tick, 1.5, "x");
});

test("events that nobody reads stay bounded, and spawns outlast them", (t) => {
  const rig = new Rig(t).greet(), chatter = Array(1000).fill(event(0, "x"));
  rig.run(1);
  for (let i = 0; i < 80; i++, rig.now += 50) rig.snapshot([...walker(rig.tick + 1), ...chatter]);
  rig.run(1, walker);
  assert.ok(rig.events.length < 65536);
  assert.equal(rig.told()[0], "spawn 7");
});

test("a paused entity stands, and resumes with no glide", (t) => {
  const rig = new Rig(t).greet();
  rig.run(5, walker);
  const entity = rig.client.entities.get(7), [x] = entity.position;
  entity.paused = true;
  rig.run(50, walker);
  assert.deepEqual([entity.state, entity.position[0]], ["paused", x]);
  assert.ok(entity.waypoints().length < 4);
  entity.paused = false;
  rig.client.update();
  assertMatches(entity.position[0], rig.client.renderTick, 1e-9, "x");
});

test("a cycle of containers is reported once", (t) => {
  const rig = new Rig(t).greet();
  rig.run(9, () => [pose(2, [0, 0, 0], { container: 3 }), pose(3, [0, 0, 0], { container: 2 })]);
  assert.deepEqual(rig.told(), ["fault 2", "fault 3"]);
});

test("playback changes with no jump, and the server is told", (t) => {
  const rig = new Rig(t).greet(), { client } = rig;
  rig.run(20, walker);
  rig.heard();
  client.setPlayback({ delay: "fixed", interp: 0.4, curve: "smooth", sendRate: 10 });
  let last = client.renderTick - 1 / 3;
  rig.run(100, walker, () => {
    assertMatches(client.renderTick - last, 1 / 3, 0.034, "step");
    last = client.renderTick;
  });
  assert.deepEqual(rig.heard("playback"), [{ type: "playback", send_rate: 10, curve: "smooth", delay: 0.4, features: ["acks", "parts", "drops"] }]);
  assert.equal(client.settings.sendRate, 20);
  rig.run(1, () => [line({ type: "playback", send_rate: 10 })]);
  assert.equal(client.settings.sendRate, 10);
});

test("a bad option is refused by name, and changes nothing", (t) => {
  const { client } = new Rig(t);
  assert.throws(() => client.setPlayback({ curve: "wavy" }), /curve is wavy.*linear/);
  assert.throws(() => client.setPlayback({ delay: "safe", correction: -1 }), /correction is -1/);
  assert.throws(() => client.setPlayback({ interpolation: 1 }), /interpolation/);
  assert.equal(client.settings.delay, "adaptive");
  assert.throws(() => new Client("ws://127.0.0.1/", { WebSocket: null }), /WebSocket/);
  assert.throws(() => new Client("ws://127.0.0.1/", { WebSocket: EventTarget, poseRate: 0 }), /poseRate/);
  assert.throws(() => new Client("ws://127.0.0.1/", { WebSocket: EventTarget, curve: "smooth" }), /curve is no option/);
});

test("yaw is about the server's up axis", (t) => {
  const rig = new Rig(t).greet({}, { ...CONFIG, up: "y" });
  rig.run(3, walker);
  const entity = rig.client.entities.get(7);
  entity.yaw = -2;
  assertMatches([entity.yaw, entity.rotation], [-2, [0, Math.sin(-1), 0, Math.cos(1)]], 1e-12, "yaw");
});

test("settings has a number for maxExtrapolation and for correction, though the game has set neither", (t) => {
  const { client } = new Rig(t).greet(), inForce = () => [client.settings.maxExtrapolation, client.settings.correction];
  assert.deepEqual(inForce(), [0.25, 0.1]);
  client.setPlayback({ maxExtrapolation: 0, correction: 0 });
  assert.deepEqual(inForce(), [0, 0]);
});

test("use takes only extensions", (t) => {
  for (const mistake of [Components, {}]) {
    assert.throws(() => new Rig(t, { use: [mistake], token: () => "later" }), { name: "RangeError", message: /extension/ });
    t.mock.timers.reset();
  }
});
