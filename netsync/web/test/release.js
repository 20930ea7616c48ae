// The browser's side of the game in testdata/release, whose main.go has the rules.
//
//   node release.js TREE ADDRESS    plays with the client that is in that source tree

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { WebSocket } from "ws";

const [tree, address] = process.argv.slice(2);
/** @type {typeof import("../client/driftless.js")} */
const { Client } = await import(pathToFileURL(`${tree}/netsync/web/client/driftless.js`).href);

const NAME = "browser";
const SHIP = 1001, SAILOR = 1002, FIRST_WALKER = 1100, WALKERS = 40;
const ENOUGH_FRAMES = 30, TOLERANCE = 0.005;
const LARGE = Uint8Array.from({ length: 60_000 }, (_, n) => n % 251);
const deadline = performance.now() + 30_000;

const client = new Client(`${address}/${NAME}`, { WebSocket, vars: { age: "number", score: "step" } });
client.closed.catch((error) => assert.fail(error.message));
const heard = { counted: 0, parcels: 0, crate: 0, crateGone: false, bye: false };
let frames = 0, inputs = 0, lastInput = 0, playing = true;

function move() {
  if (!client.player || !playing) return;
  client.player.position[0] += 0.05;
  client.player.set("score", 7);
  if (++frames % 3 === 0) lastInput = client.input(String(++inputs));
}

/**
 * @param {string} what
 * @param {Uint8Array | null} data
 */
function wantLarge(what, data) {
  assert.ok(data && Buffer.compare(data, LARGE) === 0, `${what} is damaged: it has ${data?.length} bytes`);
}

/** @param {ReturnType<typeof client.update>[number]} event */
function hear(event) {
  assert.notEqual(event.type, "fault");
  if (event.type === "spawn" && event.entity.id === SHIP) {
    wantLarge("the ship's data", event.entity.data);
  } else if (event.type === "despawn") {
    assert.equal(event.entity.kind, "crate");
    heard.crateGone ||= event.entity.id === heard.crate;
  } else if (event.type === "event") {
    hearEmitted(event);
  }
}

/** @param {{name: string, id: number, data: Uint8Array | null}} event */
function hearEmitted({ name, id, data }) {
  switch (name) {
    case "count":
      assert.equal(Buffer.from(data ?? []).toString(), String(++heard.counted));
      break;
    case "yours":
      heard.crate = id;
      break;
    case "parcel":
      wantLarge("a parcel", data);
      assert.ok(++heard.parcels <= 2 && id === SHIP, `parcel ${heard.parcels} is about entity ${id}`);
      break;
    default:
      assert.equal(name, "bye");
      heard.bye = true;
  }
}

/**
 * @param {number} id
 * @param {number[]} want
 */
function drawsAt(id, want) {
  const at = client.entities.get(id)?.position;
  return at !== undefined && Math.hypot(...want.map((part, axis) => part - at[axis])) < TOLERANCE;
}

/** Whether all is where the server had it, and another client's player has moved and scored. */
function drawsRightly() {
  const tick = client.renderTick, sailor = client.entities.get(SAILOR);
  return drawsAt(SHIP, [tick / 4, -10, 0]) && drawsAt(SAILOR, [tick / 4, tick / 100 - 10, 1]) &&
    sailor?.container?.id === SHIP && Math.abs(Number(sailor.get("age")) - tick) < TOLERANCE &&
    Array.from({ length: WALKERS }).every((_, n) => drawsAt(FIRST_WALKER + n, [-tick / 10, n, 0])) &&
    Boolean(client.player) &&
    [...client.entities.values()].some((e) => e.kind === "player" && !e.owned && e.position[0] > 0 && e.get("score") === 7);
}

/**
 * @param {string} what
 * @param {() => boolean} done is asked after each frame.
 */
async function playUntil(what, done) {
  do {
    assert.ok(performance.now() < deadline, `it is still waiting for ${what}: ${JSON.stringify(heard)}`);
    await sleep(16);
    move();
    client.update().forEach(hear);
  } while (!done());
}

/** @param {string} what */
function playUntilRight(what) {
  let rightFrames = 0;
  return playUntil(what, () => (rightFrames = drawsRightly() ? rightFrames + 1 : 0) >= ENOUGH_FRAMES);
}

await playUntilRight("the world");
client.emit("letter", LARGE);
await playUntil("a parcel", () => heard.parcels === 1);
client.emit("cut", NAME);
await playUntil("the resume", () => heard.parcels === 2 && heard.crateGone);
await playUntilRight("the world again");
playing = false;
client.emit("done", String(inputs));
await playUntil("bye", () => heard.bye);
assert.ok(client.acked >= lastInput, `the server has acknowledged ${client.acked}, and the last input was ${lastInput}`);
client.close();
