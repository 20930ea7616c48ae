// What a client does in each odd order of a move's steps. The tests in netsync/mesh play whole moves against real workers.

import assert from "node:assert/strict";
import { test } from "node:test";

import { BitWriter } from "../client/bits.js";
import { Moves } from "../client/driftless.js";
import { END } from "../client/format.js";
import { CONFIG, event, pose, Rig } from "./server.js";

const NEXT = "ws://127.0.0.1:2/ws";

/** Lets promises run, as a browser does between any two tasks. */
const endTask = () => new Promise(setImmediate);
const say = (socket, step, keys) => socket.deliver(JSON.stringify({ type: "move", step, ...keys }));
const proofsOn = (socket) => socket.sent.filter((message) => `${message}`.includes('"proof"')).map((message) => JSON.parse(message).proof);

/** Returns a client that has been told to go, with its socket at its own worker and at the next. */
function invite(t, { from, to = NEXT } = {}) {
  const moves = new Moves(), rig = new Rig(t, { use: [moves] }, from).greet(), own = rig.socket;
  rig.run(5, (tick) => [pose(7, [tick, 0, 0])]);
  rig.told();
  say(own, "go", { url: to, ticket: "t" });
  return { moves, rig, client: rig.client, own, next: rig.socket };
}

/** Has the next worker greet the client, send it entity 7, and say that it has arrived. */
function arrive(rig, next) {
  next.deliver(`${JSON.stringify(CONFIG)}\n{"type":"welcome","id":1}`);
  const bits = new BitWriter().int(rig.tick * 256).uint(0);
  pose(7, [rig.tick, 0, 0])(bits);
  next.deliver(bits.uint(END).finish().buffer);
  say(next, "arrived", { seq: 0, ids: [7] });
}

test("a move is no reconnection, and no frame sees the client disconnected", async (t) => {
  const { moves, rig, client, own, next } = invite(t);
  say(next, "ready", { proof: "p" });
  assert.deepEqual(proofsOn(own), ["p"]);
  arrive(rig, next);
  say(own, "left");
  await endTask();
  assert.deepEqual([client.status, client.error, own.closedWith, next.closedWith], ["connected", null, 1000, undefined]);
  assert.deepEqual([moves.count, client.stats.reconnects], [1, 0]);
  next.drop(1006);
  t.mock.timers.tick(1000);
  assert.deepEqual([rig.greet({ resumed: true }).socket.query.has("ticket"), client.stats.reconnects], [false, 1]);
});

test("a client that moves before any snapshot of the next worker resumes from none", async (t) => {
  const { rig, own, next } = invite(t);
  next.deliver(`${JSON.stringify(CONFIG)}\n{"type":"welcome","id":1}`);
  say(next, "arrived", { seq: 0, ids: [7] });
  say(own, "left");
  await endTask();
  next.drop(1006);
  t.mock.timers.tick(1000);
  assert.equal(rig.socket.query.get("tick"), "0");
  rig.greet({ resumed: true }).run(3, () => []);
  rig.socket.drop(1006);
  t.mock.timers.tick(1000);
  assert.equal(rig.socket.query.get("tick"), `${rig.client.stats.tick}`);
});

test("a client that has lost its own worker moves a second after its arrival, whenever its next attempt was due", async (t) => {
  const { moves, rig, client, own, next } = invite(t);
  own.drop(1006);
  for (let attempts = 0; attempts < 6; attempts++) {
    const { socket } = rig;
    while (rig.socket === socket) t.mock.timers.tick(10);
    rig.socket.drop(1006);
  }
  arrive(rig, next);
  t.mock.timers.tick(1000);
  await endTask();
  assert.deepEqual([client.status, moves.count], ["connected", 1]);
  const { length } = rig.sockets;
  t.mock.timers.tick(5000);
  assert.equal(rig.sockets.length, length, "the attempt that was due has been made too");
});

for (const [name, code] of [["refused the client", 1008], ["lost the client", 1006]]) {
  test(`the proof of a worker that has since ${name} is not passed on`, (t) => {
    const { rig, own, next } = invite(t);
    own.drop(1006);
    say(next, "ready", { proof: "p" });
    next.drop(code);
    t.mock.timers.tick(100);
    assert.deepEqual(proofsOn(rig.greet({ resumed: true }).socket), []);
  });
}

