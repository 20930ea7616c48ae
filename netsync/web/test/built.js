// With `node --import ./test/built.js`, tests get the package's build in place of the sources.

import { register } from "node:module";

register("./built-hooks.js", import.meta.url);
