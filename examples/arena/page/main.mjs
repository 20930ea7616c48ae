// All of the page's netcode is here.

import { Client, Components, Prediction } from "driftless";

import { Controls } from "./controls.mjs";
import { Panels } from "./panels.mjs";
import { stepSailor, stepShip } from "./rules.mjs";
import { Scene } from "./scene.mjs";

/** @import { Entity } from "driftless" */
/** @import { Sailor, Standing } from "./rules.mjs" */

const components = new Components(), prediction = new Prediction({ Sailor: stepSailor, Ship: stepShip });
const client = new Client("/ws", { use: [components, prediction] });
addEventListener("pagehide", ({ persisted }) => persisted || client.close());

/** @param {Uint8Array | null} data */
const textOf = (data) => new TextDecoder().decode(data ?? undefined);
/** @param {Entity} entity */
function standingOf(entity) {
  const standing = /** @type {Standing | undefined} */ (components.get(entity, "Standing"));
  return standing && { ...standing, Name: textOf(entity.data) };
}
/** @param {string} kind */
const mine = (kind) => prediction.controlled.find((entity) => entity.kind === kind);

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const scene = new Scene(canvas, client, standingOf), panels = new Panels(client, standingOf), controls = new Controls(canvas, giveOrders);

// This also runs as each key changes, so a tap between two frames is not lost.
function giveOrders() {
  const sailor = mine("sailor"), ship = mine("ship"), [right, up] = controls.direction;
  if (ship) prediction.setInput(ship, { Throttle: up, Rudder: -right });
  if (sailor) prediction.setInput(sailor, { ...controls.buttons, Move: ship ? [0, 0] : [right, up], Aim: scene.wayTo(controls.pointer, sailor) });
}

requestAnimationFrame(function frame(now) {
  requestAnimationFrame(frame);
  giveOrders();
  for (const event of client.update(now)) {
    if (event.type === "despawn" && event.entity.kind === "grenade") scene.blast(event.entity);
    if (event.type !== "event") continue;
    if (event.name === "shot" && event.entity) scene.shot(event.entity, client.entities.get(+textOf(event.data)));
    if (event.name === "news") panels.announce(textOf(event.data));
  }
  const sailor = mine("sailor"), state = /** @type {Sailor | undefined} */ (sailor && prediction.state(sailor));
  scene.paint(now, sailor);
  panels.paint(sailor, state?.Ammo ?? 0, !!mine("ship"));
});

// For the browser's console.
Object.assign(globalThis, { arena: { client, components, prediction, scene } });
