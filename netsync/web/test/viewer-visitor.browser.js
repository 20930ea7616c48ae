// What a visitor does in the viewer with a finger, a mouse and the keys, and what the page tells them.

/* global viewer */

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { WebSocket } from "ws";

import { live, open, start, until } from "./viewer-page.js";

const PHONE = { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };

const frames = (page, count) => page.evaluate(async (count) => {
  while (count--) await new Promise(requestAnimationFrame);
}, count);

/** Says whether all of an element is in the window, with nothing over its middle. */
const inView = (page, selector) => page.locator(selector).evaluate((element) => {
  const { top, bottom, left, right } = element.getBoundingClientRect();
  return top >= -1 && bottom <= innerHeight + 1 && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
});

/** Taps the first ship some units towards its bow, and waits until the player has stopped aboard. Returns how far along the deck that is. */
async function walkOnDeck(page, along) {
  // The ship sails on while a tap is on its way to the page. A camera that follows it keeps it under the finger.
  const ship = await page.evaluate(() => [...viewer.client.entities.values()].find(({ kind }) => kind === "ship").id);
  await page.locator("#entity").selectOption(`${ship}`);
  await page.getByLabel("Follow").check();
  await frames(page, 2);
  const { x, y } = await page.evaluate(([ship, along]) => {
    const { position: [x, y], yaw } = viewer.client.entities.get(ship);
    return viewer.camera.toScreen({ x: x + along * Math.cos(yaw), y: y + along * Math.sin(yaw) });
  }, [ship, along]);
  await page.touchscreen.tap(x, y);
  await until(page, (ship) => viewer.client.player.container?.id === ship && !viewer.pilot.destination, ship);
  return page.evaluate(() => viewer.client.player.local.position[0]);
}

for (const mover of ["you", "server"]) {
  test(`a tap on a ship walks to it, and another along its deck, when moved by ${mover}`, async (t) => {
    const page = await open(t, { ...PHONE, query: `?mover=${mover}` });
    if (mover === "server") await until(page, () => viewer.prediction.controlled.length === 1);
    // The first is on a passenger, and the second on the bow, which reaches past the deck.
    const stern = await walkOnDeck(page, -2), bow = await walkOnDeck(page, 5);
    assert.ok(Math.abs(stern + 2) < 1, `it stopped ${stern} along the deck`);
    assert.ok(bow > 2.5 && bow < 4, `it stopped ${bow} along the deck`);
  });
}

test("each way to extrapolate moves different entities through a stall", async (t) => {
  const page = await open(t), kinds = ["ship", "drone", "gull"], guessed = {};
  for (const way of ["Estimated", "Reported", "Off"]) {
    await page.getByRole("group", { name: "Extrapolate" }).getByLabel(way).check();
    // What is left of the last stall's wrong guesses would look like a guess.
    await until(page, (kinds) => {
      const { renderTick, stats, entities } = viewer.client;
      return renderTick < stats.tick && [...entities.values()].every(({ kind, correcting }) => !kinds.includes(kind) || !correcting);
    }, kinds);
    const moved = await until(page, (kinds) => {
      const { renderTick, stats, entities } = viewer.client;
      document.querySelector("#stall").click();
      if (renderTick < stats.tick + 3) return null;
      const isPastNewest = (entity) => entity.waypoints().at(-1).position.some((part, i) => Math.abs(part - entity.position[i]) > 0.1);
      return [...entities.values()].filter((entity) => kinds.includes(entity.kind) && isPastNewest(entity)).map(({ kind }) => kind);
    }, kinds);
    guessed[way] = [...new Set(await moved.jsonValue())].sort();
  }
  assert.deepEqual(guessed, { Estimated: ["drone", "gull", "ship"], Reported: ["drone", "ship"], Off: [] });
});

test("the page is truthful while a server hangs, dies and restarts", async (t) => {
  // Another player comes first, so that the visitor's id is another after the restart.
  const own = await start(["--demo"]), other = new WebSocket(own.url).on("error", () => {});
  t.after(() => (other.terminate(), own.stop("SIGKILL")));
  await once(other, "message");
  const page = await open(t, { from: own, expected: /WebSocket connection/ }), field = page.getByLabel("Say something");

  await t.test("the delay in force keeps to its target, and grows past it in a silence, which the status names", async () => {
    const excessIsWithin = (least, most) => until(page, ([least, most]) => {
      const excess = parseFloat(document.querySelector("#chart-delay span").textContent) - 1000 * viewer.client.delay;
      return excess > least && excess < most;
    }, [least, most]);
    await excessIsWithin(-20, 20);
    own.stop("SIGSTOP");
    await page.getByText(/^Nothing has arrived for \d+ s$/).waitFor();
    await excessIsWithin(500, Infinity);
    own.stop("SIGCONT");
    await page.getByText(/^Live/).waitFor();
  });

  await t.test("Send says that it has not sent, and keeps the text", async () => {
    await own.stop("SIGKILL");
    await page.getByText("Disconnected. Reconnecting").waitFor();
    await field.fill("ahoy");
    await page.getByRole("button", { name: "Send" }).click();
    await page.getByText(/^Not sent/).waitFor();
    assert.equal(await field.inputValue(), "ahoy");
  });

  await t.test("nobody is said to have left at a restart", async () => {
    await start(["--demo"], own.port);
    await until(page, () => viewer.client.stats.reconnects === 1);
    await live(page);
    await field.press("Enter");
    const log = await page.locator("#log li").allTextContents();
    assert.deepEqual(log.slice(0, 2), ["you: ahoy", "The server no longer had your player, so you have a new one"]);
    assert.deepEqual(log.filter((line) => line.endsWith("left")), []);
    assert.equal(await page.getByText(/^Not sent/).count(), 0);
  });
});

