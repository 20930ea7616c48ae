// Installs the packed package in an empty project, and uses it as a game would:
// from TypeScript, in Node, and in a page. It needs the npm registry.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { launch } from "./chromium.js";
import { serve } from "./headless.js";

const source = fileURLToPath(new URL("..", import.meta.url)), project = mkdtempSync(join(tmpdir(), "driftless-"));
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", timeout: 90_000 });
after(() => rmSync(project, { recursive: true }));

const [{ filename, files }] = JSON.parse(run(source, "npm", "pack", "--json", "--silent", "--pack-destination", project));
const versionOf = (name) => `${name}@${JSON.parse(readFileSync(join(source, "node_modules", name, "package.json"))).version}`;
writeFileSync(join(project, "package.json"), '{"type":"module"}');
run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${filename}`, ...["ws", "@types/ws", "@types/node"].map(versionOf));
for (const name of ["node.js", "page.js"]) copyFileSync(join(source, "example", name), join(project, name));

test("it holds the build, its sources, its declarations and its licence, and no more", () => {
  const others = files.map(({ path }) => path).filter((path) => !/^(client|dist|types)\//.test(path));
  assert.deepEqual(others.sort(), ["LICENSE", "README.md", "package.json"]);
});

test("a stack trace leads through the source map to the sources", () => {
  const script = 'import { Client } from "driftless"; try { new Client("ws://127.0.0.1", { typo: 1 }) } catch (error) { console.log(error.stack) }';
  const stack = run(project, process.execPath, "--enable-source-maps", "--input-type=module", "--eval", script);
  const [, path, line] = stack.match(/\((\S+client\.js):(\d+)/);
  assert.match(readFileSync(path, "utf8").split("\n")[line - 1], /is no option/);
});

test("TypeScript accepts the examples, and refuses a mistake", () => {
  writeFileSync(join(project, "game.ts"), `
    import { Client, ConnectionError, type Entity, type FrameEvent } from "driftless";
    const client = new Client("/ws", { WebSocket });
    const events: readonly FrameEvent[] = client.update();
    const player: Entity | undefined = client.player;
    const x: number | undefined = player?.position[0];
    const error: ConnectionError | null = client.error;
    // @ts-expect-error
    client.setPlayback({ curve: "wavy" });
  `);
  const flags = "--noEmit --strict --allowJs --checkJs --target es2022 --module nodenext".split(" ");
  run(project, process.execPath, join(source, "node_modules/typescript/bin/tsc"), ...flags, "game.ts", "node.js", "page.js");
});

test("the example for Node runs against a real server", async (t) => {
  const server = await serve();
  t.after(() => server.stop());
  assert.equal(run(project, process.execPath, "node.js", server.url), "the player moves smoothly\n");
});

test("the example for a page runs, bundled and minified, against a real server", async (t) => {
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(html));
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${site.address().port}`, [server, browser] = await Promise.all([serve(["--origin", origin]), launch()]);
  t.after(() => Promise.all([browser.close(), server.stop(), site.close()]));
  const bundle = run(project, join(source, "node_modules/.bin/esbuild"), "page.js", "--bundle", "--minify", "--format=esm");
  const html = `<canvas></canvas><script type="module">${bundle.replace('"/ws"', `"${server.url}"`)}</script>`;
  const [mover, watcher] = [await browser.newPage(), await browser.newPage()];
  await Promise.all([mover.waitForEvent("console"), mover.goto(origin), watcher.goto(origin)]);
  const seen = watcher.waitForFunction('document.querySelector("canvas").getContext("2d").getImageData(200, 100, 1, 1).data[3] > 0');
  let waiting = true;
  seen.finally(() => (waiting = false)).catch(() => {});
  // The player may not be the page's own yet when the pointer first moves.
  for (let i = 0; waiting; i++) await mover.mouse.move(208 + (i % 2), 108);
  await seen;
});
