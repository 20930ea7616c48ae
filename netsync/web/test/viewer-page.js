// Opens the viewer for a test. A file that imports this has one Chromium and one `headless serve --demo` while it runs.

/* global viewer */

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { launch } from "./chromium.js";
import { serve } from "./headless.js";

// Servers outlast the pages, which would log errors as they reconnect.
const servers = [];
export const start = async (...args) => servers[servers.push(await serve(...args)) - 1];

let browser, server;
before(async () => ([browser, server] = await Promise.all([launch(), start(["--demo"])])));
after(() => Promise.all([browser?.close(), ...servers.map(({ stop }) => stop())]));

export const until = (page, condition, argument) => page.waitForFunction(condition, argument, { timeout: 30_000 });
export const live = (page) => until(page, () => globalThis.viewer?.client.player && viewer.client.settings.sendRate === 5);

/** Opens the viewer. The test fails if the page logs an error, or asks any other host for anything. */
export async function open(t, { from = server, query = "", expected = /^$/, ready = live, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 640 }, ...options }), page = await context.newPage(), faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && !expected.test(message.text()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => request.url().startsWith(from.page) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(from.page + query);
  await ready(page);
  return page;
}
