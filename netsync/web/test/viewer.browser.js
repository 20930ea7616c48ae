// The viewer in real Chromium, against the real server. The machine may be busy,
// so what is asserted holds for frames of any length.

/* global viewer */

import assert from "node:assert/strict";
import { test } from "node:test";

import { WebSocket } from "ws";

import { live, open, start, until } from "./viewer-page.js";

/** Returns what the page drew in some frames in a row. It can press a button in the middle. */
const film = (page, count, button) => page.evaluate(async ([count, button]) => {
  const { client, camera } = viewer, frames = [];
  while (frames.length < count) {
    const time = await new Promise(requestAnimationFrame);
    const entities = [...client.entities.values()].map(({ id, kind, state, correcting, position: [x, y], yaw, container }) => (
      { id, kind, state, correcting, x, y, yaw, container: container?.id, pixel: camera.toScreen({ x, y }) }
    ));
    frames.push({ time, tick: client.renderTick, entities, origin: [...client.origin], snapshots: client.stats.snapshots });
    if (button && frames.length === count / 2) document.querySelector(button).click();
  }
  return frames;
}, [count, button]);

const pairs = (list) => list.slice(1).map((next, i) => [list[i], next]);
const ofKind = (frame, kind) => frame.entities.find((entity) => entity.kind === kind);
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const interpolated = (...entities) => entities.every(({ state, correcting }) => state === "interpolated" && !correcting);

/** The demonstration's ferries go round a circle of 14 units in 16 seconds, at 20 ticks a second. */
const FERRY_STEP = (2 * Math.PI * 14) / 16 / 20;

test("the page connects, and paints the world and its charts", async (t) => {
  const page = await open(t);
  await page.getByText(/^Live · \d\d entities/).waitFor();
  await until(page, () => parseFloat(document.querySelector("#chart-bandwidth span").textContent) > 0);
  const shipIsPainted = await page.evaluate(() => {
    const [x, y] = [...viewer.client.entities.values()].find(({ kind }) => kind === "ship").position, pixel = viewer.camera.toScreen({ x, y });
    return document.querySelector("#map").getContext("2d").getImageData(pixel.x, pixel.y, 1, 1).data[3] === 255;
  });
  assert.ok(shipIsPainted);
});

test("a ship advances evenly between updates, and its passenger stays fixed to it", async (t) => {
  const page = await open(t);
  await page.getByLabel("Fixed", { exact: true }).check();
  await until(page, () => [...viewer.client.entities.values()].find(({ kind }) => kind === "ship").buffered >= 2);
  const frames = await film(page, 120), speeds = [];
  let between = 0;
  for (const [a, b] of pairs(frames)) {
    const [from, to] = [ofKind(a, "ship"), ofKind(b, "ship")];
    assert.ok(b.tick >= a.tick);
    if (!interpolated(from, to) || b.tick === a.tick) continue;
    const share = distance(from, to) / (FERRY_STEP * (b.tick - a.tick));
    assert.ok(Math.abs(share - 1) < 0.03, `it moved at ${share} of its speed`);
    speeds.push(distance(from, to) / (FERRY_STEP * (b.time - a.time) * 0.02));
    if (a.snapshots === b.snapshots) between++;
  }
  assert.ok(between > 20, `it moved in only ${between} frames with no update`);
  const even = speeds.filter((speed) => Math.abs(speed - 1) < 0.14).length;
  assert.ok(even > 0.8 * speeds.length, `only ${even} of ${speeds.length} frames kept pace with the wall clock`);

  // The first passenger stands 3 units towards the bow.
  for (const frame of frames) {
    const ship = ofKind(frame, "ship"), passenger = frame.entities.find(({ id }) => id === ship.id + 1);
    assert.equal(passenger.container, ship.id);
    assert.ok(distance(passenger, { x: ship.x + 3 * Math.cos(ship.yaw), y: ship.y + 3 * Math.sin(ship.yaw) }) < 1e-6);
  }
});

