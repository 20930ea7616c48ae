import assert from "node:assert/strict";
import { test } from "node:test";
import { getHeapSpaceStatistics } from "node:v8";

import { BitWriter } from "../client/bits.js";
import { Client, Components } from "../client/driftless.js";
import { COMPONENT, END, KEYFRAME } from "../client/format.js";
import { NO_POSE } from "../client/waypoint.js";
import { seeded } from "./random.js";
import { CONFIG, pose, Rig } from "./server.js";

const DECLARED = { Health: { HP: "int", Alive: "bool", Aim: [2, "number 0.5"] }, Seed: "uint", Frozen: {} };
const WHOLE = 4, REMOVED = 8;

/** A client whose server is the test, and which draws two ticks behind. */
function connect(t, declared = DECLARED) {
  const rig = { components: new Components(), tick: 0 };
  let deliver, now = 0;
  rig.client = new Client("ws://127.0.0.1/", {
    use: [rig.components],
    now: () => now,
    playback: { delay: "fixed", interp: 0.1 },
    WebSocket: class {
      constructor(url) {
        rig.url = new URL(url);
      }
      addEventListener = (type, listener) => type === "message" && (deliver = listener);
      send() {}
      close() {}
    },
  });
  t.after(() => rig.client.close());
  deliver({ data: `${JSON.stringify({ type: "config", components: declared })}\n{"type":"welcome","id":1}` });
  rig.snapshot = (write = () => {}) => {
    const bits = new BitWriter().int(256).uint(0);
    write(bits);
    now = ++rig.tick * 50;
    deliver({ data: bits.uint(END).finish().buffer });
  };
  rig.draw = (after = 0) => rig.client.update(now + after);
  rig.run = (ticks) => {
    for (; ticks--; rig.draw()) rig.snapshot();
  };
  return rig;
}

const spawn = (bits, slot) => bits.uint(KEYFRAME).uint(slot).uint(slot + 1).uint(0).uint(0).uint(NO_POSE);

/** Writes a record of one key. `changes` writes its parts. */
function key(bits, type, slot, flags, changes = () => {}) {
  const record = new BitWriter().uint(type).uint(0).uint(slot).uint(flags);
  changes(record);
  if (flags !== REMOVED) record.uint(0);
  bits.uint(COMPONENT).bytes(record.put(0, 1).finish());
}

test("components are plain values on the timeline, and the newest is ahead of it", (t) => {
  const rig = connect(t), { components } = rig;
  assert.deepEqual([rig.url.searchParams.get("features"), components.names], ["components", ["Health", "Seed", "Frozen"]]);
  rig.snapshot((bits) => {
    spawn(bits, 0);
    key(bits, 0, 0, WHOLE, (record) => record.uint(1).int(100).uint(1));
    key(bits, 1, 0, WHOLE, (record) => record.uint(1).int(0).put(2 ** 32 - 1, 32).put(0, 32));
    key(bits, 2, 0, WHOLE);
  });
  rig.run(5);
  const entity = rig.client.entities.get(1), health = components.get(entity, "Health");
  assert.deepEqual(health, { HP: 100, Alive: true, Aim: [0, 0] });
  assert.deepEqual(["Seed", "Frozen"].map((name) => components.get(entity, name)), [2 ** 64 - 2 ** 32, {}]);

  rig.snapshot((bits) => {
    key(bits, 0, 0, 0, (record) => record.uint(1).int(-100).uint(1).uint(2).int(8));
    key(bits, 2, 0, REMOVED);
  });
  rig.draw();
  assert.deepEqual([components.newest(entity, "Health"), components.newest(entity, "Frozen")], [{ HP: 0, Alive: false, Aim: [0, 4] }, undefined]);
  rig.snapshot();
  rig.draw(25);
  assert.equal(components.get(entity, "Health"), health, "it is the same object");
  assert.deepEqual([health.HP, Math.round(health.Aim[1] * 1000), components.get(entity, "Frozen")], [100, 2000, {}]);
  rig.run(2);
  assert.deepEqual([components.get(entity, "Health"), components.get(entity, "Frozen")], [{ HP: 0, Alive: false, Aim: [0, 4] }, undefined]);
});

/** Returns a client that draws entity 7, and a function that returns the warnings since it was last called. */
function listenForWarnings(t, use, declared) {
  const { mock } = t.mock.method(console, "warn", () => {}), rig = new Rig(t, { use });
  const join = (components) => {
    rig.greet({}, { ...CONFIG, components }).run(5, () => [pose(7, [0, 0, 0])]);
    return rig.client.entities.get(7);
  };
  const warnings = () => {
    const texts = mock.calls.map((call) => call.arguments[0]);
    mock.resetCalls();
    return texts;
  };
  return { rig, join, warnings, entity: join(declared) };
}

