/** @import { Entity } from "./entity.js" */

/**
 * Something that happened in a frame. `own` and `disown` say that an entity has
 * become this client's to move, or no longer is. A `fault` is an entity hidden
 * because its containers form a cycle or nest too deep, or an owned one whose
 * pose is not finite or too far out to send. `effect` numbers a predicted effect or projectile.
 * @typedef {{type: "spawn" | "despawn" | "own" | "disown" | "fault", tick: number, entity: Entity, effect?: number}
 *   | {type: "event", tick: number, id: number, entity: Entity | null, name: string, data: Uint8Array | null, effect?: number}
 *   | {type: "confirm" | "cancel", tick: number, id: number, entity: Entity, name: string, data: Uint8Array | null, effect: number}
 *   | {type: "shift", tick: number, delta: number[], entity?: undefined}} FrameEvent
 */

export {};
