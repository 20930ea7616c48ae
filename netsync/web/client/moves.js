// How a client follows its entities to another worker. The Go client has the same in client_move.go.
//
//  1. Its own worker says `go`. A Visit connects to the next worker, and keeps what that sends.
//  2. The next worker gives a proof, which the client passes to its own.
//  3. After `arrived` from the one and `left` from the other, the visit's socket becomes the client's.
//  4. The client reads what the visit has kept, and a Screen hides what the former worker has sent already.

import { ConnectionError, LEFT, MOVED, SHUTDOWN } from "./connection.js";
import { diallingOf } from "./dialling.js";
import { extensions, nameFeature } from "./extension.js";
import { Screen } from "./moves-screen.js";
import { Visit } from "./moves-visit.js";

/** @import { Connection, Socket, Token } from "./connection.js" */
/** @import { Reader } from "./decoder.js" */
/** @import { Send } from "./extension.js" */
/** @import { MoveLine } from "./moves-visit.js" */

/** How many milliseconds the former worker is waited for, once the next has the client's entities. */
const LAST_WORDS = 1000;
/** The close code of a server that is to be connected to again. */
const RESTART = 1012;

/** Lets a client follow its entities from one worker of a mesh to the next. Give it to one client, in the option `use`. */
export class Moves {
  /** @type {Mover | undefined} */
  #mover;

  constructor() {
    extensions.set(this, (reader, world, address, send, options, connection) => {
      const dialling = diallingOf(address, options);
      const mover = (this.#mover ??= new Mover(connection, new Screen(world), address, send, options.token, (url) => dialling.dial(url)));
      nameFeature(address, "moves");
      // This runs after the other extensions have had the reader, so the mover sees each message first.
      dialling.open = () => mover.open(reader);
      return dialling.Socket;
    });
  }

  /** How many times the client has moved. */
  get count() {
    return this.#mover?.moved ?? 0;
  }
}

/** Takes one client through the steps of its moves. */
class Mover {
  moved = 0;
  /** @type {Visit | undefined} */
  #visit;
  /**
   * The visit's socket, while the client takes it for its own.
   * @type {Socket | undefined}
   */
  #adopted;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #patience;
  #connection;
  #screen;
  #address;
  #send;
  #token;
  #dial;

  /**
   * @param {Connection} connection
   * @param {Screen} screen
   * @param {URL} address That of the client's own worker. A move changes it.
   * @param {Send} send
   * @param {Token | undefined} token
   * @param {(url: string) => Socket} dial
   */
  constructor(connection, screen, address, send, token, dial) {
    const { listener } = connection, { closed } = listener;
    this.#connection = connection;
    this.#screen = screen;
    this.#address = address;
    this.#send = send;
    this.#token = token;
    this.#dial = dial;
    listener.closed = (error, final) => {
      // The next worker then carries the stream on, so the client is not to play its world out.
      const carriesOn = error.code === SHUTDOWN && this.#visit?.proof;
      if (carriesOn) this.#take({ step: "left" });
      if (final) this.#endVisit();
      closed(carriesOn ? new ConnectionError(RESTART, "") : error, final);
    };
  }

  /**
   * Returns the socket of the client's next connection.
   * @param {Reader} reader That connection's.
   */
  open(reader) {
    this.#screen.cover(reader);
    const { line } = reader;
    reader.line = (said) => {
      if (said.type === "move") return this.#take(said);
      if (said.type === "welcome" && !said.resumed) {
        // This worker has started afresh. The client's player is at the next one, or nowhere.
        if (this.#visit?.arrival) return this.#move(this.#visit);
        this.#endVisit();
      }
      line(said);
      if (said.type === "welcome") this.#passProof();
    };
    // The client's own count of ticks may still be its former worker's.
    if (this.moved) this.#address.searchParams.set("tick", `${this.#screen.tick}`);
    return this.#adopted ?? this.#dial(this.#address.href);
  }

  /**
   * Takes a step from the client's own worker.
   * @param {MoveLine} line
   */
  #take({ step, url = "", ticket = "", tick = 0 }) {
    if (step === "go" || step === "stay") this.#endVisit();
    if (step === "go") this.#beginVisit(url, ticket);
    if (step === "left" && this.#visit) this.#visit.left = true;
    // These wait for the rest of the snapshot, or of all that has been kept.
    if (step === "left") queueMicrotask(() => this.#follow());
    if (step === "settled") queueMicrotask(() => this.#screen.dropDoubtful(tick));
  }

  /**
   * @param {string} url
   * @param {string} ticket
   */
  #beginVisit(url, ticket) {
    const address = this.#address, target = URL.canParse(url) && new URL(url);
    if (!target || (target.protocol !== "wss:" && target.protocol !== address.protocol)) {
      return console.warn(`driftless: the next worker's address ${url} is no websocket's, or lacks TLS, so the client stays`);
    }
    // The game's server may read any key.
    const inherited = [...address.searchParams].filter(([key]) => key !== "tick" && !target.searchParams.has(key));
    for (const [key, value] of inherited) target.searchParams.append(key, value);
    target.searchParams.set("ticket", ticket);
    this.#screen.forgetOldEvents();
    this.#visit = new Visit(target, this.#token, this.#dial, () => this.#follow());
  }

  #endVisit() {
    this.#visit?.end();
    clearTimeout(this.#patience);
    this.#visit = this.#patience = undefined;
  }

  #passProof() {
    if (this.#visit?.proof && !this.#visit.arrival) this.#send(JSON.stringify({ type: "move", step: "ready", proof: this.#visit.proof }));
  }

  /** Does what the visit's state calls for. */
  #follow() {
    const visit = this.#visit;
    this.#passProof();
    if (visit?.arrival && (visit.left || visit.closed)) this.#move(visit);
    else if (visit?.arrival) this.#patience ??= setTimeout(() => this.#move(visit), LAST_WORDS);
    else if (visit?.left && visit.ended) this.#rejoin();
  }

  /**
   * Makes the next worker the client's own, and reads what that has sent so far. No frame comes between.
   * @param {Visit} visit
   */
  #move(visit) {
    const connection = this.#connection, socket = visit.release();
    this.#address.href = visit.address.href;
    this.#address.searchParams.delete("ticket");
    this.#leave(MOVED, "");
    this.#adopted = socket;
    connection.open(""); // the address has the visit's token
    this.#adopted = undefined;
    if (!socket) return;
    this.moved++;
    this.#screen.replay(visit, (data) => connection.receive(socket, data));
    if (visit.closed && socket === connection.socket) connection.end(visit.closed);
  }

  /** Joins the client's own worker as a new player, since its entities have gone to one that does not take it. */
  #rejoin() {
    this.#address.searchParams.set("session", `${crypto.getRandomValues(new Uint32Array(5))}`);
    this.#leave(RESTART, "the next worker does not take the client");
  }

  /**
   * Ends the visit, and leaves the client's own worker for good.
   * @param {number} code
   * @param {string} reason
   */
  #leave(code, reason) {
    this.#endVisit();
    this.#connection.socket?.close(LEFT);
    this.#connection.end(new ConnectionError(code, reason));
  }
}
