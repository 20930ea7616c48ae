// A server in miniature, with no socket and a clock of its own, for exact tests of the client.

import { BitWriter, bytesOf } from "../client/bits.js";
import { Client } from "../client/driftless.js";
import { DESPAWN, END, EVENT, HAS_CONTAINER, HAS_FORM, HAS_TICK, HAS_VARIABLES, KEYFRAME, LINE } from "../client/format.js";
import { REST, TELEPORT } from "../client/waypoint.js";
import { transcriber } from "./transcript.js";

export class FakeSocket extends EventTarget {
  bufferedAmount = 0;
  sent = [];
  send = (message) => this.sent.push(message);
  close = (code) => (this.closedWith ??= code);
  deliver = (data) => this.dispatchEvent(Object.assign(new Event("message"), { data }));
  drop = (code, reason = "") => this.dispatchEvent(Object.assign(new Event("close"), { code, reason }));
}

/** These write a record of a snapshot. A pose is in a container, or for 0 in the world, and is not turned. */
export const pose = (id, position, { container = 0, rest = false, teleport = false, ahead = 0, health } = {}) => (bits) => {
  bits.uint(KEYFRAME).uint(id).uint(id).bytes(bytesOf(`kind ${id}`)).uint(0);
  bits.uint(HAS_TICK | HAS_FORM | HAS_CONTAINER | (rest ? REST : 0) | (teleport ? TELEPORT : 0) | (health ? HAS_VARIABLES : 0)).int(ahead * 256).put(3, 3).uint(container);
  for (const part of [...position, 0, 0, 0]) bits.int(Math.round(part * 1000));
  if (health) bits.uint(0).put(3, 3).int(health).put(0, 1);
};
export const despawn = (id) => (bits) => bits.uint(DESPAWN).uint(id).int(0);
export const event = (id, name, data = "") => (bits) => bits.uint(EVENT).uint(id).int(0).uint(0).bytes(bytesOf(name)).bytes(bytesOf(data));
export const line = (object) => (bits) => bits.uint(LINE).bytes(bytesOf(JSON.stringify(object)));

export const CONFIG = { type: "config", tick_rate: 20, extrapolate: "estimated", vars: { health: "number", aim: "vector", name: "step" } };

/** A client, and the far end of its link. Snapshots are 50 ms apart. */
export class Rig {
  now = 0;
  tick = 0;
  sockets = [];
  events = [];
  #frame = 0;
  #read = 0;

  constructor(t, options = {}, url = "ws://127.0.0.1/ws") {
    const { sockets } = this;
    t.mock.timers.enable({ apis: ["setTimeout"] });
    this.client = new Client(url, {
      now: () => this.now,
      WebSocket: class extends FakeSocket {
        constructor(url) {
          super();
          sockets.push(Object.assign(this, { query: new URL(url).searchParams }));
        }
      },
      ...options,
    });
    t.after(() => this.client.close());
  }

  get socket() {
    return this.sockets.at(-1);
  }

  greet(welcome = {}, config = CONFIG) {
    const greeting = `${JSON.stringify(config)}\n${JSON.stringify({ type: "welcome", id: 1, ...welcome })}\n`;
    this.#frame = this.#read = 0;
    this.socket.deliver(greeting);
    this.transcribe = transcriber(`${JSON.stringify(CONFIG)}\n{"type":"welcome","id":1}`);
    return this;
  }

  /** Delivers the next snapshot. */
  snapshot(records = [], moreAcked = 0) {
    const bits = new BitWriter().int((++this.tick - this.#frame) * 256).uint(moreAcked);
    this.#frame = this.tick;
    for (const record of records) record(bits);
    this.socket.deliver(bits.uint(END).finish().buffer);
  }

  /** Runs some ticks of three frames each. `records` gives each tick's snapshot, and `game` runs before each frame. */
  run(ticks, records = () => [], game = () => {}) {
    for (let i = 0; i < ticks; i++) {
      this.snapshot(records(this.tick + 1));
      for (let frame = 0; frame < 3; frame++) {
        game();
        this.events.push(...this.client.update());
        this.now += 50 / 3;
      }
    }
  }

  /** Returns the lines of some types that the client has sent since the last call. */
  heard(...types) {
    const lines = this.socket.sent.slice(this.#read).flatMap(this.transcribe);
    this.#read = this.socket.sent.length;
    return lines.filter(({ type }) => types.includes(type));
  }

  /** Returns the events since the last call, as words. */
  told() {
    return this.events.splice(0).map(({ type, entity, name }) => [type, entity?.id, name].filter(Boolean).join(" "));
  }
}
