// A whole game, for a page with a canvas: the pointer moves the player, and everyone is drawn.

import { Client } from "driftless";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const client = new Client("/ws");
client.closed.catch((error) => console.error(error.message));

canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
  if (!client.player) return;
  client.player.position[0] = offsetX;
  client.player.position[1] = offsetY;
});

requestAnimationFrame(function frame(now) {
  for (const event of client.update(now)) {
    if (event.type === "spawn") console.log(`a ${event.entity.kind} has come`);
  }
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (const { position } of client.entities.values()) context.fillRect(position[0] - 5, position[1] - 5, 10, 10);
  requestAnimationFrame(frame);
});
