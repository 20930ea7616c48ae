// The browser's half of component_node_test.go. Each file holds the messages that a Go client
// read and the components that it drew, which that test has held to the server's.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Components } from "../client/components.js";
import { Decoder } from "../client/decoder.js";
import { extensions } from "../client/extension.js";
import { settingsOf } from "../client/settings.js";
import { World } from "../client/world.js";

const flatten = (value) => (typeof value === "object" ? Object.values(value).flatMap(flatten) : [+value]);

function connect(world, components) {
  const reader = {
    tick() {},
    waypoint: (item) => world.waypoint(item),
    despawn: (id, tick) => world.despawn(id, tick),
    event() {},
    line: (line) => line.type === "config" && world.configure(settingsOf(line)),
  };
  extensions.get(components)(reader, world, new URL("ws://127.0.0.1/"));
  return new Decoder(reader);
}

/** A Go client has no entity for an id that it does not see, and the browser keeps the id. */
const agree = (ours, theirs, world) =>
  Math.abs(ours - theirs) <= 1e-9 + 1e-7 * Math.abs(theirs) || (theirs === 0 && Number.isInteger(ours) && ours > 0 && !world.entities.has(ours));

let compared = 0;
for (const path of process.argv.slice(2)) {
  const world = new World(), components = new Components();
  let decoder;
  for (const { text, data, tick, drawn } of readFileSync(path, "utf8").trim().split("\n").map((line) => JSON.parse(line))) {
    if (text) (decoder = connect(world, components)).text(Buffer.from(data, "base64").toString());
    else if (data) decoder.binary(Buffer.from(data, "base64"));
    if (!drawn) continue;
    world.step(tick);
    world.events.length = 0;
    for (const [id, values] of Object.entries(drawn)) {
      components.names.forEach((name, kind) => {
        const value = components.get(world.entities.get(+id), name), ours = value === undefined ? null : flatten(value), theirs = values[kind];
        const same = ours && theirs ? ours.length === theirs.length && ours.every((part, n) => agree(part, theirs[n], world)) : ours === theirs;
        assert.ok(same, `${path} at ${tick}: entity ${id} has ${name} = ${ours}, and in Go ${theirs}`);
        compared += ours ? 1 : 0;
      });
    }
  }
}
assert.ok(compared > 1000, `only ${compared} components were compared`);
console.log(`${compared} components are as in Go`);
