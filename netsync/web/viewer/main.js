import { Client, Components, Datagrams } from "../client/driftless.js";
import { Arrivals } from "./arrivals.js";
import { Camera } from "./camera.js";
import { Charts } from "./charts.js";
import { connectControls } from "./controls.js";
import { listenForGestures } from "./gestures.js";
import { axesOf, placed, spotOf } from "./ground.js";
import { Helm } from "./helm.js";
import { Inspector } from "./inspector.js";
import { Keyboard } from "./keyboard.js";
import { socketThrough, transportThrough, Weather } from "./link.js";
import { WorldMap } from "./map.js";
import { Messages } from "./messages.js";
import { find } from "./page.js";
import { Pilot } from "./pilot.js";
import { Status } from "./status.js";
import { readTap } from "./tap.js";
import { Trails } from "./trails.js";

/** @import { FrameEvent } from "../client/driftless.js" */
/** @import { Point } from "./ground.js" */

/** How fast the keys pan, in pixels a second. */
const PAN_SPEED = 600;
const ZOOM_STEP = 1.3;

const weather = new Weather(), components = new Components(), token = new URLSearchParams(location.search).get("token") ?? undefined;
const datagrams = new Datagrams({ WebTransport: transportThrough(weather, () => arrivals.note()) });
const helm = new Helm(), use = [components, datagrams, ...(helm.prediction ? [helm.prediction] : [])];
const client = new Client("ws?explain", { token, use, WebSocket: socketThrough(weather, () => arrivals.note()) });
const arrivals = new Arrivals(client), status = new Status(client, arrivals, datagrams, !!token);
const canvas = find("#map", HTMLCanvasElement), follow = find("#follow", HTMLInputElement);
const camera = new Camera(), trails = new Trails(), pilot = new Pilot(), charts = new Charts(arrivals);
const map = new WorldMap(canvas, camera, client, trails), inspector = new Inspector(client, components), messages = new Messages(client);

const fitCamera = () => camera.fit(placed(client).map((entity) => spotOf(axesOf(client), entity)));
/** Whatever aims the camera for the visitor calls this, or the next frame would undo it. */
const stopFollowing = () => (follow.checked = false);
const zoomIn = () => camera.zoom(ZOOM_STEP), zoomOut = () => camera.zoom(1 / ZOOM_STEP);
const keyboard = new Keyboard(canvas, { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit, Escape: () => inspector.select(undefined) });
find("#zoom-in", HTMLElement).addEventListener("click", zoomIn);
find("#zoom-out", HTMLElement).addEventListener("click", zoomOut);
find("#fit", HTMLElement).addEventListener("click", fit);
listenForGestures(canvas, camera, { tap, drag: stopFollowing });
connectControls(client, weather);
helm.connect(client);
// Leaving for good takes the player out of the other tabs at once.
addEventListener("pagehide", ({ persisted }) => persisted || client.close());

function fit() {
  stopFollowing();
  fitCamera();
}

/** @param {Point} pixel */
function tap(pixel) {
  const { selected, destination } = readTap(client, camera, pixel);
  if (selected) inspector.select(selected);
  if (destination) pilot.destination = destination;
}

const arrived = new WeakSet();

/** @param {FrameEvent} event */
function handle(event) {
  if (event.type === "shift") {
    const [x, y] = axesOf(client).map((axis) => event.delta[axis]);
    trails.shift({ x, y });
    pilot.destination?.shift({ x, y });
    camera.x += x;
    camera.y += y;
  } else if (event.type !== "event") {
    inspector.outdated = true;
    if (event.type === "own" && event.entity.id === client.id && !arrived.has(event.entity)) {
      pilot.arrive(client);
      if (helm.prediction) client.input("sail");
    }
    if (event.type === "own") arrived.add(event.entity);
    if (event.type !== "despawn") return;
    trails.forget(event.entity);
    if (inspector.selected === event.entity) inspector.select(undefined);
  }
}

let lastFrame = performance.now(), fitted = false;

/** @param {number} now */
function frame(now) {
  const seconds = Math.min(Math.max(now - lastFrame, 0) / 1000, 0.1), { direction, panning } = keyboard;
  requestAnimationFrame(frame);
  lastFrame = now;
  camera.width = canvas.clientWidth;
  camera.height = canvas.clientHeight;
  if (panning && (direction.x || direction.y)) {
    stopFollowing();
    camera.pan(-direction.x * PAN_SPEED * seconds, direction.y * PAN_SPEED * seconds);
  }
  const way = pilot.wayOf(client, panning ? { x: 0, y: 0 } : direction, helm.lag(client));
  if (helm.sailor) helm.steer(way);
  else pilot.steer(client, way, seconds);
  const events = client.update(now);
  messages.tell(events);
  events.forEach(handle);

  const entities = placed(client), followed = follow.checked && (inspector.selected ?? client.player);
  if (!fitted && (client.player || (entities.length > 0 && client.stats.snapshots > 10))) {
    fitted = true;
    fitCamera();
  }
  if (followed) ({ x: camera.x, y: camera.y } = spotOf(axesOf(client), followed));
  trails.follow(client, entities);
  map.paint(entities, { selected: inspector.selected, destination: pilot.destination?.point, speech: messages.speech });
  charts.follow(client, entities, now);
  inspector.paint(now);
  status.paint(now);
  messages.paint(now);
  helm.paint(components);
}
requestAnimationFrame(frame);

// For the browser's console.
Object.assign(globalThis, { viewer: { client, camera, pilot, datagrams, prediction: helm.prediction } });