test("a name that the server has not declared is reported once, with those that it has", (t) => {
  const components = new Components(), { entity, warnings } = listenForWarnings(t, [components], DECLARED);
  assert.deepEqual([components.get(entity, "Health"), components.newest(entity, "Seed"), warnings()], [undefined, undefined, []]);
  for (let frame = 0; frame < 3; frame++) assert.deepEqual([components.get(entity, "Helth"), components.newest(entity, "seed")], [undefined, undefined]);
  assert.deepEqual(warnings(), ["Helth", "seed"].map((name) => `driftless: the server sends no component ${name}: it sends Health, Seed, Frozen`));
});

test("a name is judged by the server that the client has now", (t) => {
  const components = new Components(), { rig, join, entity, warnings } = listenForWarnings(t, [components], { Mana: "int" });
  const reconnect = (declared) => {
    rig.socket.drop(1006);
    components.get(entity, "Mana");
    t.mock.timers.tick(1000);
    components.get(join(declared), "Mana");
    return warnings();
  };
  assert.deepEqual(reconnect({ Mana: "int" }), []);
  assert.deepEqual(reconnect(undefined), ["driftless: the server sends no component Mana: it sends none"]);
  assert.deepEqual(reconnect(undefined), []);
});

test("no name is judged before the server has spoken, but a Components that no client uses says so", (t) => {
  const early = new Components(), unused = new Components(), { entity, warnings } = listenForWarnings(t, [], DECLARED);
  assert.deepEqual([early.get(undefined, "Health"), warnings()], [undefined, []]);
  assert.equal(unused.get(entity, "Health"), undefined);
  assert.deepEqual(warnings(), ["driftless: to read the component Health, give the Components to the client in the option use"]);
});

test("a declaration past the limits, or a change from nothing, ends the connection", (t) => {
  const deep = JSON.parse(`${"[1,".repeat(9)}"int"${"]".repeat(9)}`);
  for (const fields of ["text", "float 0x", [1025, "int"], [1e15, {}], deep, JSON.parse('{"__proto__":"int"}')]) {
    assert.equal(connect(t, { A: fields }).client.error?.code, 1002, JSON.stringify(fields));
  }
  for (const write of [(bits) => key(bits, 0, 0, 0), (bits) => key(bits, 0, 1, WHOLE), (bits) => key(bits, 3, 0, WHOLE)]) {
    const rig = connect(t);
    rig.snapshot((bits) => write(spawn(bits, 0)));
    assert.equal(rig.client.error?.code, 1002);
  }
});

test("a record of random bytes is read or refused, and breaks no frame", (t) => {
  const random = seeded(16), outcomes = new Set();
  for (let trial = 0; trial < 500; trial++) {
    const rig = connect(t), record = Uint8Array.from({ length: 1 + random() * 4 }, () => random() * 256);
    record[0] |= 0xe0;
    rig.snapshot((bits) => {
      key(spawn(bits, 0), 0, 0, WHOLE);
      bits.uint(COMPONENT).bytes(record);
    });
    outcomes.add(rig.client.error?.cause.name);
    rig.run(rig.client.error ? 0 : 4);
    for (const entity of rig.client.entities.values()) assert.ok(rig.components.newest(entity, "Health")?.Aim.every(Number.isFinite) ?? true);
  }
  assert.deepEqual([...outcomes].sort(), ["RangeError", undefined]);
});

test("a frame that reads every component allocates nothing for an entity", (t) => {
  const COUNT = 1000, rig = connect(t), entities = [];
  const youngBytes = () => getHeapSpaceStatistics().find(({ space_name: name }) => name === "new_space").space_used_size;
  let total = 0, worst = Infinity;
  const frame = (after) => {
    rig.draw(after);
    for (let i = 0; i < entities.length; i++) total = (total + rig.components.get(entities[i], "Health").HP) & 0xffff;
  };
  const allocated = (after) => {
    const [first, second] = [youngBytes(), youngBytes()];
    frame(after);
    return youngBytes() - second - (second - first);
  };
  rig.snapshot((bits) => {
    for (let slot = 0; slot < COUNT; slot++) key(spawn(bits, slot), 0, slot, WHOLE, (record) => record.uint(1).int(1));
  });
  rig.run(5);
  entities.push(...rig.client.entities.values());
  // The engine boxes numbers until it has compiled the code, which it does in its own time.
  for (let round = 0; round < 60 && worst >= COUNT; round++) {
    const bytes = [];
    for (let tick = 0; tick < 15; tick++) {
      rig.snapshot((bits) => {
        for (let slot = 0; slot < COUNT; slot++) key(bits, 0, slot, 0, (record) => record.uint(1).int(1).uint(2).int(3));
      });
      bytes.push(Math.max(allocated(5), allocated(20), allocated(35)));
    }
    worst = bytes.sort((a, b) => a - b)[7];
  }
  assert.ok(entities.length === COUNT && rig.components.get(entities[0], "Health").Aim[0] > 10);
  assert.ok(worst < COUNT, `a frame of ${COUNT} entities allocates ${worst} bytes, and one boxed number is 16`);
});
