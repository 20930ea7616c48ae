// Plays the lines of a scenario or a recording, and prints frames as `headless replay` does.

import { readFileSync } from "node:fs";

import { Item } from "../client/decoder.js";
import { normalise } from "../client/pose.js";
import { settingsOf } from "../client/settings.js";
import { ANGULAR_VELOCITY, NO_POSE, REST, SCALE, TELEPORT, VELOCITY, WORLD_VELOCITY } from "../client/waypoint.js";
import { World } from "../client/world.js";

export const testdata = new URL("../../../testdata/", import.meta.url);

export const parseLines = (text) => text.split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
export const readLines = (path) => parseLines(readFileSync(new URL(path, testdata), "utf8"));

const payloadOf = ({ data, data_base64: base64 }) =>
  base64 ? Buffer.from(base64, "base64") : data === undefined ? null : Buffer.from(JSON.stringify(data));

/** Returns the keys that stand for a payload in a line. */
export function payloadKeys(bytes) {
  if (!bytes) return {};
  try {
    return { data: JSON.parse(Buffer.from(bytes).toString()) };
  } catch {
    return { data_base64: Buffer.from(bytes).toString("base64") };
  }
}

function itemOf(line, up) {
  const item = new Item(), { waypoint } = item, velocity = line.vel ?? line.world_vel;
  item.id = line.id;
  item.containerId = line.container ?? 0;
  item.kind = line.kind ?? "";
  item.data = payloadOf(line);
  waypoint.tick = line.tick;
  waypoint.marks = (line.pos ? 0 : NO_POSE) | (line.rest ? REST : 0) | (line.teleport ? TELEPORT : 0) | (line.scale ? SCALE : 0) |
    (velocity ? VELOCITY : 0) | (line.world_vel ? WORLD_VELOCITY : 0) | (line.ang_vel ? ANGULAR_VELOCITY : 0);
  const half = (line.yaw ?? 0) / 2, sin = Math.sin(half);
  Object.assign(waypoint.pose, [...(line.pos ?? [0, 0, 0]), ...(line.rot ?? [0, up === "y" ? sin : 0, up === "z" ? sin : 0, Math.cos(half)])]);
  normalise(waypoint.pose);
  Object.assign(waypoint.motion, [...(velocity ?? [0, 0, 0]), ...(line.ang_vel ?? [0, 0, 0])]);
  Object.assign(waypoint.scale, line.scale);
  item.names = Object.keys(line.vars ?? {});
  item.values = Object.values(line.vars ?? {});
  item.count = item.names.length;
  return item;
}

export class Replay {
  world = new World();

  /** Applies a line, and returns the printed frame if it asks for one. */
  play(line) {
    const { world } = this;
    switch (line.type) {
      case "reset":
        world.clock.reset();
        world.forget();
        return world.configure(settingsOf(line));
      case "config":
      case "settings":
        return world.configure(settingsOf(line, { vars: { ...world.scene.settings.vars, ...line.vars } }));
      case "waypoint":
        return world.waypoint(itemOf(line, world.scene.settings.up));
      case "despawn":
        return world.despawn(line.id, line.tick);
      case "event":
        return world.event(line.id ?? 0, line.tick, line.name, payloadOf(line));
      case "tick":
        return world.tick(line.tick, line.at * 1000);
      case "shift":
        return world.shift(line.delta);
      case "frame":
        return this.#frame(line.render_tick ?? world.clock.advance(line.at * 1000));
      default:
        throw new Error(`no line has the type ${line.type}`);
    }
  }

  #frame(tick) {
    const { world } = this;
    if (Number.isNaN(tick)) return { render_tick: null, events: this.#events(), entities: [] };
    world.applyShifts();
    world.step(tick);
    let buffered = 0;
    const entities = [];
    for (const track of world.lives.all) {
      for (let waypoint = track.head; waypoint; waypoint = waypoint.next) buffered++;
      const { entity } = track, hidden = entity.state === "hidden";
      if (world.entities.get(entity.id) === entity && track.start <= tick && tick < track.end && !(hidden && track.head)) entities.push(this.#print(entity));
    }
    return { render_tick: tick, buffered, events: this.#events(), entities: entities.sort((a, b) => a.id - b.id) };
  }

  #events() {
    return this.world.events.splice(0).filter(({ type }) => type === "event").map(({ id, name, data }) => ({ id, name, ...payloadKeys(data) }));
  }

  #print(entity) {
    const { id, kind, container, state, correcting } = entity, hidden = state === "hidden";
    const vars = Object.keys(this.world.scene.settings.vars)
      .map((name) => [name, structuredClone(entity.get(name))])
      .filter(([, value]) => value !== undefined);
    return {
      id, pos: hidden ? [0, 0, 0] : [...entity.position], rot: [...entity.rotation], scale: [...entity.scale], state: hidden ? "held" : state,
      ...(container && { container: container.id, local_pos: [...entity.local.position] }),
      ...(correcting && { correcting }),
      ...(hidden && { no_pose: true }),
      ...(kind && { kind }),
      ...(vars.length && { vars: Object.fromEntries(vars) }),
    };
  }
}
