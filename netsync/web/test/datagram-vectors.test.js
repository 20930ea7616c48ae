import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { crc32 } from "node:zlib";

import { Endpoint } from "../client/datagram-endpoint.js";
import { PROBE, writeDatagram } from "../client/datagram-format.js";
import { BINARY, Inbox } from "../client/datagram-inbox.js";
import { Outbox } from "../client/datagram-outbox.js";
import { seeded } from "./random.js";

const pattern = (number, size) => Uint8Array.from({ length: size }, (_, at) => (number + (at & ~1)) >> (at & 1 ? 0 : 8));

test("an endpoint sends and reads what the Go one does", () => {
  const steps = readFileSync(new URL("../../../testdata/wire/datagrams.jsonl", import.meta.url), "utf8").trim().split("\n").map(JSON.parse);
  const sent = [], endpoint = new Endpoint(2 ** 20, (data, streamed) => sent.push([data.length, crc32(data), streamed]));
  steps.forEach(({ write, read, receive, at, streamed = false, flush, stopped, finish, sent: wanted, state }, line) => {
    const where = `line ${line + 1}`;
    if (write) endpoint.write(write[0], pattern(write[1], write[2]));
    if (read) assert.deepEqual(endpoint.take(), { type: read[0], payload: pattern(read[1], read[2]) }, where);
    if (receive !== undefined) endpoint.receive(at, new Uint8Array(Buffer.from(receive, "base64")), streamed);
    if (flush && !stopped) assert.equal(endpoint.take(), undefined, where);
    if (flush) endpoint.flush(flush[0], { window: flush[1], rate: flush[2] });
    if (finish) endpoint.finish(at);
    if (wanted) assert.deepEqual(sent.shift(), [...wanted, streamed], where);
    if (state) assert.deepEqual([endpoint.due === Infinity ? -1 : endpoint.due, +endpoint.trusted, endpoint.dropped, sent], [...state, []], where);
  });
  assert.ok(steps.length > 1000 && !sent.length);
});

test("no bytes make an endpoint fail, but for a malformed record", () => {
  const random = seeded(1), below = (limit) => Math.floor(random() * limit);
  let read = 0;
  for (let life = 0; life < 300; life++) {
    const endpoint = new Endpoint(2000, (data) => assert.ok(data.length <= 1150));
    endpoint.receive(0, new Uint8Array(0), true);
    for (let now = 0; now < 2000; now += below(40)) {
      const data = Uint8Array.from({ length: below(14) }, (_, at) => (at === 2 || at === 5 ? 0 : below(2) ? below(4) : below(256)));
      endpoint.receive(now, data, !below(3));
      try {
        while (endpoint.take()) read++;
      } catch (error) {
        assert.match(error.message, /malformed/);
        break;
      }
      endpoint.write(0, data);
      endpoint.flush(now, { window: 4000 });
      assert.ok(endpoint.due > now);
    }
  }
  assert.ok(read > 100);
});

test("a datagram whose counter is far ahead of the others is dropped", () => {
  const droppedAt = (counter) => {
    const endpoint = new Endpoint(2000, () => {});
    endpoint.receive(0, writeDatagram({ kind: PROBE, number: 0, counter, ack: 0, hold: 0, repeats: 0, brief: false }, []), false);
    return endpoint.dropped;
  };
  assert.deepEqual([2047, 2048].map(droppedAt), [0, 1]);
});

test("a record that is over the limit is refused by its prefix, before the rest has come", () => {
  const takeStartOf = (size) => {
    const outbox = new Outbox(), inbox = new Inbox();
    outbox.write(BINARY, new Uint8Array(size));
    inbox.hold(0, outbox.cut(0, 1)[0].bytes);
    return inbox.take(2000);
  };
  assert.equal(takeStartOf(2000), undefined);
  assert.throws(() => takeStartOf(2001), /malformed/);
});