test("a proof that came while the client had no connection is passed on once it has one", (t) => {
  const { rig, own, next } = invite(t);
  own.drop(1006);
  say(next, "ready", { proof: "p" });
  t.mock.timers.tick(100);
  assert.deepEqual(proofsOn(rig.greet({ resumed: true }).socket), ["p"]);
});

test("a visit outlasts a shutdown of the client's own worker, which may have had the proof", async (t) => {
  const { moves, rig, own, next } = invite(t);
  say(next, "ready", { proof: "p" });
  next.drop(1006);
  own.drop(1001);
  t.mock.timers.tick(200);
  await endTask();
  arrive(rig, rig.sockets.findLast(({ query }) => query.has("ticket")));
  t.mock.timers.tick(1000);
  t.mock.timers.tick(1000);
  await endTask();
  assert.equal(moves.count, 1);
});

test("a shutdown does not hurry the last events if the next worker carries the stream on", (t) => {
  const { rig, client, own, next } = invite(t);
  const bits = new BitWriter().int(100 * 256).uint(0);
  event(0, "later")(bits);
  own.deliver(bits.uint(END).finish().buffer);
  say(next, "ready", { proof: "p" });
  own.drop(1001);
  assert.deepEqual([client.update(rig.now), next.closedWith], [[], undefined]);
});

test("a client that leaves, or is kicked, closes its visit too", (t) => {
  for (const end of [({ client }) => client.close(), ({ own }) => own.drop(4001), ({ client, own }) => (own.drop(1006), client.close())]) {
    const scene = invite(t);
    end(scene);
    assert.equal(scene.next.closedWith, 1000, `${end}`);
    t.mock.timers.reset();
  }
});

test("a page that goes for good closes its visit too", (t) => {
  const page = new EventTarget();
  for (const name of ["addEventListener", "removeEventListener"]) {
    globalThis[name] = page[name].bind(page);
    t.after(() => delete globalThis[name]);
  }
  const { own, next } = invite(t);
  page.dispatchEvent(new Event("pagehide"));
  assert.deepEqual([own.closedWith, next.closedWith], [1000, 1000]);
});

test("a client whose entities have gone joins anew if the next worker sends more than can be kept", async (t) => {
  const { rig, own, next } = invite(t);
  say(own, "left");
  await endTask();
  next.deliver(new ArrayBuffer(2 ** 26 + 1));
  t.mock.timers.tick(100);
  assert.deepEqual([own.closedWith, next.closedWith], [1000, 1000]);
  assert.notEqual(rig.socket.query.get("session"), own.query.get("session"));
});

test("the next worker gets every value of the query, but for the keys that its own address has", (t) => {
  const { query } = invite(t, { from: "ws://127.0.0.1/ws?role=a&role=b&region=west", to: `${NEXT}?region=east` }).next;
  assert.deepEqual(["role", "region", "ticket", "tick"].map((key) => query.getAll(key)), [["a", "b"], ["east"], ["t"], []]);
});

test("a client stays, and says why, if the next worker's address lacks TLS or is no websocket's", (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  for (const to of [NEXT, "https://127.0.0.1:2/", "nonsense"]) {
    const { rig, client } = invite(t, { from: "wss://127.0.0.1/ws", to });
    assert.deepEqual([rig.sockets.length, client.status], [1, "connected"]);
    assert.ok(warn.mock.calls.at(-1)?.arguments[0].includes(to), to);
    t.mock.timers.reset();
  }
});

test("a move line that is not JSON throws nothing at the socket", async (t) => {
  const { client, next } = invite(t);
  next.deliver('{"type":"move",');
  await endTask();
  assert.equal(client.status, "connected");
});

test("what only the former worker sent despawns just after its first waypoint, if that is later than the settling", async (t) => {
  const { rig, client, own, next } = invite(t), bits = new BitWriter().int(256).uint(0);
  pose(8, [0, 0, 0])(bits);
  own.deliver(bits.uint(END).finish().buffer);
  arrive(rig, next);
  say(own, "left");
  await endTask();
  t.mock.timers.tick(0);
  await endTask();
  say(next, "settled", { tick: 5 });
  await endTask();
  const events = [100, 200, 300].flatMap((later) => [...client.update(rig.now + later)]);
  assert.deepEqual(events.map(({ type, entity, tick }) => [type, entity.id, tick]), [["spawn", 8, 6], ["despawn", 8, 6 + 1 / 256]]);
});
