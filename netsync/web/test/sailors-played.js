// Browser clients that play against a Go server, in its virtual time. predict_node_test.go writes a line for
// each of a client's frames, with what has arrived, and reads back what the client has sent and seen.

import { createInterface } from "node:readline";
import { mock } from "node:test";

import { Client, Components, Prediction } from "../client/driftless.js";
import { drummer, hull, sailor, sniper } from "./sailor.js";

mock.timers.enable({ apis: ["setTimeout", "setInterval"] });

class Hand {
  now = 0;
  delay = 0;
  sent = [];
  prediction = new Prediction({ sailor, hull, sniper, drummer });
  /** Every entity that has been listed, so that Go can tell whether two are the same object. */
  known = new Map();

  constructor() {
    const hand = this;
    this.client = new Client("ws://127.0.0.1/", {
      use: [new Components(), this.prediction],
      now: () => this.now,
      WebSocket: class {
        bufferedAmount = 0;
        listeners = {};
        constructor() {
          hand.socket = this;
        }
        addEventListener = (type, listener) => (this.listeners[type] = listener);
        send = (data) => hand.sent.push({ Text: typeof data === "string", Data: Buffer.from(data).toString("base64") });
        close() {}
      },
    });
  }

  numberOf(entity) {
    if (entity && !this.known.has(entity)) this.known.set(entity, this.known.size + 1);
    return this.known.get(entity) ?? 0;
  }

  frame({ Now, Got, Cut, Hidden, Inputs, Watch, Disabled, Delay }) {
    const { client, prediction } = this;
    if (Cut) {
      this.socket.listeners.close({ code: 1006, reason: "" });
      mock.timers.tick(200);
    }
    for (const { At, Text, Data } of Got ?? []) {
      const bytes = Buffer.from(Data, "base64");
      this.now = At;
      this.socket.listeners.message({ data: Text ? `${bytes}` : new Uint8Array(bytes).buffer });
    }
    this.now = Now;
    prediction.enabled = !Disabled;
    if (Delay !== this.delay) client.setPlayback({ delay: "fixed", interp: (this.delay = Delay) });
    for (const entity of prediction.controlled) if (Inputs[entity.kind]) prediction.setInput(entity, Inputs[entity.kind]);
    const events = Hidden ? [] : client.update(Now).map(({ type, name, entity, effect }) => ({ type, name: name ?? entity?.kind, effect, entity: this.numberOf(entity) }));
    const drawn = [...client.entities.values()].filter(({ kind }) => Watch.includes(kind)).map((entity) => ({
      id: entity.id, kind: entity.kind, entity: this.numberOf(entity), container: entity.container?.id, correcting: entity.correcting, state: entity.state,
      position: entity.position.map((part, i) => part - client.origin[i]), rotation: entity.rotation,
    }));
    const player = client.player?.id, { tick } = client.stats;
    return { sent: this.sent.splice(0), events, drawn, player, tick, stats: prediction.stats, state: prediction.state(client.player), error: client.status === "closed" ? `${client.error}` : "" };
  }
}

const hands = [];
for await (const line of createInterface({ input: process.stdin })) {
  const frame = JSON.parse(line);
  process.stdout.write(`${JSON.stringify((hands[frame.Client] ??= new Hand()).frame(frame))}\n`);
}
