import assert from "node:assert/strict";
import { test } from "node:test";

import { bytesOf } from "../client/bits.js";
import { EVENT } from "../client/format.js";
import { event, pose, Rig } from "./server.js";

const walker = (tick) => [pose(7, [tick, 0, 0])];
/** An event about the world, stamped two seconds ahead of its snapshot, as by a server with a long lag. */
const farEvent = (name) => (bits) => bits.uint(EVENT).uint(0).int(40 * 256).uint(0).bytes(bytesOf(name)).bytes(bytesOf(""));

function lastWords(t) {
  const rig = new Rig(t).greet();
  rig.run(10, walker);
  rig.told();
  rig.snapshot([farEvent("results"), event(7, "goal")]);
  return rig;
}

const names = (events) => events.map(({ type, name }) => name ?? type);
const outcome = (promise) => Promise.race([promise.catch(({ code }) => code), new Promise((resolve) => setImmediate(resolve, "pending"))]);

for (const code of [4001, 1001]) {
  test(`the update after a close with ${code} lists every event that had arrived`, (t) => {
    const { client, socket } = lastWords(t);
    socket.drop(code);
    assert.deepEqual(names(client.update()), ["goal", "results"]);
    const { renderTick } = client;
    assert.deepEqual([names(client.update()), client.renderTick], [[], renderTick]);
  });
}

test("closed waits for the update that lists the last events", async (t) => {
  const { client, socket } = lastWords(t);
  socket.drop(4001);
  assert.deepEqual([client.status, await outcome(client.closed)], ["closed", "pending"]);
  client.update();
  assert.equal(await outcome(client.closed), 4001);
});

test("closed does not wait long for a game that never updates", async (t) => {
  const { client, socket } = lastWords(t);
  socket.drop(4001);
  t.mock.timers.tick(250);
  assert.equal(await outcome(client.closed), 4001);
});

test("a new server does not cost the old one's last events", (t) => {
  const rig = lastWords(t);
  rig.socket.drop(1001);
  t.mock.timers.tick(100);
  rig.tick = 0;
  rig.greet({ id: 4 }).run(5, walker);
  assert.deepEqual(rig.told(), ["event 7 goal", "event results", "despawn 7", "spawn 7"]);
  assert.ok(rig.client.renderTick < 6);
});
