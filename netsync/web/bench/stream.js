// The benchmark's input: entities that all move and turn, as a server would send them.

import { BitWriter } from "../client/bits.js";
import { DESPAWN, END, HAS_CONTAINER, HAS_FORM, HAS_VARIABLES, KEYFRAME, SKIP, stepsOf, UPDATE } from "../client/format.js";
import { seeded } from "../test/random.js";

export const GREETING = '{"type":"config","tick_rate":20,"extrapolate":"estimated"}\n{"type":"welcome","id":1}\n';

const RESTS = 8, FLOAT32 = 4;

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
 * An entity may have `values`, which are its first variables, and may say that it `rests`. One with another id replaces the last in its slot.
 * @param containerOf gives an entity's container by its id
 */
export function packer(containerOf = () => 0) {
  const [perUnit, perTurn] = stepsOf({}), tracks = [];
  return (state) => {
    const bits = new BitWriter().int(256).uint(0);
    let next = 0;
    state.forEach(({ id, x, y, z, q, rests, values = [] }, slot) => {
      const last = tracks[slot]?.id === id ? tracks[slot] : undefined, flags = values.length && HAS_VARIABLES;
      if (last && rests) return;
      if (tracks[slot] && !last) bits.uint(DESPAWN).uint(tracks[slot].id).int(0);
      if (last && slot > next) bits.uint(SKIP).uint(slot - next - 1);
      if (last) next = slot + 1;
      const rotation = [q.x, q.y, q.z, q.w], sizes = rotation.map(Math.abs), form = sizes.indexOf(Math.max(...sizes));
      const smallest = rotation.filter((_, i) => i !== form).map((part) => part * perTurn * Math.sign(rotation[form]));
      const parts = [x * perUnit, y * perUnit, z * perUnit, ...smallest].map(Math.round);
      const carried = !last ? 0 : last.form === form ? 6 : 3, track = { id, form, parts, slopes: [], orders: [] };
      if (!last) bits.uint(KEYFRAME).uint(slot).uint(id).uint(0).uint(0).uint(flags | HAS_FORM | HAS_CONTAINER | (rests ? RESTS : 0)).put(form, 3).uint(containerOf(id));
      else if (carried === 3) bits.uint(UPDATE).uint(flags | HAS_FORM).put(form, 3);
      else bits.uint(UPDATE).uint(flags);
      parts.forEach((part, i) => {
        const slope = part - (last?.parts[i] ?? 0), miss = slope - (i < carried ? last.slopes[i] : 0), order = i < carried ? last.orders[i] : 0;
        const code = miss < 0 ? -2 * miss - 1 : 2 * miss, value = code + 2 ** order;
        bits.put(value, 2 * (32 - Math.clz32(value)) - 1 - order);
        track.slopes[i] = i < carried ? slope : 0;
        track.orders[i] = i < carried ? Math.min(16, 32 - Math.clz32(code >> 1)) : 0;
      });
      values.forEach((value, index) => bits.uint(index).put(FLOAT32, 3).float(value).put(+(index + 1 < values.length), 1));
      tracks[slot] = track;
    });
    return bits.uint(END).finish().buffer;
  };
}
