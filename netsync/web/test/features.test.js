import assert from "node:assert/strict";
import { test } from "node:test";

import { EVENT, PART } from "../client/format.js";
import { line, Rig } from "./server.js";

const part = (offset, size) => (bits) => bits.uint(PART).uint(offset).bytes(new Uint8Array(size).fill(9));

test("the client names its features at the welcome, before its inputs, and in each playback", (t) => {
  const rig = new Rig(t);
  rig.client.input("1");
  const [first, second] = rig.greet().heard("playback", "input");
  assert.deepEqual([first.features, first.delay, second.type], [["acks", "parts", "drops"], 0, "input"]);
  rig.run(2);
  assert.deepEqual(rig.heard("playback").map(({ features, delay }) => [features, delay > 0]), [[["acks", "parts", "drops"], true]]);
});

test("a hidden tab acknowledges twice a second, but only to a server that asks", (t) => {
  const rig = new Rig(t);
  const acks = (welcome) => {
    rig.greet(welcome);
    for (let i = 0; i < 25; i++, rig.now += 50) rig.snapshot();
    const ticks = rig.heard("ack").map(({ tick }) => tick);
    rig.socket.drop(1006);
    t.mock.timers.tick(1000);
    return ticks;
  };
  assert.deepEqual(acks({ features: ["acks"] }), [1, 11, 21]);
  assert.deepEqual(acks({ features: ["acks", "later"], resumed: true }), [26, 36, 46]);
  assert.deepEqual(acks({ features: ["parts"] }), []);
  assert.deepEqual(acks({}), []);
});

test("inputs that the server dropped unread free their places, and are not acknowledged", (t) => {
  const rig = new Rig(t).greet({ features: ["drops"] }), { client } = rig;
  for (let i = 0; i < 256; i++) client.input("unread");
  assert.throws(() => client.input("no room"), /has not read 256/);
  rig.snapshot([line({ type: "dropped", seq: 2 })]);
  assert.deepEqual([client.status, client.acked, client.input("a"), client.emit("b")], ["connected", 0, 257, 258]);
  assert.throws(() => client.input("no room"), /has not read 256/);
  rig.snapshot([], 3);
  assert.equal(client.acked, 3);
});

test("inputs that the server dropped unread are not sent again", (t) => {
  const rig = new Rig(t).greet({ features: ["drops"] });
  for (const data of ["1", "2", "3"]) rig.client.input(data);
  rig.snapshot([line({ type: "dropped", seq: 2 })]);
  rig.socket.drop(1006);
  t.mock.timers.tick(1000);
  assert.deepEqual(rig.greet({ resumed: true }).heard("input").map(({ seq }) => seq), [3]);
});

test("a snapshot that fails half way is not acknowledged", (t) => {
  const rig = new Rig(t).greet({ features: ["acks"] });
  rig.snapshot([part(1, 1)]);
  assert.deepEqual([rig.client.error.code, rig.heard("ack")], [1002, []]);
});

test("a payload in parts may have 65536 bytes, and no more", (t) => {
  const rig = new Rig(t).greet(), emptyEvent = (bits) => bits.uint(EVENT).uint(0).int(0).uint(0).uint(0).uint(0);
  rig.snapshot([part(0, 65535), part(65535, 1), part(65536, 0), emptyEvent]);
  rig.run(5);
  assert.deepEqual(rig.events[0].data, new Uint8Array(65536).fill(9));
  rig.snapshot([part(0, 65536), part(65536, 1)]);
  assert.equal(rig.client.error.code, 1002);
});
