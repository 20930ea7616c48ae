import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { internalNames } from "../build/names.js";
import { SOURCE } from "../build/paths.js";

const SAMPLE = `
  class Inner { hidden = 0; size = 0; spelt = 0; listed = 0; }
  class Reached { reached = 0; }
  class Sent { sent = { nested: 0 }; }
  class Computed { computed = 0; }
  class Looped { looped = 0; }
  /** @typedef {{parsed: number}} Parsed */
  export class Face {
    #inner = new Inner();
    /** @param {{option: number}} options @param {(value: {told: number}) => void} tell */
    method(options, tell) {
      const inner = this.#inner, message = new Sent(), computed = new Computed(), looped = new Looped(), local = { unshared: 0, fatal: true, untyped: 0 };
      /** @type {Parsed} */
      const parsed = JSON.parse(JSON.stringify(message));
      const reached = new Reached(), told = { told: 0 }, listed = { listed: 0 };
      for (const key in looped) tell(told);
      new TextDecoder("utf-8", { fatal: local.fatal });
      console.log(inner.hidden, local.unshared, inner.size, new Map().size, inner.spelt, "spelt", inner.listed, Object.keys(listed));
      console.log(options.option, told.told, reached.reached, message.sent.nested, parsed.parsed, looped.looped);
      console.log(computed.computed, computed[/** @type {keyof Computed} */ (location.hash)], local.untyped, JSON.parse("").untyped);
      return new Map([[1, [reached]]]);
    }
  }
  new Face().method;
`;

test("a name is shortened only if nothing outside can see it", (t) => {
  const directory = mkdtempSync(join(tmpdir(), "driftless-"));
  t.after(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, "sample.mjs"), SAMPLE);
  assert.deepEqual(internalNames(join(directory, "sample.mjs")), ["hidden", "unshared"]);
});

test("no key of the lines that the Go codec exchanges with this client is shortened", () => {
  const wire = new URL("../../../internal/wire/", import.meta.url);
  const code = ["json_config.go", "json_session.go"].map((name) => readFileSync(new URL(name, wire), "utf8")).join();
  const keys = new Set(Array.from(code.matchAll(/\("(\w+)"[,)]/g), ([, key]) => key));
  assert.ok(keys.has("send_rate"), "the keys were not found");
  assert.deepEqual(internalNames(SOURCE).filter((name) => keys.has(name)), []);
});
