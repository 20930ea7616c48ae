// A game's site on loopback: files, and a proxy to a relay whose links a test can break.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { extname } from "node:path";
import { setTimeout } from "node:timers/promises";

import { WebSocket } from "ws";

import { Client } from "../client/driftless.js";
import { serve } from "./headless.js";

const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };

/** Serves the client under /client/, some more files by their paths, and an empty page for any other path. */
export async function openSite(t, { flags = [], files = {} } = {}) {
  const relay = await serve(flags), links = new Set(), queries = [];
  const server = createServer(async ({ url }, response) => {
    const file = /^\/client\/[\w-]+\.js$/.test(url) ? new URL(`..${url}`, import.meta.url) : files[url];
    response.setHeader("Content-Type", TYPES[extname(url)] ?? "text/html");
    response.end(file ? await readFile(file) : "<!doctype html><title>A game</title>");
  });
  server.on("upgrade", ({ url, headers }, near) => {
    const far = connect(relay.port, "127.0.0.1");
    queries.push(new URLSearchParams(url.split("?")[1]));
    far.write([`GET ${url} HTTP/1.1`, ...Object.entries(headers).map((header) => header.join(": ")), "\r\n"].join("\r\n"));
    near.pipe(far).pipe(near);
    for (const end of [near, far]) links.add(end.on("error", () => [near, far].forEach((each) => each.destroy())));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => links.forEach((end) => end.destroy());
  t.after(() => {
    cut();
    server.close().closeAllConnections();
    return relay.stop();
  });

  /** Adds a player in Node, whose link is not the proxy's. `heard` has the names of its events. */
  async function join(options) {
    const client = new Client(relay.url, { WebSocket, ...options }), heard = [];
    const frames = setInterval(() => heard.push(...client.update().flatMap(({ name }) => name ?? [])), 16);
    t.after(() => (clearInterval(frames), client.close()));
    await eventually(() => client.player);
    return { client, heard };
  }
  return { url: `http://127.0.0.1:${server.address().port}/`, relay, queries, cut, join };
}

/** Returns what a condition does, once that is true. It gives up well before a player who is away would time out. */
export async function eventually(condition) {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; await setTimeout(20)) {
    const found = await condition();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${condition}`);
}

/** Waits until a player's relay has sent some seconds of snapshots. */
export function serverSeconds(client, seconds) {
  const end = client.stats.tick + seconds * client.settings.tickRate;
  return eventually(() => client.stats.tick >= end);
}
