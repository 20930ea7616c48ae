import assert from "node:assert/strict";
import { test } from "node:test";

import { assertMatches } from "./compare.js";
import { despawn, line, pose, Rig } from "./server.js";

const own = (tick, keys) => line({ type: "own", id: 1, epoch: 0, tick, pos: [3, 0, 0], ...keys });

/** Returns a rig whose client owns entity 1, at x = 3. */
function owning(t, welcome) {
  const rig = new Rig(t).greet(welcome);
  rig.run(1, (tick) => [pose(1, [3, 0, 0], { rest: true, health: 50 }), own(tick)]);
  assert.equal(rig.client.player, undefined, "it is owned before the render tick has reached the grant");
  rig.run(4);
  assert.deepEqual(rig.told(), ["spawn 1", "own 1"]);
  return rig;
}

test("poses go at the send rate, absolute, and end with one at rest", (t) => {
  const rig = owning(t), { player } = rig.client;
  rig.heard();
  rig.client.shift([1000, 0, 0]);
  rig.run(10, undefined, () => {
    player.position[0] += 0.1;
    player.yaw = 3;
  });
  rig.run(10);
  const poses = rig.heard("waypoint");
  assert.deepEqual(poses.map(({ rest }) => !!rest), [...Array(poses.length - 1).fill(false), true]);
  assertMatches(poses.length, 11.5, 0.5, "count");
  assertMatches(poses.at(-1), { pos: [6, 0, 0], rot: [0, 0, Math.sin(1.5), Math.cos(1.5)] }, 1e-5, "pose");
  poses.slice(1).forEach(({ tick }, i) => assertMatches(tick - poses[i].tick, 1, 0.01, "step"));
});

test("teleports, scale and variables are sent once, and the server's variables still arrive", (t) => {
  const rig = owning(t), { player } = rig.client;
  rig.heard();
  player.position[1] = 500;
  player.scale.fill(2);
  player.teleport();
  rig.run(5, () => [pose(1, [9, 9, 9], { health: 20 })], () => {
    player.set("aim", [1, 0.5, 0]);
    player.set("name", "Zoë");
  });
  assertMatches(rig.heard("waypoint"), [
    { pos: [3, 500, 0], scale: [2, 2, 2], teleport: true, vars: { aim: [1, 0.5, 0], name: "Zoë", health: null } },
    { rest: true, teleport: null, vars: null },
  ], 0, "poses");
  assert.deepEqual([player.get("health"), player.get("name"), player.position], [20, "Zoë", [3, 500, 0]]);
  player.set("health", 0.1);
  rig.run(2, () => [pose(1, [9, 9, 9], { health: 20 })]);
  assertMatches(rig.heard("waypoint"), [{ pos: null, vars: { health: 0.1 } }], 0, "variables alone");
  assert.equal(player.get("health"), 0.1);
  assert.throws(() => player.set("health", "full"), /number variable health/);
  assert.throws(() => player.set("name", "é".repeat(513)), /step variable name/);
  assert.throws(() => player.set("constructor", 1), /undeclared/);
});

