import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { BitReader, BitWriter } from "../client/bits.js";
import { assertMatches } from "./compare.js";
import { testdata } from "./replay.js";
import { transcriber } from "./transcript.js";

const connections = JSON.parse(readFileSync(new URL("wire/vectors.json", testdata), "utf8"));

for (const { name, greeting, messages } of connections) {
  test(`wire vectors: ${name}`, () => {
    const transcribe = transcriber(greeting);
    messages.forEach(({ hex, lines, refused }, i) => {
      const read = () => transcribe(Buffer.from(hex, "hex"));
      if (refused) return assert.throws(read);
      const actual = read();
      assertMatches(actual, lines, 0, `message ${i}`);
      assertMatches(lines, actual, 0, `the vector's message ${i}`);
    });
  });
}

test("numbers of every size survive the bits", () => {
  const numbers = Array.from({ length: 53 }, (_, bits) => [2 ** bits - 1, 2 ** bits, 2 ** bits + 1]).flat().concat(2 ** 53 - 1);
  const writer = new BitWriter(), reader = new BitReader();
  for (const number of numbers) writer.uint(number).int(-Math.floor(number / 4) - 1);
  reader.load(writer.finish());
  for (const number of numbers) assert.deepEqual([reader.uint(), reader.int()], [number, -Math.floor(number / 4) - 1]);
  assert.ok(reader.done);
});

test("variables keep the server's order, even with names that look like numbers", () => {
  const greeting = '{"type":"config","vars":{"a \\"b\\"":"number","7":"number"}}\n{"type":"welcome","id":1}';
  const message = new BitWriter().int(0).uint(0).uint(3).uint(0).uint(1).uint(0).uint(0).uint(129).uint(0).put(3, 3).int(5).put(0, 1).uint(1);
  assert.deepEqual(transcriber(greeting)(message.finish())[1].vars, { 'a "b"': 5 });
});
