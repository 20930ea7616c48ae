// Node's module hooks for built.js.
//
// Whoever imports the client gets the build as it is. The scenarios also need its World and Item, so
// replay.js gets the same code with those exported, and is itself rewritten to use the short names.

import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";

import { transform } from "esbuild";

import { BUILT, SHORT_NAMES, SOURCE } from "../build/paths.js";

const built = pathToFileURL(BUILT).href, opened = `${built}?opened`, replay = new URL("replay.js", import.meta.url).href;

export function resolve(specifier, context, next) {
  if (specifier.endsWith("/client/driftless.js")) return next(built);
  if (context.parentURL === replay && /\/client\/(world|decoder)\.js$/.test(specifier)) return next(opened);
  return next(specifier);
}

export async function load(url, context, next) {
  const module = await next(url);
  if (url === opened) return { ...module, source: `${module.source}\nexport { Item, World };` };
  if (url !== replay) return module;
  // The compiler is slow to load, and most tests do without it.
  const { label, LABEL } = await import("../build/labels.js"), guest = fileURLToPath(replay);
  const mangleCache = JSON.parse(readFileSync(SHORT_NAMES, "utf8"));
  return { ...module, source: (await transform(label(SOURCE, { guest }).code.get(guest), { mangleProps: LABEL, mangleCache })).code };
}
