// How a client follows its entities to another worker. The Go client has the same in client_move.go.

import { LEFT, MOVED } from "./connection.js";
import { diallingOf } from "./dialling.js";
import { extensions, nameFeature } from "./extension.js";
import { Relay, RESTART } from "./moves-socket.js";
import { Visit } from "./moves-visit.js";
import { AWAITED } from "./track.js";

/** @import { Line, Reader } from "./decoder.js" */
/** @import { Send } from "./extension.js" */
/** @import { MoveLine } from "./moves-visit.js" */
/** @import { ClientOptions } from "./settings.js" */
/** @import { World } from "./world.js" */

/** @typedef {{reader: Reader, world: World, address: URL, send: Send, options: ClientOptions}} Link */

/** How many milliseconds the former worker is waited for, once the next has the client's entities. */
const LAST_WORDS = 1000;
/** How many seconds a numbered event is remembered, at least. */
const EVENT_MEMORY = 30;

/** Lets a client follow its entities from one worker of a mesh to the next. Give it to one client, in the option `use`. */
export class Moves {
  /** How many times the client has moved. */
  count = 0;
  #used = false;
  /** @type {Relay | undefined} */
  #relay;
  /** @type {Visit | undefined} */
  #visit;
  /** Whether the client's own worker has no more to say, and whether the visit is to be the client's next connection. */
  #left = false;
  #due = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #patience;
  /** The newest snapshot, and the former worker's last. */
  #tick = 0;
  #readUpTo = 0;
  /**
   * The numbers of the events that have come lately, with their ticks, since both workers may send one.
   * @type {Map<number, number>}
   */
  #heard = new Map();
  /**
   * It is set while the client reads what it has kept.
   * @type {MoveLine | undefined}
   */
  #arrival;
  /**
   * It is set while that is from before the arrival, and has the entities that were still in sight by then.
   * @type {Set<number> | undefined}
   */
  #present;
  /**
   * The entities that only the former worker has sent.
   * @type {Set<number>}
   */
  #doubtful = new Set();

  constructor() {
    extensions.set(this, (reader, world, address, send, options) => {
      nameFeature(address, "moves");
      const dialling = diallingOf(address, options);
      // This comes after the other extensions, so it sees each message first.
      dialling.open = () => this.#open({ reader, world, address, send, options });
      if (!this.#used) this.#endWith(world);
      this.#used = true;
      return dialling.Socket;
    });
  }

  /**
   * Has a visit end when the client does, which then plays its world out.
   * @param {World} world
   */
  #endWith(world) {
    const { playOut } = world;
    world.playOut = () => {
      this.#endVisit();
      return playOut.call(world);
    };
  }