test("on a phone", async (t) => {
  const page = await open(t, PHONE);

  await t.test("the instructions are on the first screen", async () => assert.ok(await inView(page, "#keys")));

  await t.test("the map and the charts stay in view beside each control", async () => {
    for (const control of ["#stall", "#follow", "#say input"]) {
      await page.locator(control).evaluate((element) => element.scrollIntoView());
      for (const selector of [control, "#map", "#chart-starved"]) assert.ok(await inView(page, selector), `${selector} is out of view at ${control}`);
    }
  });

  await t.test("a tap on an entity brings its buffer into view", async () => {
    await page.locator("#keys").scrollIntoViewIfNeeded();
    const { x, y } = await page.evaluate(() => viewer.camera.toScreen({ x: -36, y: 19 })); // a buoy
    await page.touchscreen.tap(x, y);
    await page.locator("#facts dd").first().waitFor();
    assert.ok((await inView(page, "#buffer")) && (await inView(page, "#map")));
  });

  await t.test("the log shows all of the longest message", async () => {
    const text = "W".repeat(60);
    await page.getByLabel("Say something").fill(text);
    await page.keyboard.press("Enter");
    assert.ok(await page.locator("#log").getByText(text).evaluate((line) => line.scrollWidth <= line.clientWidth && line.clientWidth < innerWidth));
  });
});

test("with a mouse and keys", async (t) => {
  const page = await open(t), list = page.locator("#entity"), follow = page.getByLabel("Follow");
  const choices = () => page.evaluate(() => [...new FormData(document.querySelector("#settings")).values(), document.querySelector("#entity").value]);

  await t.test("the keys steer after a click in the panel, and change no setting", async () => {
    const clickRadio = () => page.getByLabel("Fixed", { exact: true }).click(), clickSlider = () => page.getByRole("slider").click();
    const chooseFromList = async () => {
      await list.click();
      await page.keyboard.press("Enter");
    };
    for (const [click, key] of [[clickRadio, "ArrowDown"], [clickSlider, "ArrowDown"], [chooseFromList, "s"]]) {
      await click();
      const before = await choices(), y = await page.evaluate(() => viewer.client.player.position[1]);
      await page.keyboard.down(key);
      assert.deepEqual(await choices(), before);
      await until(page, (y) => viewer.client.player.position[1] < y - 2, y);
      await page.keyboard.up(key);
    }
  });

  await t.test("a control that is reached by Tab keeps its arrows", async () => {
    await page.getByLabel("Clean").click();
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowRight");
    assert.ok(await page.getByLabel("10 / s").isChecked());
  });

  await t.test("Escape closes the inspector from the list", async () => {
    await list.focus();
    await page.keyboard.press("ArrowDown");
    assert.ok(await page.locator("#details").isVisible());
    await page.keyboard.press("Escape");
    assert.ok(await page.locator("#details").isHidden());
  });

  await t.test("Fit and the keys that pan take the camera from what it follows", async () => {
    await list.selectOption({ label: await list.getByText(/^buoy/).first().textContent() });
    const fit = () => page.getByRole("button", { name: "Fit" }).click();
    const pan = async () => {
      await page.keyboard.down("Shift");
      await page.keyboard.down("ArrowRight");
    };
    for (const aim of [fit, pan]) {
      await follow.check();
      await until(page, () => Math.abs(viewer.camera.x + 36) < 0.01);
      await aim();
      await frames(page, 2);
      await until(page, () => viewer.camera.x > -30);
      assert.equal(await follow.isChecked(), false);
    }
  });

  await t.test("the legend has each colour in which an entity or its updates are drawn", async () => {
    const missing = await page.evaluate(() => {
      const swatches = [...document.querySelectorAll(".legend li")].map((item) => getComputedStyle(item, "::before"));
      return ["raw", "drawn", "guessed", "own", "player"].filter((name) => {
        document.body.style.color = `var(--${name})`;
        const { color } = getComputedStyle(document.body);
        return !swatches.some(({ backgroundColor, boxShadow }) => backgroundColor === color || boxShadow.includes(color));
      });
    });
    assert.deepEqual(missing, []);
  });
});
