import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** Starts the Chromium that CHROMIUM names, or else the one on the PATH. */
export function launch(options) {
  const candidates = process.env.PATH.split(delimiter).flatMap((directory) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("there is no Chromium on the PATH: install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], ...options });
}

/**
 * Opens a tab that only the DevTools protocol drives. Playwright keeps its own pages
 * in focus, so they never freeze, and loses track of one that the Back button restores.
 */
export async function bareTab(browser) {
  const session = await browser.newBrowserCDPSession(), waiting = new Map();
  const { targetId } = await session.send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await session.send("Target.attachToTarget", { targetId });
  let lastId = 0;
  session.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message);
    waiting.get(id)?.(result);
  });
  const send = (method, params) => new Promise((resolve, reject) => {
    waiting.set(++lastId, resolve);
    session.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify({ id: lastId, method, params }) }).catch(reject);
  });
  return {
    send,
    /** Calls a function in the page. The result is undefined if it throws, or the page goes. */
    run: async (code) => (await send("Runtime.evaluate", { expression: `(${code})()`, returnByValue: true, awaitPromise: true }))?.result.value,
    close: () => session.send("Target.closeTarget", { targetId }).catch(() => {}), // it may have been closed
  };
}