  /** @param {Link} link */
  #open(link) {
    const { address, options } = link, visit = this.#due ? this.#visit : undefined;
    const ready = visit?.release();
    const relay = new Relay(ready ?? diallingOf(address, options).dial(address.href), {
      closing: (code) => {
        if (relay !== this.#relay) return;
        this.#relay = undefined;
        if (code === LEFT) this.#endVisit();
      },
      carriesOn: () => {
        if (this.#visit?.proof) this.#take({ type: "move", step: "left" }, link);
        return this.#left;
      },
    });
    this.#relay = relay;
    this.#screen(link);
    if (visit) {
      this.#endVisit();
      // The client has added its listeners by then, and nothing more has come.
      if (ready) queueMicrotask(() => this.#readKept(visit, relay, link.world));
    }
    return relay;
  }

  /**
   * Has the reader ignore what the client has had from another worker, or no longer needs.
   * @param {Link} link
   */
  #screen(link) {
    const { reader, world } = link, { line, tick, waypoint, despawn, event } = reader;
    reader.line = (said) => {
      if (said.type === "move") return this.#take(said, link);
      if (said.type === "welcome" && !said.resumed && !this.#arrival) {
        // This worker has started afresh. The client's player is at the next one, or nowhere.
        this.#left = true;
        if (this.#visit?.arrival) return this.#follow(link);
        this.#endVisit();
      }
      line(said.type === "welcome" && this.#arrival ? { ...said, resumed: true, seq: this.#arrival.seq } : said);
      if (said.type !== "welcome" || this.#arrival) return;
      if (!said.resumed) this.#doubtful.clear();
      this.#passProof(link.send);
    };
    reader.tick = (frame, ack) => {
      // The clock has had that tick. Other extensions need it even so.
      const observe = world.tick;
      if (this.#arrival && frame <= this.#readUpTo) world.tick = () => {};
      tick((this.#tick = frame), ack);
      world.tick = observe;
    };
    reader.waypoint = (item) => {
      if (this.#present && !this.#present.has(item.id)) {
        if (world.lives.at(item.id, item.waypoint)?.active) waypoint(item);
        return;
      }
      this.#doubtful.delete(item.id);
      waypoint(item);
    };
    reader.despawn = (id, at) => {
      if (this.#present?.has(id)) return;
      if (this.#arrival) this.#doubtful.add(id); // the former worker may have sent a later life, which this does not end
      despawn(id, at);
    };
    reader.event = (id, at, name, data, number) => {
      const passesBy = id && !this.#present?.has(id) && !world.lives.at(id, { tick: at })?.active;
      if ((this.#present && (!number || passesBy)) || this.#heard.has(number)) return;
      if (number) this.#heard.set(number, this.#tick);
      event(id, at, name, data, 0);
    };
  }

  /**
   * Takes a step from the client's own worker.
   * @param {Line & MoveLine} line
   * @param {Link} link
   */
  #take({ step, url = "", ticket = "", tick = 0 }, link) {
    if (step === "settled") {
      // The rest of what has been kept may still mention some. A despawn ends only a life that began before it.
      queueMicrotask(() => {
        for (const { id, start, end } of link.world.lives.all) {
          if (end === Infinity && start < end && this.#doubtful.delete(id)) link.reader.despawn(id, Math.max(Math.min(tick, this.#tick), start + 1));
        }
      });
      return;
    }
    if (step === "left") {
      this.#left = true;
      // The rest of this snapshot is still to be read.
      queueMicrotask(() => this.#follow(link));
      return;
    }
    this.#endVisit();
    const { address, world } = link, target = step === "go" && URL.canParse(url) ? new URL(url) : null;
    if (!target || (target.protocol !== "wss:" && (target.protocol !== "ws:" || address.protocol !== "ws:"))) return;
    for (const [number, tick] of this.#heard) if (tick < this.#tick - EVENT_MEMORY * world.scene.settings.tickRate) this.#heard.delete(number);
    // The game's server may read any key.
    for (const [key, value] of address.searchParams) if (key !== "tick" && !target.searchParams.has(key)) target.searchParams.set(key, value);
    target.searchParams.set("ticket", ticket);
    this.#visit = new Visit(target, link.options.token, (next) => diallingOf(address, link.options).dial(next), () => this.#follow(link));
  }

  /** @param {Send} send */
  #passProof(send) {
    if (this.#visit?.proof && !this.#visit.arrival) send(JSON.stringify({ type: "move", step: "ready", proof: this.#visit.proof }));
  }

  #endVisit() {
    this.#visit?.end();
    clearTimeout(this.#patience);
    this.#visit = this.#patience = undefined;
    this.#left = this.#due = false;
  }

  /**
   * Moves to the next worker if it is time.
   * @param {Link} link
   */
  #follow({ address, send }) {
    const visit = this.#visit;
    this.#passProof(send);
    if (!visit || this.#due) return;
    if (!visit.arrival) {
      if (this.#left && visit.refused) this.#rejoin(address);
      return;
    }
    const move = () => {
      clearTimeout(this.#patience);
      address.href = visit.address.href;
      address.searchParams.delete("ticket");
      this.#due = true;
      this.#leave(MOVED, "the client moves to another worker");
    };
    if (this.#left || visit.closed) move();
    else this.#patience ??= setTimeout(move, LAST_WORDS);
  }

  /**
   * Joins the client's own worker as a new player, since its entities have gone to one that does not take it.
   * @param {URL} address
   */
  #rejoin(address) {
    this.#endVisit();
    address.searchParams.set("session", `${crypto.getRandomValues(new Uint32Array(5))}`);
    this.#leave(RESTART, "the next worker does not take the client");
  }

  /**
   * Leaves the worker for good, and has the client connect again.
   * @param {number} code
   * @param {string} reason
   */
  #leave(code, reason) {
    const relay = this.#relay;
    this.#relay = undefined;
    relay?.close(LEFT);
    relay?.tell("close", { code, reason });
  }

  /**
   * @param {Visit} visit
   * @param {Relay} relay
   * @param {World} world
   */
  #readKept({ kept, arrival, before, closed }, relay, world) {
    const present = new Set(arrival?.ids);
    this.count++;
    this.#arrival = arrival;
    this.#readUpTo = this.#tick;
    this.#doubtful = new Set(world.lives.all.filter(({ id, stage, end }) => stage !== AWAITED && end === Infinity && !present.has(id)).map(({ id }) => id));
    kept.forEach((data, n) => {
      this.#present = n < before ? present : undefined;
      relay.tell("message", { data });
    });
    this.#arrival = this.#present = undefined;
    if (closed) relay.tell("close", closed);
  }
}
