import assert from "node:assert/strict";
import { test } from "node:test";
import { getHeapSpaceStatistics } from "node:v8";

import { driftless } from "../bench/players.js";
import { packer, worldOf } from "../bench/stream.js";

const COUNT = 1000;
const youngBytes = () => getHeapSpaceStatistics().find(({ space_name: name }) => name === "new_space").space_used_size;

/** Returns what a call allocates, beyond what looking costs. */
function allocated(call) {
  const [first, second] = [youngBytes(), youngBytes()];
  call();
  return youngBytes() - second - (second - first);
}

const cases = {
  "straight lines": {},
  "the smooth curve": { playback: { curve: "smooth" } },
  "extrapolation and correction": { playback: { curve: "smooth", interp: 0.02, interpRatio: 0 } },
  passengers: { containerOf: (id) => (id > 10 ? 1 + (id % 10) : 0) },
};

for (const [name, { playback, containerOf }] of Object.entries(cases)) {
  test(`a frame allocates nothing for an entity: ${name}`, (t) => {
    const world = worldOf(COUNT), pack = packer(containerOf), player = driftless(playback);
    t.after(player.close);
    // The engine boxes numbers until it has compiled the code, which it does in its own time.
    let worst = Infinity;
    for (let tick = 0; tick < 1500 && worst >= COUNT;) {
      const frames = [[], [], []];
      for (const end = tick + 15; tick < end; tick++) {
        player.take(pack(world(tick)), tick * 50);
        frames.forEach((bytes, frame) => bytes.push(allocated(() => player.draw(tick * 50 + frame * 16.7))));
      }
      // Medians, since a collection spoils a reading.
      worst = Math.max(...frames.map((bytes) => bytes.sort((a, b) => a - b)[7]));
    }
    assert.equal(player.client.entities.size, COUNT);
    assert.ok(worst < COUNT, `a frame of ${COUNT} entities allocates ${worst} bytes, and one boxed number is 16`);
    t.diagnostic(`${worst} bytes a frame`);
  });
}
