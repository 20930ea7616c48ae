// The benchmark's input: entities that all move and turn, as a server would send them.

import { BitWriter } from "../client/bits.js";
import { END, HAS_CONTAINER, HAS_FORM, KEYFRAME, stepsOf, UPDATE } from "../client/format.js";
import { seeded } from "../test/random.js";

export const GREETING = '{"type":"config","tick_rate":20,"extrapolate":"estimated"}\n{"type":"welcome","id":1}\n';

/** Returns the pose of each entity at a tick. Each goes round a circle of its own, and turns by 0 to 10° a tick. */
export function worldOf(count) {
  const random = seeded(count);
  const bodies = Array.from({ length: count }, () => {
    const axis = [random() - 0.5, random() - 0.5, random() - 0.5], length = Math.hypot(...axis);
    return { x: 1000 * random(), y: 1000 * random(), phase: 6 * random(), turn: (random() * Math.PI) / 18, axis: axis.map((part) => part / length) };
  });
  return (tick) => bodies.map(({ x, y, phase, turn, axis }, i) => {
    const half = (phase + turn * tick) / 2, sin = Math.sin(half), lap = phase + tick / 30;
    return { id: i + 1, x: x + 8 * Math.cos(lap), y: y + 8 * Math.sin(lap), z: Math.sin(lap), q: { x: axis[0] * sin, y: axis[1] * sin, z: axis[2] * sin, w: Math.cos(half) } };
  });
}

/**
 * Returns a function that packs each next state into a binary snapshot, as docs/protocol.md describes.
 * @param containerOf gives an entity's container by its id
 */
export function packer(containerOf = () => 0) {
  const [perUnit, perTurn] = stepsOf({}), tracks = [];
  return (state) => {
    const bits = new BitWriter().int(256).uint(0);
    state.forEach(({ id, x, y, z, q }, slot) => {
      const rotation = [q.x, q.y, q.z, q.w], sizes = rotation.map(Math.abs), form = sizes.indexOf(Math.max(...sizes));
      const smallest = rotation.filter((_, i) => i !== form).map((part) => part * perTurn * Math.sign(rotation[form]));
      const parts = [x * perUnit, y * perUnit, z * perUnit, ...smallest].map(Math.round), last = tracks[slot];
      const carried = !last ? 0 : last.form === form ? 6 : 3, track = { form, parts, slopes: [], orders: [] };
      if (!last) bits.uint(KEYFRAME).uint(slot).uint(id).uint(0).uint(0).uint(HAS_FORM | HAS_CONTAINER).put(form, 3).uint(containerOf(id));
      else if (carried === 3) bits.uint(UPDATE).uint(HAS_FORM).put(form, 3);
      else bits.uint(UPDATE).uint(0);
      parts.forEach((part, i) => {
        const slope = part - (last?.parts[i] ?? 0), miss = slope - (i < carried ? last.slopes[i] : 0), order = i < carried ? last.orders[i] : 0;
        const code = miss < 0 ? -2 * miss - 1 : 2 * miss, value = code + 2 ** order;
        bits.put(value, 2 * (32 - Math.clz32(value)) - 1 - order);
        track.slopes[i] = i < carried ? slope : 0;
        track.orders[i] = i < carried ? Math.min(16, 32 - Math.clz32(code >> 1)) : 0;
      });
      tracks[slot] = track;
    });
    return bits.uint(END).finish().buffer;
  };
}
