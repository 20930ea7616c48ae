// A browser client that follows its player between Go workers, in their virtual time. mesh/players_node_test.go
// writes a line for each frame, with what has happened to the sockets, and reads back what the client has done and seen.

import { createInterface } from "node:readline";
import { mock } from "node:test";

import { Client, Components, Moves, Prediction } from "../client/driftless.js";
import { FakeSocket } from "./server.js";

mock.timers.enable({ apis: ["setTimeout", "setInterval"] });

function walker(step, state, { X, Shoot }) {
  step.body.position[0] += X * 4 * step.seconds;
  for (const ship of step.all("ship")) step.body.position[2] = ship.position[1] / 16;
  if (Shoot) step.emit("shot", `${++state.Shots}`);
}

const sockets = [], acts = [], base64 = (data) => Buffer.from(data ?? "").toString("base64");

class PlayedSocket extends FakeSocket {
  number = sockets.push(this) - 1;
  send = (data) => acts.push({ Socket: this.number, Text: typeof data === "string", Data: base64(data) });
  close = (code) => acts.push({ Socket: this.number, Close: code });

  constructor(url) {
    super();
    acts.push({ Socket: this.number, Open: url });
  }
}

let now = 0;
const moves = new Moves(), components = new Components(), prediction = new Prediction({ walker });
const token = () => new Promise((resolve) => setTimeout(resolve, 150, "tab"));
const client = new Client("ws://west/ws", {
  use: [moves, components, prediction], token, now: () => now, WebSocket: PlayedSocket, playback: { delay: "fixed" },
});

/** Lets promises run, as a browser does between any two tasks. */
const endTask = () => new Promise(setImmediate);

async function frame({ Now, Got, Keys, Stride, Input, Close }) {
  mock.timers.tick(Math.round(Now) - Math.round(now));
  now = Now;
  for (const { Socket, Close, Text, Data } of Got ?? []) {
    const bytes = Buffer.from(Data ?? "", "base64");
    if (Close) sockets[Socket].drop(Close);
    else sockets[Socket].deliver(Text ? `${bytes}` : new Uint8Array(bytes).buffer);
    await endTask();
  }
  mock.timers.tick(0);
  await endTask();

  const { player } = client, placeOf = (entity) => (entity.container ? entity.local.position : entity.position);
  if (Close) client.close();
  if (Input && client.status !== "closed") client.input(`${Input}`);
  if (prediction.controlled.length) prediction.setInput(player, Keys);
  else if (player) placeOf(player)[1] += Stride;
  const events = client.update(Now).map(({ type, name, id, entity, data }) => ({ type, name: type === "spawn" ? entity.kind : name, id: id ?? entity?.id, data: base64(data) }));
  return {
    acts: acts.splice(0), events, places: Object.fromEntries([...client.entities].map(([id, entity]) => [id, placeOf(entity)])),
    player: client.player?.id, secret: !!(client.player && components.get(client.player, "secret")), moves: moves.count, status: client.status,
    mispredictions: prediction.stats.mispredictions, unexplained: prediction.stats.unexplained,
  };
}

for await (const line of createInterface({ input: process.stdin })) process.stdout.write(`${JSON.stringify(await frame(JSON.parse(line)))}\n`);
