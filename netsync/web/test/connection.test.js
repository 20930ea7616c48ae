import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { ConnectionError } from "../client/driftless.js";
import { HAS_VARIABLES, KEYFRAME } from "../client/format.js";
import { NO_POSE } from "../client/waypoint.js";
import { seeded } from "./random.js";
import { testdata } from "./replay.js";
import { CONFIG, line, pose, Rig } from "./server.js";

const walker = (tick) => [pose(7, [tick, 0, 0])];

test("a broken link resumes with the same session, and loses no input", (t) => {
  const rig = new Rig(t, { token: "a&b" }).greet(), { client } = rig, first = rig.socket;
  rig.run(5, walker);
  assert.deepEqual([client.input("1"), client.emit("wave", "2"), client.input("3")], [1, 2, 3]);
  assert.equal(rig.heard("input")[0].render_tick, client.renderTick);
  rig.snapshot([], 1);
  first.drop(1006);
  assert.deepEqual([client.status, client.acked, client.error.code, client.input("4")], ["reconnecting", 1, 1006, 4]);
  t.mock.timers.tick(100);
  assert.deepEqual([...rig.socket.query], [["session", first.query.get("session")], ["token", "a&b"], ["tick", "6"]]);
  rig.greet({ resumed: true, seq: 2 });
  first.deliver("what an old socket says is ignored");
  assert.deepEqual(rig.heard("input", "event").map(({ seq, data }) => [seq, data]), [[3, 3], [4, 4]]);
  rig.run(5, walker);
  assert.deepEqual([client.status, client.error, client.stats.reconnects, rig.told()], ["connected", null, 1, ["spawn 7"]]);
});

test("a server that has restarted starts a new timeline", (t) => {
  const rig = new Rig(t).greet();
  rig.tick = 9000;
  rig.run(5, walker);
  rig.socket.drop(1001);
  t.mock.timers.tick(100);
  rig.tick = 0;
  rig.greet({ id: 4 }).run(5, walker);
  assert.deepEqual([rig.client.id, rig.told()], [4, ["spawn 7", "despawn 7", "spawn 7"]]);
  assert.ok(rig.client.entities.get(7).position[0] < 5);
});

test("a link that breaks before a restarted server's first snapshot resumes from nothing", (t) => {
  const rig = new Rig(t).greet();
  rig.tick = 9000;
  rig.run(5, walker);
  rig.socket.drop(1001);
  t.mock.timers.tick(100);
  rig.greet({ id: 4 }).socket.drop(1006);
  t.mock.timers.tick(200);
  assert.equal(rig.socket.query.get("tick"), "0");
});

test("attempts back off to five seconds, and a silent server counts as lost", (t) => {
  const rig = new Rig(t), waits = [];
  for (let i = 0; i < 9; i++) {
    const { socket } = rig;
    socket.drop(1006);
    for (waits[i] = 0; rig.socket === socket; waits[i] += 10) t.mock.timers.tick(10);
  }
  waits.forEach((wait, i) => assert.ok(wait <= Math.min(100 * 2 ** i, 5000) && wait >= Math.min(50 * 2 ** i, 2500), `${waits}`));
  const { socket } = rig.greet();
  for (let i = 0; i < 2; i++) t.mock.timers.tick(7500);
  assert.equal(rig.client.status, "reconnecting");
  assert.notEqual(socket.closedWith, 1000, "it gave up its session");
});

test("an error with no close, and the close codes of proxies, are a broken link", (t) => {
  const rig = new Rig(t);
  rig.socket.dispatchEvent(new Event("error"));
  t.mock.timers.tick(100);
  assert.deepEqual([rig.sockets.length, rig.client.error.code], [2, 1006]);
  for (const code of [1001, 1005, 1011, 1012, 1013, 1014, 1015, 3008]) {
    const { socket } = rig;
    socket.drop(code);
    socket.dispatchEvent(new Event("error"));
    t.mock.timers.tick(5000);
    assert.equal(rig.sockets.at(-2), socket, `after ${code}`);
  }
});

test("a function is asked for the token before each attempt, and may fail or hang", async (t) => {
  const down = new Error("the login service is down"), answer = [];
  const hang = () => new Promise((resolve) => answer.push(resolve));
  const sources = [() => "first", () => assert.fail(down), () => Promise.reject(down), hang, async () => "second", hang];
  const rig = new Rig(t, { token: () => sources.shift()() }), { client } = rig;
  const pass = (milliseconds) => (t.mock.timers.tick(milliseconds), new Promise(setImmediate));
  await pass(0);
  rig.greet().socket.drop(1006);
  for (const wait of [100, 200]) {
    await pass(wait);
    assert.deepEqual([client.status, client.error.cause], ["reconnecting", down]);
  }
  for (const wait of [400, 7500, 7500, 800]) await pass(wait);
  answer[0]("too late");
  await pass(0);
  rig.socket.drop(1006);
  await pass(1600);
  client.close();
  answer[1]("after the close");
  await pass(60_000);
  assert.deepEqual(rig.sockets.map(({ query }) => query.get("token")), ["first", "second"]);
});

test("a page that goes for good leaves, and one that is kept does not", (t) => {
  const page = new EventTarget(), hide = (persisted) => page.dispatchEvent(Object.assign(new Event("pagehide"), { persisted }));
  for (const name of ["addEventListener", "removeEventListener"]) {
    globalThis[name] = page[name].bind(page);
    t.after(() => delete globalThis[name]);
  }
  const { client, socket } = new Rig(t).greet();
  hide(true);
  assert.equal(socket.closedWith, undefined);
  hide(false);
  assert.equal(socket.closedWith, 1000);
  client.close();
  assert.deepEqual(getEventListeners(page, "pagehide"), []);
});

