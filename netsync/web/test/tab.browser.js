// What becomes of a player whose tab is reloaded, closed, frozen, or left and restored, in real Chromium.

/* global client, heard, lifecycle */

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { bareTab, launch } from "./chromium.js";
import { eventually, openSite, serverSeconds } from "./site.js";

let browser;
before(async () => (browser = await launch({ ignoreDefaultArgs: ["--disable-back-forward-cache"] })));
after(() => browser?.close());

/** Runs in the page. */
async function play() {
  const { Client } = await import("/client/driftless.js");
  Object.assign(globalThis, { client: new Client("/ws"), heard: [], lifecycle: [] });
  document.addEventListener("freeze", () => lifecycle.push("frozen"));
  addEventListener("pageshow", ({ persisted }) => persisted && lifecycle.push("restored"));
  setInterval(() => heard.push(...client.update().flatMap(({ name }) => name ?? [])), 16);
}

/** Returns a tab that plays, and a player in Node that sees it. */
async function start(t) {
  const site = await openSite(t), watcher = (await site.join()).client, tab = await bareTab(browser);
  t.after(tab.close);
  await tab.send("Page.navigate", { url: site.url });
  await eventually(() => tab.run(() => document.title === "A game"));
  await tab.run(play);
  const id = await eventually(() => tab.run(() => client.player.id));
  await eventually(() => watcher.entities.has(id));
  return { site, watcher, tab, id };
}

for (const [name, depart] of Object.entries({ reloaded: (tab) => tab.send("Page.reload"), closed: (tab) => tab.close() })) {
  test(`a page that is ${name} leaves no twin`, async (t) => {
    const { watcher, tab, id } = await start(t);
    await depart(tab);
    await eventually(() => !watcher.entities.has(id));
  });
}

const freeze = (tab) => tab.send("Page.setWebLifecycleState", { state: "frozen" });
const wake = (tab) => tab.send("Page.setWebLifecycleState", { state: "active" });
const absences = {
  "frozen": { go: freeze, comeBack: wake, shows: "frozen" },
  "frozen while its link breaks": { go: freeze, comeBack: (tab, site) => (site.cut(), wake(tab)), shows: "frozen" },
  "restored by the Back button": {
    go: (tab, site) => tab.send("Page.navigate", { url: `${site.url}elsewhere` }),
    comeBack: (tab) => tab.run(() => history.back()),
    shows: "restored",
  },
};

for (const [name, { go, comeBack, shows }] of Object.entries(absences)) {
  test(`a tab that is ${name} loses no event, and draws no player who left`, async (t) => {
    const { site, watcher, tab, id } = await start(t), leaver = (await site.join()).client;
    await eventually(() => tab.run(() => client.entities.size === 3));
    await go(tab, site);
    const said = ["one", "two", "three", "four"];
    for (const word of said) {
      watcher.emit(word);
      await serverSeconds(watcher, 0.75);
      leaver.close();
    }
    await comeBack(tab, site);
    watcher.emit("last");
    await eventually(() => tab.run(() => heard.includes("last")));
    const seen = await tab.run(() => ({ id: client.id, heard, drawn: [...client.entities.keys()].sort(), lifecycle }));
    assert.ok(seen.lifecycle.includes(shows), `the page was never ${shows}`);
    assert.deepEqual([seen.id, seen.heard, seen.drawn], [id, [...said, "last"], [watcher.id, id]]);
  });
}
