// Turns binary messages back into the JSON lines that they stand for.

import { MAX_DATA } from "../client/bits.js";
import { Decoder } from "../client/decoder.js";
import { INPUT } from "../client/format.js";
import { ANGULAR_VELOCITY, NO_POSE, REST, SCALE, TELEPORT, VELOCITY, WORLD_VELOCITY } from "../client/waypoint.js";
import { payloadKeys } from "./replay.js";

function lineOf({ id, containerId, kind, data, count, names, values, waypoint: { tick, marks, pose, scale, motion } }) {
  const line = { type: "waypoint", id, tick, ...(kind && { kind }), ...payloadKeys(data) };
  if (count) line.vars = Object.fromEntries(names.slice(0, count).map((name, i) => [name, values[i]]));
  if (marks & NO_POSE) return line;
  line.pos = pose.slice(0, 3);
  if (pose[6] !== 1 || pose.slice(3, 6).some(Boolean)) line.rot = pose.slice(3);
  if (containerId) line.container = containerId;
  if (marks & REST) line.rest = true;
  if (marks & TELEPORT) line.teleport = true;
  if (marks & SCALE) line.scale = [...scale];
  if (marks & VELOCITY) line[marks & WORLD_VELOCITY ? "world_vel" : "vel"] = motion.slice(0, 3);
  if (marks & ANGULAR_VELOCITY) line.ang_vel = motion.slice(3, 6);
  return line;
}

/** Returns a function from each message of a connection to its lines. */
export function transcriber(greeting) {
  let lines = [];
  const decoder = new Decoder({
    tick: (tick, ack) => lines.push({ type: "tick", tick, at: 0, ...(ack && { ack }) }),
    waypoint: (item) => lines.push(lineOf(item)),
    despawn: (id, tick) => lines.push({ type: "despawn", id, tick }),
    event: (id, tick, name, data, seq) => lines.push({ type: "event", tick, name, ...(id ? { id } : { world: true }), ...(seq && { seq }), ...payloadKeys(data) }),
    other: (code, bits) => {
      if (code !== INPUT) return false;
      const seq = bits.uint(), tick = bits.float(8);
      lines.push({ type: "input", render_tick: tick, ...(seq && { seq }), ...payloadKeys(bits.bytes(MAX_DATA)) });
      return true;
    },
    line: (line) => lines.push(line),
  });
  decoder.text(greeting);
  return (message) => {
    lines = [];
    if (typeof message === "string") decoder.text(message);
    else decoder.binary(message);
    return lines;
  };
}
