import { Client, Prediction } from "driftless";

/** @type {(step: import("driftless").Step, sailor: {Walked: number}, keys: {X: number, Y: number}) => void} */
function stepSailor(step, sailor, keys) {
  const ship = step.sample(step.body.container);
  const way = ship ? ship.toLocal([ship.position[0] + keys.X, ship.position[1] + keys.Y, 0]) : [keys.X, keys.Y];
  const stride = way.map((part) => 6 * part * step.seconds);
  step.body.position[0] += stride[0];
  step.body.position[1] += stride[1];
  sailor.Walked += Math.hypot(...stride);
  step.board(shipUnderfoot(step));
}

/** @param {import("driftless").Step} step */
function shipUnderfoot(step) {
  for (const ship of step.all("ship")) {
    const [x, y] = ship.toLocal(step.world().position);
    if (Math.abs(x) < 4 && Math.abs(y) < 2) return ship.id;
  }
  return 0;
}

const prediction = new Prediction({ Sailor: stepSailor });
const client = new Client("/ws", { use: [prediction] });
client.closed.catch((error) => console.error(error.message));

const held = new Set();
addEventListener("keydown", ({ key }) => held.add(key));
addEventListener("keyup", ({ key }) => held.delete(key));
const direction = () => [+held.has("ArrowRight") - +held.has("ArrowLeft"), +held.has("ArrowUp") - +held.has("ArrowDown")];

requestAnimationFrame(function frame(now) {
  const [X, Y] = direction();
  if (client.player) prediction.setInput(client.player, { X, Y });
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
Object.assign(globalThis, { client, prediction });
