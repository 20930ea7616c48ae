// The world of a real game, as in the Go benchmark's scenario of that name.

import { worldOf } from "./stream.js";

export const GAME_GREETING = '{"type":"config","tick_rate":20,"extrapolate":"estimated","curve":"smooth","vars":{"stamina":"number","team":"step"}}\n{"type":"welcome","id":1}\n';

// Of so many entities, the first is a ship. The next 30% ride it, and the 30% after those rest.
const GROUP = 30;

/** Returns the state at each tick, and each entity's container. All but the ships live for 100 s, so 1% are replaced each second. */
export function gameOf(count) {
  const world = worldOf(count), LIFE = 2000;
  const state = (tick) => world(tick).map((entity, slot) => {
    const place = slot % GROUP, age = tick + ((slot * 7919) % LIFE), id = entity.id + (place && count * Math.floor(age / LIFE));
    const stamina = 100 - (age % 400) / 4.1, born = tick === 0 || (place && age % LIFE === 0);
    return { ...entity, id, rests: place > 0.3 * GROUP && place <= 0.6 * GROUP, values: born ? [stamina, slot % 4] : [stamina] };
  });
  const containerOf = (id) => {
    const slot = (id - 1) % count, place = slot % GROUP;
    return place > 0 && place <= 0.3 * GROUP ? slot - place + 1 : 0;
  };
  return { state, containerOf };
}

/** Returns the tick in which a snapshot arrives. Once a second one is two ticks late, and holds up the next. */
export const arrivalOf = (tick) => (tick % 20 === 10 || tick % 20 === 11 ? tick - (tick % 20) + 12 : tick);