test("a shift moves every position, and nothing on the screen", async (t) => {
  const page = await open(t), frames = await film(page, 20, "#shift"), scale = await page.evaluate(() => viewer.camera.scale);
  const [a, b] = pairs(frames).find(([a, b]) => a.origin[0] !== b.origin[0]);
  for (const from of a.entities.filter(({ kind }) => kind !== "teleport" && kind !== "player")) {
    const to = b.entities.find(({ id }) => id === from.id);
    assert.ok(distance(from, to) > 1000);
    // Nothing flies faster than 2 units a tick, but for a correction after a stall.
    const most = 1e-6 + (from.kind === "dock" ? 0 : from.correcting || to.correcting ? 100 : 2 * (b.tick - a.tick));
    assert.ok(distance(from.pixel, to.pixel) / scale <= most, `${from.kind} jumped`);
  }
  await page.getByText("Every position just moved").waitFor();
});

test("a second tab sees the first move by keyboard, and come to rest", async (t) => {
  const [first, second] = [await open(t), await open(t)], id = await first.evaluate(() => viewer.client.id);
  const [, y] = await (await until(second, (id) => viewer.client.entities.get(id)?.position, id)).jsonValue();
  await first.keyboard.down("ArrowUp");
  await until(second, ([id, y]) => viewer.client.entities.get(id).position[1] > y + 28, [id, y]);
  await first.keyboard.up("ArrowUp");
  await until(second, (id) => viewer.client.entities.get(id).state === "resting" && !viewer.client.entities.get(id).correcting, id);
  const own = await first.evaluate(() => viewer.client.player.position), seen = await second.evaluate((id) => viewer.client.entities.get(id).position, id);
  assert.ok(Math.hypot(own[0] - seen[0], own[1] - seen[1]) < 0.01, `it is at ${own}, and seen at ${seen}`);
  await first.goto("about:blank");
  await until(second, (id) => !viewer.client.entities.has(id), id);
});

test("the page says that it is disconnected, and recovers when the server restarts", async (t) => {
  const own = await start(["--demo"]);
  const page = await open(t, { from: own, expected: /WebSocket connection/ });
  await own.stop("SIGKILL");
  await page.getByText("Disconnected. Reconnecting").waitFor();
  await start(["--demo"], own.port);
  await until(page, () => viewer.client.stats.reconnects === 1);
  await live(page);
  const frames = await film(page, 20);
  assert.equal(frames[0].entities.filter(({ kind }) => kind === "ship").length, 2);
  assert.ok(distance(ofKind(frames[0], "ship"), ofKind(frames.at(-1), "ship")) > 0);
  await page.getByText(/^Live/).waitFor();
});

test("a token in the page's address is passed on, and each refusal is told apart", async (t) => {
  const guarded = await start(["--token", "secret", "--max-clients", "1"]);
  const says = (text) => (page) => page.locator("#status").getByText(text).waitFor();
  const admitted = await open(t, { from: guarded, query: "?token=secret" });
  const page = await open(t, { from: guarded, ready: says(/^The server wants a token/) });
  await page.goto(`${guarded.page}?token=wrong`);
  await says(/^The server refuses this token/)(page);
  await page.goto(`${guarded.page}?token=secret`);
  await says(/^Refused: the server is full/)(page);
  await admitted.goto("about:blank");
  await live(page);
});

test("the controls act at once, and an entity shows its buffer", async (t) => {
  const page = await open(t);
  for (const label of ["Linear", "Off", "Safe", "All", "Mobile"]) await page.locator("#settings").getByLabel(label, { exact: true }).check();
  await until(page, () => viewer.client.settings.sendRate === 20);
  const { curve, extrapolate, delay } = await page.evaluate(() => viewer.client.settings);
  assert.deepEqual([curve, extrapolate, delay], ["linear", "off", "safe"]);

  const [frame] = await film(page, 1), buoy = ofKind(frame, "buoy");
  await page.mouse.click(buoy.pixel.x, buoy.pixel.y);
  await until(page, () => /^\d+\.\d/.test(document.querySelector("#waypoints").textContent) && document.querySelector("#entity").value);
  await page.getByRole("button", { name: "Stall the link" }).click();
  await until(page, () => parseFloat(document.querySelector("#chart-starved span").textContent) > 50);

  const view = () => page.evaluate(() => ({ ...viewer.camera })), first = await view();
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(360, 300, { steps: 2 });
  await page.mouse.up();
  assert.ok(Math.abs((await view()).x - (first.x - 60 / first.scale)) < 1e-6);
  await page.keyboard.press("+");
  assert.ok((await view()).scale > first.scale);
});

