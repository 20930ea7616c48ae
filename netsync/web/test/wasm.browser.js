// The Go client, compiled to WebAssembly, in real Chromium. The game is wasm/main.go.

/* global Go, game */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { launch } from "./chromium.js";
import { eventually, openSite } from "./site.js";

const go = (args, env) => execFileSync("go", args, { cwd: new URL("wasm", import.meta.url), env: { ...process.env, ...env }, encoding: "utf8" }).trim();
const directory = mkdtempSync(join(tmpdir(), "driftless-"));
const files = { "/game.wasm": join(directory, "game.wasm"), "/wasm_exec.js": join(go(["env", "GOROOT"]), "lib/wasm/wasm_exec.js") };

let browser;
before(async () => {
  go(["build", "-o", files["/game.wasm"], "."], { GOOS: "js", GOARCH: "wasm" });
  browser = await launch();
});
after(() => (rmSync(directory, { recursive: true }), browser?.close()));

/** Runs in the page. */
async function run({ address, protocol, token }) {
  await import("/wasm_exec.js");
  const runtime = Object.assign(new Go(), { argv: ["game", address, protocol] });
  globalThis.token = token;
  runtime.run((await WebAssembly.instantiateStreaming(fetch("/game.wasm"), runtime.importObject)).instance);
}

/** Starts the game, on a relay with a token. The test fails if the page throws. */
async function start(t, { path = "ws", ...options } = {}) {
  const site = await openSite(t, { flags: ["--token", "sesame"], files }), page = await browser.newPage(), faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(site.url);
  await page.evaluate(run, { address: site.url.replace("http", "ws") + path, protocol: "binary", token: "sesame", ...options });
  const global = (name) => eventually(() => page.evaluate((name) => globalThis[name], name));
  return { site, page, global, ...(await site.join({ token: "sesame" })) };
}

for (const protocol of ["binary", "json"]) {
  test(`a Go game plays, resumes with a new token and leaves, in ${protocol}`, async (t) => {
    const { site, page, global, client, heard } = await start(t, { protocol }), { id } = await global("game");
    await eventually(() => client.entities.get(id)?.position[0] > 1);
    client.emit("before", new Uint8Array(5000).fill(200));
    await eventually(() => heard.length);

    await page.evaluate(() => (globalThis.token = "expired"));
    site.cut();
    client.emit("during");
    await eventually(() => site.queries.at(-1).get("token") === "expired");
    await page.evaluate(() => (globalThis.token = "sesame"));
    client.emit("after");
    await eventually(() => heard.includes("heard after"));
    assert.deepEqual(heard, ["heard before", "heard during", "heard after"]);
    assert.deepEqual(await page.evaluate(() => game), { id, reconnects: 1 });

    client.emit("quit");
    assert.equal(await global("ended"), "context canceled");
    await eventually(() => !client.entities.has(id));
  });
}

test("a Go game's page that is reloaded leaves no twin", async (t) => {
  const { page, global, client } = await start(t), { id } = await global("game");
  await eventually(() => client.entities.has(id));
  await page.reload();
  await eventually(() => !client.entities.has(id));
});

test("Dial says why it has failed, and keeps the token to itself", async (t) => {
  for (const [options, words] of [[{ token: "hush" }, /down or has refused/], [{ token: "hush", path: "ws#part" }, /fragment/]]) {
    const error = await (await start(t, options)).global("ended");
    assert.match(error, words);
    assert.doesNotMatch(error, /hush/);
  }
});
