import { fileURLToPath } from "node:url";

const pathOf = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const SOURCE = pathOf("client/driftless.js");
export const BUILT = pathOf("dist/driftless.js");
export const MATH = pathOf("build/math.js");
export const LAYOUT = pathOf("build/layout.json");
export const SHORT_NAMES = pathOf("dist/names.json");

/** The exports that every game ships. A bundler leaves the others out unless they are imported. */
export const CORE = ["Client", "ConnectionError"];
