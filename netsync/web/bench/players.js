// The two libraries behind one face: take a snapshot, and draw a frame 100 ms behind, at a time in milliseconds.

import { SnapshotInterpolation } from "@geckos.io/snapshot-interpolation";

import { Client } from "../client/driftless.js";
import { GREETING } from "./stream.js";

/** It is given the bytes from the wire, so its time includes decoding them. */
export function driftless(playback = {}, greeting = GREETING) {
  let now = 0, deliver;
  const client = new Client("ws://127.0.0.1/", {
    now: () => now,
    playback: { delay: "fixed", interp: 0.1, ...playback },
    WebSocket: class {
      addEventListener = (type, listener) => type === "message" && (deliver = listener);
      send() {}
      close() {}
    },
  });
  deliver({ data: greeting });
  return {
    client,
    take: (data, at) => ((now = at), deliver({ data })),
    draw: (at) => client.update((now = at)),
    first: () => client.entities.get(1).position,
    close: () => client.close(),
  };
}

/** It is given objects that are already decoded. */
export function geckos() {
  const library = new SnapshotInterpolation(20);
  let now = 0, drawn;
  SnapshotInterpolation.Now = () => now;
  library.interpolationBuffer.set(100);
  return {
    take: (state, at) => library.snapshot.add({ id: `${at}`, time: (now = at), state }),
    draw: (at) => ((now = at), (drawn = library.calcInterpolation("x y z q(quat)"))),
    first: () => [drawn.state[0].x, drawn.state[0].y, drawn.state[0].z],
    close() {},
  };
}
