import assert from "node:assert/strict";
import { test } from "node:test";

import { Datagrams } from "../client/driftless.js";
import { Rig } from "./server.js";

/** Returns a client whose WebTransport sessions never become ready, and those sessions. */
function connect(t) {
  const sessions = [];
  class WebTransport {
    ready = new Promise(() => {});
    closed = this.ready;
    close = () => (this.ended = true);

    constructor(url) {
      sessions.push(Object.assign(this, { url }));
    }
  }
  return { rig: new Rig(t, { use: [new Datagrams({ WebTransport })] }), sessions };
}

test("an offer is taken up at the websocket's host, and its session ends with the client", (t) => {
  const { rig, sessions } = connect(t);
  rig.socket.deliver('{"type":"datagrams","port":4433,"ticket":"t"}');
  rig.greet().client.close();
  assert.deepEqual(sessions.map(({ url, ended }) => [url, ended]), [["https://127.0.0.1:4433/?ticket=t", true]]);
});

test("an offer that is not JSON leads nowhere, and the client plays on its websocket", async (t) => {
  const { rig, sessions } = connect(t);
  rig.socket.deliver('{"type":"datagrams",');
  await new Promise(setImmediate);
  assert.deepEqual([rig.greet().client.status, sessions], ["connected", []]);
});

test("where there is no WebTransport, the client asks for no offer", (t) => {
  assert.equal(new Rig(t, { use: [new Datagrams()] }).socket.query.get("features"), null);
  t.mock.timers.reset();
  assert.equal(connect(t).rig.socket.query.get("features"), "datagrams");
});
