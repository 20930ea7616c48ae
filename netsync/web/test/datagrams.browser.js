// Datagrams between real Chromium and the real server, through a relay on loopback that drops them.

/* global client, datagrams, heard, viewer */

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { after, before, test } from "node:test";

import { bundle } from "../build/bundle.js";
import { BUILT } from "../build/paths.js";
import { bareTab, launch } from "./chromium.js";
import { serve } from "./headless.js";
import { seeded } from "./random.js";
import { eventually, openSite, serverSeconds } from "./site.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

/** Passes packets between its last caller and a port, but for the share in `loss`. */
async function openRelay(t, port) {
  const near = createSocket("udp4"), far = createSocket("udp4"), random = seeded(1), relay = { loss: 0, passed: 0, dropped: 0 };
  let caller;
  const pass = (through, packet, to) => (random() < relay.loss ? relay.dropped++ : (relay.passed++, through.send(packet, to, "127.0.0.1")));
  near.on("message", (packet, from) => ((caller = from.port), pass(far, packet, +port)));
  far.on("message", (packet) => pass(near, packet, caller));
  await Promise.all([near, far].map((socket) => once(socket.bind(0, "127.0.0.1"), "listening")));
  t.after(() => [near, far].forEach((socket) => socket.close()));
  return Object.assign(relay, { port: near.address().port });
}

/** Runs in the page. Its player emits a count in every tenth frame. */
async function play() {
  const { Client, Datagrams } = await import(`${location.search.slice(1)}.js`);
  class Relayed extends WebTransport {
    constructor(url, options) {
      super(Object.assign(new URL(url), { port: location.hash.slice(1) }).href, options);
    }
  }
  const datagrams = new Datagrams({ WebTransport: Relayed });
  Object.assign(globalThis, { datagrams, client: new Client("/ws", { use: [datagrams] }), heard: [] });
  let frames = 0;
  setInterval(() => {
    heard.push(...client.update().flatMap(({ name }) => name ?? []));
    if (client.player && frames++ % 10 === 0) client.emit(`${(frames - 1) / 10}`, "", client.player);
  }, 16);
}

/** Returns a tab that plays, and a player in Node. Each emits counts to the other. */
async function start(t, { loss = 0, module = "/client/driftless" } = {}) {
  const site = await openSite(t, { flags: ["--webtransport", "--demo"], files: { "/built.js": BUILT } }), other = await site.join(), tab = await bareTab(browser);
  const relay = Object.assign(await openRelay(t, site.relay.port), { loss });
  t.after(tab.close);
  await tab.send("Page.navigate", { url: `${site.url}?${module}#${relay.port}` });
  await eventually(() => tab.run(() => document.title === "A game"));
  await tab.run(play);
  await eventually(() => tab.run(() => client.player?.id));
  let count = 0;
  const counting = setInterval(() => other.client.status === "connected" && other.client.emit(`${count++}`, "", other.client.player), 160);
  t.after(() => clearInterval(counting));

  /** Waits for three more counts each way, and checks all so far. */
  async function checkNothingLost() {
    const counts = async () => [await tab.run(() => heard), other.heard].map((names) => names.map(Number).filter(Number.isInteger));
    const before = await counts();
    await eventually(async () => (await counts()).every((list, n) => list.length >= before[n].length + 3));
    for (const list of await counts()) assert.deepEqual(list, list.map((_, n) => list[0] + n));
  }
  const uses = (wanted) => eventually(async () => (await tab.run(() => datagrams.active)) === wanted);
  return { site, tab, relay, other, uses, checkNothingLost };
}

test("a tab moves to datagrams, keeps them at 5% loss, and falls back when all are dropped", async (t) => {
  const { tab, relay, other, uses, checkNothingLost } = await start(t);
  await uses(true);
  relay.loss = 0.05;
  await eventually(() => relay.dropped >= 20);
  await checkNothingLost();
  await uses(true);

  relay.loss = 1;
  await uses(false);
  await serverSeconds(other.client, 1);
  await checkNothingLost();
  relay.loss = 0;
  await uses(true);
  await checkNothingLost();
  assert.equal(await tab.run(() => client.stats.reconnects), 0);
});

test("with UDP blocked a tab plays on its websocket", async (t) => {
  const { tab, relay, checkNothingLost } = await start(t, { loss: 1 });
  await checkNothingLost();
  assert.deepEqual([await tab.run(() => datagrams.active), relay.dropped > 0], [false, true]);
});

test("the package's build uses datagrams too", async (t) => {
  bundle();
  const { relay, uses, checkNothingLost } = await start(t, { loss: 0.05, module: "/built" });
  await uses(true);
  await checkNothingLost();
  relay.loss = 1;
  await uses(false);
  await checkNothingLost();
});

test("a tab on datagrams loses no event while it is frozen or its websocket breaks, and leaves when it is closed", async (t) => {
  const { site, tab, other, uses, checkNothingLost } = await start(t), id = await tab.run(() => client.id);
  await uses(true);
  await tab.send("Page.setWebLifecycleState", { state: "frozen" });
  await serverSeconds(other.client, 2);
  await tab.send("Page.setWebLifecycleState", { state: "active" });
  await checkNothingLost();
  site.cut();
  await eventually(() => tab.run(() => client.stats.reconnects));
  await uses(true);
  await checkNothingLost();
  await tab.close();
  await eventually(() => !other.client.entities.has(id));
});

for (const host of ["127.0.0.1", "localhost"]) {
  test(`the viewer at ${host} needs no set-up, and says what it uses`, async (t) => {
    const server = await serve(["--demo", "--webtransport"]), page = await browser.newPage(), faults = [];
    t.after(async () => (await page.close(), server.stop()));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    await page.goto(`http://${host}:${server.port}/`);
    await page.getByText(/^Live .* WebTransport$/).waitFor();
    await page.getByLabel("Lossy").check();
    const snapshots = await page.evaluate(() => viewer.client.stats.snapshots);
    await page.waitForFunction((least) => viewer.client.stats.snapshots > least && viewer.datagrams.active, snapshots + 12);
    await page.getByText(/^Live .* WebTransport$/).waitFor();
    await eventually(async () => /^driftless_datagram_clients 1$/m.test(await (await fetch(`${server.page}metrics`)).text()));
    assert.deepEqual(faults, []);
  });
}
