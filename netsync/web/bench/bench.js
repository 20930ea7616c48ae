// Times the client beside @geckos.io/snapshot-interpolation, in one process.
// Every entity moves and turns, and 20 snapshots a second are drawn at 60 frames. The other library cannot play the game's mix.

import assert from "node:assert/strict";

import { arrivalOf, GAME_GREETING, gameOf } from "./game.js";
import { driftless, geckos } from "./players.js";
import { packer, worldOf } from "./stream.js";

const ROUNDS = 5;
const START = 1000;

/** Returns the median of the rounds' milliseconds per frame, after one round to warm up. */
function time(player, snapshots, truth, arrival = (tick) => tick) {
  const ticks = snapshots.length / (ROUNDS + 1), rounds = [];
  for (let tick = 0, taken = 0; tick < snapshots.length;) {
    const began = performance.now();
    for (const end = tick + ticks; tick < end; tick++) {
      while (taken <= tick && arrival(taken) <= tick) player.take(snapshots[taken++], START + tick * 50);
      for (let frame = 0; frame < 3; frame++) player.draw(START + tick * 50 + (frame + 0.5) * (50 / 3));
    }
    rounds.push((performance.now() - began) / ticks / 3);
  }
  const [{ x, y, z }] = truth(snapshots.length - 3 + 2.5 / 3), drawn = player.first();
  assert.ok(Math.hypot(drawn[0] - x, drawn[1] - y, drawn[2] - z) < 0.005, "it did not draw the true path");
  player.close();
  return rounds.slice(1).sort((a, b) => a - b)[ROUNDS >> 1];
}

const rows = [];
for (const count of [1000, 10_000]) {
  // The slower library gets fewer frames, so that the run is short.
  const world = worldOf(count), pack = packer(), ticksOf = (perRound) => Array.from({ length: perRound * (ROUNDS + 1) }, (_, tick) => tick);
  const bytes = ticksOf(200_000 / count).map((tick) => pack(world(tick)));
  const linear = time(driftless(), bytes, world), smooth = time(driftless({ curve: "smooth" }), bytes, world);
  const theirs = time(geckos(), ticksOf(30_000 / count).map(world), world);
  const { state, containerOf } = gameOf(count), packGame = packer(containerOf);
  const game = time(driftless({}, GAME_GREETING), ticksOf(200_000 / count).map((tick) => packGame(state(tick))), world, arrivalOf);
  const rounded = (value) => +value.toPrecision(3);
  rows.push({ entities: count, "geckos ms/frame": rounded(theirs), "driftless ms/frame": rounded(linear), "times as fast": rounded(theirs / linear), "smooth curve ms/frame": rounded(smooth), "game ms/frame": rounded(game) });
}
console.table(rows);
