// A page whose client follows its player from worker to worker, and uses datagrams where a worker offers them.

import { Client, Datagrams, Moves } from "driftless";

const url = "/ws";
const client = new Client(url, { use: [new Moves(), new Datagrams()] });

requestAnimationFrame(function frame(now) {
  client.update(now);
  document.title = `${client.status}: ${client.entities.size} entities`;
  requestAnimationFrame(frame);
});