test("a player boards with its pose kept, rides, and stays put when the ship goes", (t) => {
  const rig = owning(t), { client } = rig, { player } = client, sail = (tick) => [pose(2, [0, tick, 0])];
  rig.run(4, sail);
  const ship = client.entities.get(2), side = -ship.position[1];
  player.board(ship);
  rig.run(5, sail, () => assertMatches(player.position, [3, ship.position[1] + side, 0], 1e-9, "position"));
  assertMatches(rig.heard("waypoint").at(-1), { container: 2, pos: [3, side, 0], rest: true }, 1e-3, "pose");
  assert.throws(() => player.board(player), /nests/);
  assert.throws(() => ship.teleport(), /not this client's/);
  let last;
  rig.run(4, () => [despawn(2)], () => player.container && (last = [...player.position]));
  assert.deepEqual([player.container, player.position], [null, last]);
  assertMatches(rig.heard("waypoint").at(-1), { container: null, pos: last }, 1e-3, "pose");
});

test("passengers land under the pose that the game gives its own ship in that frame", (t) => {
  const rig = owning(t), { client } = rig, { player } = client;
  rig.run(3, () => [pose(5, [1, 0, 0], { container: 1, rest: true })]);
  player.position[0] = 40;
  player.yaw = Math.PI / 2;
  client.update();
  assertMatches(client.entities.get(5).position, [40, 1, 0], 1e-6, "position");
});

test("a shift that comes while the tab is hidden waits until the game can hear of it", (t) => {
  const rig = owning(t), { client } = rig;
  for (let i = 0; i < 100; i++, rig.now += 50) rig.snapshot([line({ type: "shift", delta: [1, 0, 0] })]);
  client.player.position[0] = 4;
  rig.run(2);
  assert.deepEqual([client.player.position[0], rig.heard("waypoint").at(-1).pos[0], rig.events.length], [104, 4, 64]);
});

test("a new epoch puts the entity back at once, and is answered", (t) => {
  const rig = owning(t), { player } = rig.client;
  rig.heard();
  rig.snapshot([own(rig.tick + 1, { epoch: 1, pos: [0, 8, 0] })]);
  assert.deepEqual([player.position, rig.heard("own")], [[0, 8, 0], [{ type: "own", id: 1, epoch: 1 }]]);
  player.position[0] = 2;
  rig.run(1, (tick) => [own(tick, { epoch: 1, pos: [0, 8, 0] })]);
  assert.deepEqual([player.position, rig.told()], [[2, 8, 0], ["own 1"]]);
});

test("an entity that is taken away moves on from where the game left it", (t) => {
  const rig = owning(t), { player } = rig.client;
  player.position[0] = 10;
  rig.run(3);
  rig.heard();
  rig.snapshot([line({ type: "disown", id: 1, tick: rig.tick + 2 }), pose(1, [3, 0, 0]), pose(1, [12, 0, 0], { ahead: 1, rest: true })]);
  assertMatches(rig.heard("waypoint"), [{ pos: [10, 0, 0], rest: true }], 0, "last pose");
  let x = 10;
  rig.run(6, undefined, () => {
    assertMatches(player.position[0] - x, 0.3, 0.3 + 1e-9, "step");
    x = player.position[0];
  });
  assert.deepEqual([x, player.owned, rig.client.player, rig.told()], [12, false, undefined, ["disown 1"]]);
});

test("an entity that is taken away and put elsewhere jumps there", (t) => {
  const rig = owning(t), { player } = rig.client, seen = new Set();
  const jump = pose(1, [3, 100, 0], { teleport: true }), rest = pose(1, [3, 100, 0], { ahead: 1, rest: true });
  rig.snapshot([line({ type: "disown", id: 1, tick: rig.tick + 3 }), jump, rest]);
  rig.run(8, undefined, () => seen.add(player.position[1]));
  assert.deepEqual([...seen], [0, 100]);
});

test("a pose that is not finite is reported once, and never sent", (t) => {
  const rig = owning(t), { player } = rig.client;
  rig.heard();
  player.position[0] = NaN;
  rig.run(5);
  assert.deepEqual([rig.told(), rig.heard("waypoint")], [["fault 1"], []]);
  player.position[0] = 4;
  rig.run(2);
  assert.deepEqual(rig.heard("waypoint").at(-1).pos, [4, 0, 0]);
});

test("an entity whose pose turns bad rests where it last was, and moves on when it has one again", (t) => {
  const rig = owning(t), { player } = rig.client;
  rig.run(3, undefined, () => (player.position[0] += 1));
  const last = rig.heard("waypoint").at(-1);
  player.position[1] = NaN;
  rig.run(5);
  assertMatches(rig.heard("waypoint"), [{ pos: last.pos, rest: true }], 0, "poses without one");
  player.position[1] = 1;
  rig.run(1);
  assertMatches(rig.heard("waypoint"), [{ pos: [12, 1, 0], rest: null }], 0, "poses with one again");
});

test("a teleport that is made while the pose is bad goes with the next good one", (t) => {
  const rig = owning(t), { player } = rig.client;
  player.position[0] = NaN;
  player.teleport();
  rig.run(3);
  rig.heard();
  player.position[0] = 50;
  rig.run(1);
  assertMatches(rig.heard("waypoint"), [{ pos: [50, 0, 0], teleport: true }], 0, "poses");
});

test("a variable that is the server's alone keeps the server's value", (t) => {
  const rig = owning(t, { server_vars: ["health"] }), { player } = rig.client;
  rig.heard();
  player.set("health", 99);
  player.set("name", "Ann");
  assert.equal(player.get("health"), 50);
  rig.run(4, () => [pose(1, [3, 0, 0], { health: 20 })]);
  assert.deepEqual([player.get("health"), rig.heard("waypoint").map(({ vars }) => vars)], [20, [{ name: "Ann" }]]);
});