test("the inspector shows a dock's component as it changes", async (t) => {
  const page = await open(t), [frame] = await film(page, 1), berth = page.locator("#facts").getByText(/^Ferry \d+, Distance [\d.]+$/);
  await page.locator("#entity").selectOption(`${ofKind(frame, "dock").id}`);
  const first = await berth.textContent();
  assert.equal(frame.entities.find(({ id }) => id === parseInt(first.slice("Ferry ".length))).kind, "ship");
  await berth.filter({ hasNotText: first }).waitFor();
});

test("what others say is shown as text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>", own = await start(["--var", "<b>name=step"]);
  const page = await open(t, { from: own }), socket = new WebSocket(own.url);
  t.after(() => socket.terminate());
  const id = await new Promise((resolve) => socket.once("message", (greeting) => resolve(JSON.parse(`${greeting}`.trim().split("\n")[1]).id)));
  socket.send(JSON.stringify({ type: "waypoint", id, tick: 1, pos: [1, 1, 0], rest: true, vars: { "<b>name": markup } }));
  socket.send(JSON.stringify({ type: "event", world: true, tick: 1, name: markup }));
  await page.locator("#log").getByText(markup).waitFor();
  await page.locator("#entity").selectOption(`${id}`);
  await page.locator("#facts").getByText(markup).waitFor();
  assert.equal(await page.locator("aside img, aside b").count(), 0);
});

test("at phone width nothing sticks out, and a tap steers", async (t) => {
  const page = await open(t, { viewport: { width: 320, height: 640 }, hasTouch: true, isMobile: true });
  // Nothing flies this far north.
  const { x, y } = await page.evaluate(() => viewer.camera.toScreen({ x: 10, y: 27 }));
  await page.touchscreen.tap(x, y);
  await until(page, () => viewer.client.player.position[1] > 10);
  await page.locator("#entity").selectOption({ index: 1 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
});

test("the server can move the player, which is predicted or not, and shoved", async (t) => {
  const page = await open(t);
  await page.getByLabel("The server").click({ noWaitAfter: true });
  await until(page, () => globalThis.viewer?.prediction?.controlled.length === 1);
  await page.getByLabel("Mobile").check();
  await page.locator("#map").focus();
  /** Returns for how many milliseconds a key is down before the player is drawn going its way. */
  const lagOf = (code, sign) => page.evaluate(async ([code, sign]) => {
    const { position } = viewer.client.player, from = position[1], start = await new Promise(requestAnimationFrame);
    dispatchEvent(new KeyboardEvent("keydown", { code }));
    let frames = 0, now;
    for (; (position[1] - from) * sign < 0.01; frames++) now = await new Promise(requestAnimationFrame);
    dispatchEvent(new KeyboardEvent("keyup", { code }));
    return { frames, milliseconds: now - start };
  }, [code, sign]);
  const stands = () => until(page, () => {
    const y = viewer.client.player.position[1];
    globalThis.still = Math.abs(y - globalThis.lastY) < 1e-4 ? globalThis.still + 1 : 0;
    globalThis.lastY = y;
    return globalThis.still > 40;
  });
  await stands();
  assert.ok((await lagOf("KeyW", 1)).frames <= 3);
  await page.getByRole("group", { name: "Prediction" }).getByLabel("Off").check();
  await stands();
  assert.ok((await lagOf("KeyS", -1)).milliseconds > 150);

  await page.getByRole("group", { name: "Prediction" }).getByLabel("On").check();
  await page.getByRole("button", { name: "Shove the player" }).click();
  await page.getByText(/Body\.\w+\[\d\] was .* Cause: server/).waitFor();
  assert.equal(await page.evaluate(() => viewer.prediction.stats.unexplained), 0);
});
