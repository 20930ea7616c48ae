// Chromium plays each step of the tutorial that has a page.

/* global client, prediction */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before, test } from "node:test";

import { launch } from "./chromium.js";
import { build } from "./headless.js";
import { eventually } from "./site.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

const until = (page, condition, argument) => page.waitForFunction(condition, argument, { timeout: 30_000 });

/** Runs a step, and returns a function that opens its page. The test fails if a page logs an error. */
async function run(t, step) {
  const program = build(`./examples/tutorial/${step}`), spare = createServer().listen(0, "127.0.0.1"), faults = [];
  await once(spare, "listening");
  const address = `127.0.0.1:${spare.address().port}`;
  await once(spare.close(), "close");
  const server = spawn(program, ["-listen", address], { stdio: "ignore", timeout: 300_000 }), context = await browser.newContext();
  t.after(async () => {
    await context.close();
    server.kill();
    assert.deepEqual(faults, []);
  });
  await eventually(() => fetch(`http://${address}/`).catch(() => false));
  return async () => {
    const page = await context.newPage();
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    await page.goto(`http://${address}/`);
    await until(page, () => globalThis.client?.entities.size);
    return page;
  };
}

/** Has one page walk to the right, until another sees that. */
async function walk(open) {
  const watcher = await open(), walker = await open();
  await until(walker, () => client.player);
  await walker.keyboard.down("ArrowRight");
  await until(watcher, (id) => client.entities.get(id)?.position[0] > 2, await walker.evaluate(() => client.player.id));
  await walker.keyboard.up("ArrowRight");
  return { walker, watcher };
}

test("step 2 draws a ship where it sails", async (t) => {
  const page = await (await run(t, "2-browser"))();
  await until(page, () => {
    const [x, y] = client.entities.get(1).position, pen = document.querySelector("canvas").getContext("2d");
    return x > 1 && `${pen.getImageData(300 + 20 * x, 300 - 20 * y, 1, 1).data}` === "205,133,63,255";
  });
});

test("step 3 has players that others see, and that leave", async (t) => {
  const { walker, watcher } = await walk(await run(t, "3-player"));
  await walker.close({ runBeforeUnload: true });
  await until(watcher, () => client.entities.size === 2);
});

test("step 4 predicts what the server does", async (t) => {
  const { walker, watcher } = await walk(await run(t, "4-predict"));
  assert.deepEqual(await walker.evaluate(() => [prediction.state(client.player).Walked > 2, prediction.stats.unexplained]), [true, 0]);
  const { id, tick } = await walker.evaluate(() => ((client.player.position[1] = 10), { id: client.player.id, tick: client.stats.tick }));
  await until(watcher, (then) => client.renderTick > then + 10, tick);
  assert.equal(await watcher.evaluate((cheat) => client.entities.get(cheat).position[1], id), 0);
  await walker.close({ runBeforeUnload: true });
  await until(watcher, () => client.entities.size === 2);
});

test("step 5 boards the ship and leaves it, as the server does", async (t) => {
  const page = await (await run(t, "5-ship"))();
  await until(page, () => client.player);
  // It steers itself with the page's own keys, since the ship does not wait for the test.
  await page.evaluate(() => {
    const press = (key, down) => dispatchEvent(new KeyboardEvent(down ? "keydown" : "keyup", { key }));
    globalThis.steering = setInterval(() => {
      const { position, container } = client.player, [x, y] = [0, 1].map((i) => (container ? 0 : client.entities.get(1).position[i] - position[i]));
      for (const [key, towards] of Object.entries({ ArrowRight: x, ArrowLeft: -x, ArrowUp: y, ArrowDown: -y })) press(key, towards > 0.5);
    }, 30);
  });
  await until(page, () => client.player.container);
  const from = await page.evaluate(() => [...client.player.position]);
  await until(page, ([x, y]) => client.player.container && Math.hypot(client.player.position[0] - x, client.player.position[1] - y) > 4, from);
  await page.evaluate(() => clearInterval(globalThis.steering));
  await page.keyboard.down("ArrowUp");
  await until(page, () => !client.player.container);
  const commands = await page.evaluate(() => prediction.stats.commands);
  await until(page, (before) => prediction.stats.commands > before + 30, commands);
  assert.equal(await page.evaluate(() => prediction.stats.unexplained), 0);
});
