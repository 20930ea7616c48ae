// Two tabs of Chromium play examples/arena with the keys and the mouse.

/* global arena */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { launch } from "./chromium.js";
import { build } from "./headless.js";

const until = (page, condition, argument) => page.waitForFunction(condition, argument, { timeout: 30_000 });

/** Does something again and again, until a condition holds in the page. */
async function repeat(page, action, condition) {
  for (const start = Date.now(); !(await page.evaluate(condition)); await action()) {
    assert.ok(Date.now() - start < 60_000, `it never came to ${condition}`);
  }
}

/** Holds the keys that lead towards a point on the player's ship, for a moment. */
async function walkTowards(page, along) {
  const [x, y] = await page.evaluate((along) => {
    const { position, container } = arena.client.player;
    return [Math.cos, Math.sin].map((part, i) => container.position[i] + along * part(container.yaw) - position[i]);
  }, along);
  const key = Math.abs(x) > Math.abs(y) ? (x > 0 ? "d" : "a") : y > 0 ? "w" : "s";
  await page.keyboard.press(key, { delay: 100 });
}

test("two tabs play the arena", async (t) => {
  const server = spawn(build("./examples/arena"), ["-listen", "127.0.0.1:0", "-bots", "0"], { stdio: ["ignore", "pipe", "inherit"], timeout: 300_000 });
  const address = `${await once(server.stdout, "data")}`.match(/http\S+/)[0], browser = await launch(), faults = [];
  t.after(() => browser.close().finally(() => server.kill()));
  const open = async () => {
    const page = await browser.newPage({ viewport: { width: 700, height: 500 } });
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    await page.goto(address);
    await until(page, () => globalThis.arena?.client.player?.container);
    return page;
  };
  const gull = await open(), tern = await open();
  await gull.getByRole("cell", { name: "Tern" }).waitFor();

  await t.test("one takes the wheel, and the other sees the ship turn the other way", async () => {
    await repeat(gull, () => walkTowards(gull, -4.5), () => Math.hypot(arena.client.player.local.position[0] + 4.5, arena.client.player.local.position[1]) < 1);
    await gull.keyboard.press("e");
    await gull.getByText("E lets go").waitFor();
    const ship = await gull.evaluate(() => arena.client.player.container.id);
    await gull.keyboard.down("d");
    await until(tern, (id) => {
      const { yaw } = arena.client.entities.get(id), turned = Math.sin(yaw - globalThis.lastYaw);
      globalThis.lastYaw = yaw;
      return turned < -0.002;
    }, ship);
    await gull.keyboard.up("d");
    await gull.keyboard.press("e");
    await until(gull, () => arena.prediction.controlled.length === 1);
  });

  await t.test("a jump leaves the ship on both screens, and a grenade flies on both", async () => {
    const id = await gull.evaluate(() => arena.client.player.id);
    const airborne = [gull, tern].map((page) => until(page, (id) => arena.client.entities.get(id).position[2] > 0.2, id));
    await gull.keyboard.press("Space");
    await Promise.all(airborne);
    const seen = [gull, tern].map((page) => until(page, () => [...arena.client.entities.values()].some(({ kind }) => kind === "grenade")));
    await gull.mouse.move(5, 5);
    await gull.keyboard.press("q");
    await Promise.all(seen);
  });

  await t.test("shots aimed by the picture sink the other, and both scoreboards say so", async () => {
    await tern.mouse.down();
    await repeat(tern, async () => {
      const pixel = await tern.evaluate(async () => {
        await new Promise(requestAnimationFrame);
        return arena.scene.pixelOf([...arena.client.entities.values()].find((entity) => entity.kind === "sailor" && entity !== arena.client.player));
      });
      await tern.mouse.move(...pixel);
    }, () => document.querySelector("#scores .me").textContent === "Tern10");
    await tern.mouse.up();
    await until(gull, () => document.querySelector("#scores").textContent === "Tern10Gull01");
  });

  for (const page of [gull, tern]) assert.equal(await page.evaluate(() => arena.prediction.stats.unexplained), 0);
  assert.deepEqual(faults, []);
});
