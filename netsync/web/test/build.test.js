import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { buildSync, transformSync } from "esbuild";

import { arrange, joinModules } from "../build/bundle.js";
import { label, LABEL } from "../build/labels.js";
import { chooseNames } from "../build/names.js";
import { BUILT, LAYOUT } from "../build/paths.js";

const SAMPLE = `
  class Inner { #secret = 1; hidden = 2; size = 3; reached = 4; get sum() { return this.#secret + this.hidden + this.size + this.reached; } }
  class Reached { reached = 5; }
  class Sent { sent = { nested: 6 }; }
  class Computed { computed = 7; }
  class Looped { looped = 8; }
  class Copied { #stays = 9; copied = this.#stays; }
  /** @typedef {{parsed: number}} Parsed */
  /** @param {{hidden: number, absent?: number}} like */
  const read = ({ hidden, absent = 10 }) => hidden + absent;
  export class Face {
    #inner = new Inner();
    /** @param {{option: number}} options @param {(value: {told: number}) => void} tell */
    method(options, tell) {
      const inner = this.#inner, computed = new Computed(), local = { unshared: 11, untyped: 12 }, listed = { listed: 13 }, keys = [];
      /** @type {Parsed} */
      const parsed = JSON.parse('{"parsed": 14}');
      /** @type {any} */
      const lost = { lost: 15 };
      const fatal = { fatal: true }, spelt = { spelt: 16 }, told = { told: 17 }, hidden = 18, asked = { asked: 19 };
      for (const key in new Looped()) keys.push(key);
      tell(told);
      return {
        map: new Map([[1, [new Reached()]]]),
        text: [
          inner.sum, new Set([1]).size, read(inner), read({ hidden }), local.unshared, local.untyped, JSON.parse("{}").untyped, lost.lost,
          options.option, parsed.parsed, JSON.stringify(new Sent()), Object.keys(listed), keys, new TextDecoder("utf-8", fatal).fatal,
          computed[/** @type {keyof Computed} */ ("computed".trim())], spelt["spelt"], "asked" in asked, { ...new Copied() }.copied,
          Object.assign(new Inner(), { size: 20 }).sum,
        ].join(),
      };
    }
  }
`;

test("a property is shortened only if nothing outside can see it", async (t) => {
  const directory = mkdtempSync(join(tmpdir(), "driftless-")), path = join(directory, "sample.mjs");
  t.after(() => rmSync(directory, { recursive: true }));
  writeFileSync(path, SAMPLE);
  const { code, rivals } = label(path), names = chooseNames(rivals, {});
  const shortened = [...rivals.keys()].map((name) => name.replace("$sample", ""));
  assert.deepEqual(shortened.sort(), ["_secret", "absent", "copied", "hidden", "reached", "size", "sum", "unshared"]);
  assert.equal(names.unshared$sample, names.copied$sample, "properties that never meet share a name");

  const run = async (source) => {
    const { Face } = await import(`data:text/javascript,${encodeURIComponent(source)}`), told = [];
    return JSON.stringify([new Face().method({ option: 21 }, (value) => told.push(value)), told], (_, value) => (value instanceof Map ? [...value] : value));
  };
  assert.equal(await run(transformSync([...code.values()][0], { mangleProps: LABEL, mangleCache: names }).code), await run(SAMPLE));
});

test("a preferred name is refused if a rival has it", () => {
  const rivals = new Map([["a$m", new Set(["b$m"])], ["b$m", new Set(["a$m", "t"])], ["c$m", new Set()]]);
  assert.deepEqual(chooseNames(rivals, { a$m: "x", b$m: "x", c$m: "x", gone$m: "y" }), { a$m: "x", b$m: "i", c$m: "x" });
});

test("the client's build", async (t) => {
  const joined = joinModules(), { order, names } = JSON.parse(readFileSync(LAYOUT, "utf8"));
  const options = arrange(joined, { order, names: chooseNames(joined.rivals, names) });
  const [map, { text }] = buildSync({ ...options, sourcemap: true, write: false }).outputFiles;

  await t.test("shortens the tracks' properties", () => {
    assert.ok(joined.rivals.has("stale$track"), "a track, or something that leads to one, is passed as any, unknown or object");
  });

  await t.test("shortens no key of the lines that the Go codec exchanges with it", () => {
    const wire = new URL("../../../internal/wire/", import.meta.url);
    const go = ["json_config.go", "json_session.go"].map((name) => readFileSync(new URL(name, wire), "utf8")).join();
    const keys = new Set(Array.from(go.matchAll(/\("(\w+)"[,)]/g), ([, key]) => key));
    assert.ok(keys.has("send_rate"), "the keys were not found");
    // Internal objects have these too, so only the tests that play the built client can tell.
    const shared = ["id", "tick", "seq", "epoch", "container", "scale", "delay", "correction", "name", "data", "kind"];
    assert.deepEqual([...joined.rivals.keys()].map((name) => name.split("$")[0]).filter((name) => keys.has(name) && !shared.includes(name)), []);
  });

  await t.test("maps each call of a check to its line in the sources", () => {
    const sourceMap = new SourceMap(JSON.parse(map.text));
    let count = 0;
    text.split("\n").forEach((line, number) => {
      const call = /\b(check|wellFormed|forgetShown)\(/.exec(line);
      if (!call) return;
      const { originalSource, originalLine, originalColumn } = sourceMap.findEntry(number, call.index);
      assert.ok(readFileSync(join(BUILT, "..", originalSource), "utf8").split("\n")[originalLine].startsWith(call[0], originalColumn), line);
      count++;
    });
    assert.ok(count > 30);
  });
});
