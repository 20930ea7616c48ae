// Two clients of one relay, in Node. One walks, and the other waits to see it.

import { Client } from "driftless";
import { WebSocket } from "ws";

const url = process.argv[2] ?? "ws://127.0.0.1:7777/ws";
const walker = new Client(url, { WebSocket });
const watcher = new Client(url, { WebSocket, playback: { curve: "smooth", delay: "safe" } });

const frames = setInterval(() => {
  if (walker.player) walker.player.position[0] += 0.1;
  walker.update();
  watcher.update();

  const seen = watcher.entities.get(walker.id);
  if (seen?.state === "interpolated" && seen.position[0] > 3) {
    console.log(`the ${seen.kind} moves smoothly`);
    clearInterval(frames);
    walker.close();
    watcher.close();
  }
}, 1000 / 60);
