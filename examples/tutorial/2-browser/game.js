import { Client } from "driftless";

const client = new Client("/ws");
client.closed.catch((error) => console.error(error.message));

requestAnimationFrame(function frame(now) {
  client.update(now);
  draw();
  requestAnimationFrame(frame);
});

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

function draw() {
  pen.reset();
  pen.setTransform(20, 0, 0, -20, 300, 300); // 20 pixels to a unit, and y is up
  for (const { kind, position, yaw } of client.entities.values()) {
    const [length, width] = kind === "ship" ? [8, 4] : [0.8, 0.8];
    pen.save();
    pen.globalCompositeOperation = kind === "ship" ? "destination-over" : "source-over";
    pen.fillStyle = kind === "ship" ? "peru" : "white";
    pen.translate(position[0], position[1]);
    pen.rotate(yaw);
    pen.fillRect(-length / 2, -width / 2, length, width);
    pen.restore();
  }
}

// For the browser's console.
Object.assign(globalThis, { client });
