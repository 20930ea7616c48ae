import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** Starts the Chromium that CHROMIUM names, or else the one on the PATH. */
export function launch() {
  const candidates = process.env.PATH.split(delimiter).flatMap((directory) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("there is no Chromium on the PATH: install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