test("a kick is final, and leaving is no error", async (t) => {
  const rig = new Rig(t).greet();
  rig.socket.drop(4001, "cheating");
  t.mock.timers.tick(60_000);
  await assert.rejects(rig.client.closed, { name: "ConnectionError", code: 4001, message: /cheating/ });
  assert.equal(rig.sockets.length, 1);
  assert.throws(() => rig.client.input("x"), /closed/);
  t.mock.timers.reset();
  const { client, socket } = new Rig(t).greet();
  client.close();
  client.close();
  await client.closed;
  assert.deepEqual([client.status, client.error, socket.closedWith], ["closed", null, 1000]);
});

test("an input may be any buffer or view, and nothing else is sent as empty", (t) => {
  const rig = new Rig(t).greet(), { client } = rig, { buffer } = new TextEncoder().encode("1234");
  for (const data of [buffer, new DataView(buffer, 1, 2), new Uint16Array(buffer, 2)]) client.input(data);
  assert.deepEqual(rig.heard("input").map(({ data }) => data), [1234, 23, 34]);
  for (const data of [{ jump: true }, 5, null]) assert.throws(() => client.input(data), /text or bytes/);
  assert.throws(() => client.emit(5), /name/);
});

test("inputs have limits", (t) => {
  const { client } = new Rig(t);
  assert.throws(() => client.input(new Uint8Array(65537)), /65536/);
  for (let i = 0; i < 256; i++) client.input("x");
  assert.throws(() => client.input("x"), /256/);
});

test("a variable that the server lacks is refused in words", async (t) => {
  await assert.rejects(new Rig(t, { vars: { health: "angle" } }).greet().client.closed, { code: 1008, message: /angle variable health/ });
});

/** Writes a keyframe that sets some variables, by their indices, to 5. */
const variables = (...indices) => (bits) => {
  bits.uint(KEYFRAME).uint(0).uint(1).uint(0).uint(0).uint(NO_POSE | HAS_VARIABLES);
  indices.forEach((index, n) => bits.uint(index).put(3, 3).int(5).put(+(n + 1 < indices.length), 1));
};

test("a waypoint may set several variables, in rising order", (t) => {
  const rig = new Rig(t).greet();
  rig.run(5, () => [variables(0, 2)]);
  assert.deepEqual(["health", "name"].map((name) => rig.client.entities.get(1).get(name)), [5, 5]);
});

const malformed = {
  "a variable that comes twice in a waypoint": (rig) => rig.greet().snapshot([variables(0, 0)]),
  "text that is not JSON": (rig) => rig.socket.deliver("<html>"),
  "a line that is no object": (rig) => rig.socket.deliver("null"),
  "a snapshot before the welcome": (rig) => rig.snapshot(),
  "a welcome with no config": (rig) => rig.socket.deliver('{"type":"welcome","id":1}'),
  "a tick rate of zero": (rig) => rig.greet({}, { ...CONFIG, tick_rate: 0 }),
  "a precision of zero": (rig) => rig.greet({ precision: 0 }),
  "an empty snapshot": (rig) => rig.greet().socket.deliver(new ArrayBuffer(0)),
  "a second config": (rig) => rig.greet().snapshot([line(CONFIG)]),
  "a shift of text": (rig) => rig.greet().snapshot([line({ type: "shift", delta: ["1", 2, 3] })]),
  "an own with no rotation": (rig) => rig.greet().snapshot([line({ type: "own", id: 1, rot: [0, 0, 0, 0] })]),
  "a number for a vector": (rig) => rig.greet({}, { ...CONFIG, vars: { aim: "vector" } }).snapshot([pose(1, [0, 0, 0], { health: 1 })]),
};

for (const [name, send] of Object.entries(malformed)) {
  test(`${name} closes the connection with an error to catch`, async (t) => {
    const rig = new Rig(t);
    send(rig);
    await assert.rejects(rig.client.closed, (error) => error instanceof ConnectionError && error.code === 1002 && error === rig.client.error);
    assert.equal(rig.socket.closedWith, 1000);
    assert.deepEqual(rig.client.update(), []);
  });
}

test("damaged snapshots never make a frame throw or draw a number that is not finite", (t) => {
  const { greeting, messages } = JSON.parse(readFileSync(new URL("wire/vectors.json", testdata), "utf8")).find(({ name }) => name === "random");
  const random = seeded(1), codes = new Set();
  for (let round = 0; round < 300; round++) {
    const rig = new Rig(t, { playback: { curve: "smooth", extrapolate: "estimated" } }), { client } = rig;
    rig.socket.deliver(greeting);
    for (const { hex } of messages) {
      const bytes = Uint8Array.from(Buffer.from(hex, "hex"));
      if (random() < 0.03) bytes[Math.floor(random() * bytes.length)] ^= 1 << (random() * 8);
      rig.socket.deliver(bytes.buffer);
      client.update((rig.now += 50));
      for (const { position, rotation } of client.entities.values()) assert.ok([...position, ...rotation].every(Number.isFinite));
    }
    codes.add(client.error?.code);
    client.close();
    t.mock.timers.reset();
  }
  assert.deepEqual(codes, new Set([1002, undefined]));
});
