// Makes long recordings that use every feature, over a link that jitters, stalls and reorders.

/** Returns a seeded source of numbers from 0 to 1. */
export function seeded(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const VARS = { fuel: "number", aim: "vector", heading: "angle", cycle: "loop", mode: "step" };
const ENTITIES = 14;
/** The lowest ids can carry the higher ones. */
const CARRIERS = 5;

export function randomRecording(seed, seconds) {
  const random = seeded(seed * 7919), chance = (p) => random() < p, within = (size) => (2 * random() - 1) * size;
  const pick = (...options) => options[Math.floor(random() * options.length)];
  const vector = (size) => [within(size), within(size), within(size)];
  const tickRate = pick(20, 30, 60), every = tickRate === 60 ? 3 : pick(1, 2), firstTick = pick(0, 5000, 51_840_000);
  const fixed = { tick_rate: tickRate, send_rate: tickRate / every, snap_distance: pick(0, 60, 0.6), vars: VARS };
  const settings = () => ({
    ...fixed, curve: pick("linear", "smooth"), extrapolate: pick("estimated", "estimated", "reported", "off"),
    delay: pick("adaptive", "safe", "fixed"), correction: pick(undefined, 0.1, 0.03, 0), max_extrapolation: pick(undefined, undefined, 0.25, 0.1),
  });

  const bodies = new Map();
  // Only what carries nothing spins like a wheel: a passenger would be flung so far that float32 rotations show.
  const born = (id) => ({ pos: vector(20), vel: vector(4), axis: vector(1), angle: within(3), spin: within(pick(1, 15, id > CARRIERS ? 200 : 15)), container: 0, reports: chance(0.3) });

  function waypointOf(id, body, tick) {
    const dt = every / tickRate, line = { type: "waypoint", id, tick: chance(0.05) ? tick - random() * 0.9 : tick, kind: `kind ${id}` };
    if (chance(0.03)) body.vel = vector(4);
    if (chance(0.012)) body.container = pick(0, 1 + Math.floor(random() * Math.min(id - 1, CARRIERS))) % id;
    if (!bodies.has(body.container)) body.container = 0;
    body.resting = chance(0.02);
    if (body.resting) line.rest = true;
    else body.pos = body.pos.map((part, i) => part + body.vel[i] * dt);
    if (chance(0.006)) [body.pos, line.teleport] = [vector(50), chance(0.6)];
    body.angle += body.spin * dt;
    const length = Math.hypot(...body.axis), sin = Math.sin(body.angle / 2) / length;
    Object.assign(line, { pos: body.pos, rot: [...body.axis.map((part) => part * sin), Math.cos(body.angle / 2)] });
    if (body.container) line.container = body.container;
    if (body.reports) line[body.container && id % 2 ? "world_vel" : "vel"] = body.vel;
    if (body.reports && id % 3) line.ang_vel = body.axis.map((part) => (part / length) * body.spin);
    if (chance(0.02)) line.scale = vector(1).map((part) => part + 2);
    if (chance(0.3)) line.vars = { fuel: within(9), aim: vector(3), heading: within(Math.PI), cycle: random(), mode: pick("run", true, 3, null) };
    return line;
  }

  function snapshotOf(tick) {
    const lines = [];
    for (let id = 1; id <= ENTITIES; id++) {
      if (!bodies.has(id) && chance(0.1)) bodies.set(id, born(id));
      const body = bodies.get(id);
      if (!body) continue;
      if (chance(0.003)) {
        bodies.delete(id);
        lines.push({ type: "despawn", id, tick });
      } else if (!chance(body.resting ? 0.9 : 0.03)) {
        lines.push(waypointOf(id, body, tick));
      }
      if (chance(0.005)) lines.push({ type: "event", id, tick, name: "hit", data: { by: id } });
    }
    return lines;
  }

  const timed = [];
  for (let step = 0, at = 0, drift = within(0.01); step < seconds * tickRate; step += every) {
    const tick = firstTick + step;
    at = Math.max(at, (step / tickRate) * (1 + drift) + 0.03 + random() ** 3 * 0.06 + (chance(0.008) ? random() * 1.5 : 0));
    at = Math.ceil(at * 1e6) / 1e6;
    timed.push([at, { type: "tick", tick, at }]);
    for (const line of snapshotOf(tick)) timed.push([line.type === "waypoint" && chance(0.02) ? at + random() * 0.15 : at, line]);
  }
  for (let at = 0; at < seconds; at = Math.ceil((at + (chance(0.001) ? 2 : 0.012 + random() * 0.01)) * 1e6) / 1e6) {
    if (chance(0.002)) timed.push([at, { type: "shift", delta: vector(1000) }]);
    if (chance(0.001)) timed.push([at, { type: "settings", ...settings() }]);
    timed.push([at, { type: "frame", at }]);
  }
  return [{ type: "config", ...settings() }, ...timed.sort((a, b) => a[0] - b[0]).map(([, line]) => line)];
}
