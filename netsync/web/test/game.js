// The client's half of game_test.go: it plays by the events that the server sends.

import assert from "node:assert/strict";

import { WebSocket } from "ws";

import { Client, Components } from "../client/driftless.js";
import { assertMatches } from "./compare.js";

const sockets = [], components = new Components();
const client = new Client(process.argv[2], {
  vars: { health: "number" },
  use: [components],
  WebSocket: class extends WebSocket {
    constructor(...args) {
      super(...args);
      sockets.push(this);
    }
  },
});

/** Draws frames until something holds. */
async function until(condition) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    const found = condition(client.update());
    if (found) return found;
    if (client.status === "closed") throw client.error;
  }
}
const next = (type) => until((events) => events.find((event) => event.type === type));

const { entity: crate } = await next("own");
await until(() => components.get(crate, "Cargo"));
assert.deepEqual([crate.kind, crate.position, crate.get("health")], ["crate", [1, 2, 3], 100]);
assert.deepEqual([components.get(crate, "Cargo"), crate.newest("health")], [{ Weight: 2.5, Slots: [{ Count: 3 }, { Count: 0 }] }, 100]);

// A reply does not wait for the render tick, however far behind that is.
client.input("buy");
assert.equal((await next("event")).name, "bought");
assert.equal(components.newest(crate, "Cargo").Slots[1].Count, 1);

// The server answers an input with the render tick that it came with.
const tick = client.renderTick, seq = client.input("fire");
assert.equal(+new TextDecoder().decode((await next("event")).data), tick);
await until(() => client.acked === seq);

// When it sees this pose and value, it teleports the crate.
client.shift([1000, 0, 0]);
client.update();
crate.position[1] = 20;
crate.set("health", 7.5);
await next("own");
assertMatches(crate.position, [1050, 0, 0], 1e-9, "position");

// An input made while the link is down arrives after it, and takes the crate back.
crate.position[2] = 9;
sockets[0].terminate();
await until(() => client.status === "reconnecting");
client.input("drop");
await next("disown");
await until(() => crate.state === "resting" && !crate.correcting);
assert.equal(client.entities.get(crate.id), crate);
await until(() => !components.get(crate, "Cargo")); // it is for the owner alone
assertMatches(crate.position, [1050, 0, 9], 1e-9, "position");

client.emit("bye");
await assert.rejects(until(() => false), { code: 4001, message: /well played/ });
