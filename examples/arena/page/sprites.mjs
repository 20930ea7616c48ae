import { DECK_LENGTH, DECK_WIDTH, REEF, SAILOR_RADIUS, WHEEL } from "./rules.mjs";

/** @import { Entity } from "driftless" */
/** @import { Standing } from "./rules.mjs" */

const WAVE_SPACING = 5;
/** How far up the screen, and how much larger, a unit of height draws a thing. */
const LIFT = 0.5, GROWTH = 0.15;
const SHADOW = "#04182655";

const STERN = -DECK_LENGTH - 0.8, BEAM = DECK_WIDTH + 0.8;
const HULL = new Path2D(`M${STERN} ${-BEAM + 0.6}q0 -0.6 1 -0.6H4Q8.2 ${-BEAM} 10 0Q8.2 ${BEAM} 4 ${BEAM}H${STERN + 1}q-1 0 -1 -0.6Z`);
const WAKE = new Path2D(`M10.6 0Q8.6 ${BEAM + 0.8} 3 ${BEAM + 0.7}L-15 ${BEAM + 1.6}V${-BEAM - 1.6}L3 ${-BEAM - 0.7}Q8.6 ${-BEAM - 0.8} 10.6 0Z`);

/** Knows what each thing looks like. Its context is in the world's units. */
export class Sprites {
  #context;

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.#context = context;
  }

  /** @type {(centre: number[], reach: number[], seconds: number) => void} */
  sea(centre, reach, seconds) {
    const context = this.#context;
    const first = centre.map((part, i) => Math.floor((part - reach[i]) / WAVE_SPACING) - 1);
    context.beginPath();
    for (let column = first[0]; (column - 1) * WAVE_SPACING < centre[0] + reach[0]; column++) {
      for (let row = first[1]; (row - 1) * WAVE_SPACING < centre[1] + reach[1]; row++) {
        const phase = column * 12.9 + row * row * 7.3;
        const x = column * WAVE_SPACING + 2 * Math.sin(phase) + 0.3 * Math.sin(seconds + phase), y = row * WAVE_SPACING + 2 * Math.cos(phase * 3);
        context.moveTo(x - 0.8, y);
        context.quadraticCurveTo(x - 0.3, y - 0.35, x, y + 0.1);
        context.quadraticCurveTo(x + 0.3, y - 0.35, x + 0.8, y);
      }
    }
    this.#stroke("#ffffff22", 0.12);
    context.beginPath();
    context.arc(0, 0, REEF + 12, 0, 2 * Math.PI);
    this.#stroke("#9fe8d820", 3);
  }

  /** @param {Entity} ship */
  ship({ position: [x, y], yaw, id }) {
    const context = this.#context, foam = context.createLinearGradient(10, 0, -15, 0);
    context.save();
    context.translate(x, y);
    context.rotate(yaw);
    foam.addColorStop(0, "#ffffff55");
    foam.addColorStop(1, "#ffffff00");
    context.fillStyle = foam;
    context.fill(WAKE);
    context.fillStyle = "#c79a62";
    context.fill(HULL);
    context.strokeStyle = ["#8c3b2e", "#2f5d3f", "#3c3f73"][id % 3];
    context.lineWidth = 0.5;
    context.stroke(HULL);
    context.beginPath();
    for (let plank = -DECK_WIDTH; plank < DECK_WIDTH + 0.1; plank += DECK_WIDTH / 3) this.#line([STERN + 0.3, plank], [DECK_LENGTH + 0.7, plank]);
    this.#line([DECK_LENGTH + 0.7, -DECK_WIDTH], [DECK_LENGTH + 0.7, DECK_WIDTH]);
    this.#stroke("#00000026", 0.06);
    context.beginPath();
    context.arc(WHEEL, 0, 0.6, 0, 2 * Math.PI);
    for (let spoke = 0; spoke < 8; spoke++) this.#line([WHEEL, 0], [WHEEL + 0.9 * Math.cos((spoke * Math.PI) / 4), 0.9 * Math.sin((spoke * Math.PI) / 4)]);
    this.#line([8, 0], [11.5, 0]);
    this.#stroke("#54351a", 0.16);
    context.beginPath();
    context.moveTo(1.5, -4.2);
    context.quadraticCurveTo(5.5, 0, 1.5, 4.2);
    context.quadraticCurveTo(2.5, 0, 1.5, -4.2);
    context.fillStyle = "#fff8e8d8";
    context.fill();
    context.restore();
  }

  /** @type {(sailor: Entity, standing: Standing | undefined, mine: boolean) => void} */
  sailor({ position: [x, ground, z], yaw, id, container }, standing, mine) {
    const context = this.#context, y = ground + z * LIFT, radius = SAILOR_RADIUS * (1 + z * GROWTH);
    if (!container && z < 0.01) this.#disc([x, y], radius * 1.8, "#ffffff40");
    else this.#disc([x + 0.1, ground - 0.15], SAILOR_RADIUS, SHADOW);
    context.beginPath();
    this.#line([x, y], [x + 2.2 * radius * Math.cos(yaw), y + 2.2 * radius * Math.sin(yaw)]);
    this.#stroke("#22262b", 0.22);
    this.#disc([x, y], radius, mine ? "#ffd84d" : `hsl(${(id * 47) % 200 + 160} 75% 66%)`);
    this.#stroke("#22262b", 0.1);
    if (!standing) return;
    context.fillStyle = SHADOW;
    context.fillRect(x - 0.9, y + 1, 1.8, 0.22);
    context.fillStyle = standing.Health > 40 ? "#7be08a" : "#ff6b57";
    context.fillRect(x - 0.9, y + 1, (1.8 * standing.Health) / 100, 0.22);
    context.save();
    context.translate(x, y + 1.45);
    context.scale(0.05, -0.05);
    Object.assign(context, { font: "600 15px system-ui", textAlign: "center", fillStyle: "#fff", shadowColor: "#000", shadowBlur: 3 });
    context.fillText(standing.Name, 0, 0);
    context.restore();
  }

  /** @param {Entity} grenade */
  grenade({ position: [x, y, z] }) {
    this.#disc([x, y], 0.3, SHADOW);
    this.#disc([x, y + z * LIFT], 0.35 * (1 + z * GROWTH), "#22262b");
    this.#disc([x + 0.2, y + z * LIFT + 0.4], 0.14, "#ffb03a");
  }

  /** @type {(from: number[], to: number[], progress: number) => void} */
  tracer(from, to, progress) {
    this.#context.beginPath();
    this.#line(from, to);
    this.#stroke(`rgb(255 240 190 / ${1 - progress})`, 0.14);
  }

  /** @type {(centre: number[], radius: number, progress: number) => void} */
  burst(centre, radius, progress) {
    this.#disc(centre, radius * Math.sqrt(0.2 + 0.8 * progress), `rgb(255 150 60 / ${0.7 * (1 - progress)})`);
    this.#stroke(`rgb(255 240 190 / ${1 - progress})`, 0.15);
  }

  /** @type {(centre: number[], radius: number, colour: string) => void} */
  #disc([x, y], radius, colour) {
    this.#context.beginPath();
    this.#context.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
    this.#context.fillStyle = colour;
    this.#context.fill();
  }

  /** @type {(from: number[], to: number[]) => void} */
  #line(from, to) {
    this.#context.moveTo(from[0], from[1]);
    this.#context.lineTo(to[0], to[1]);
  }

  /** @type {(colour: string, width: number) => void} */
  #stroke(strokeStyle, lineWidth) {
    Object.assign(this.#context, { strokeStyle, lineWidth, lineCap: "round" }).stroke();
  }
}
