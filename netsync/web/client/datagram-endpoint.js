import {
  ACK, ANSWER, BY_DATAGRAM, BY_STREAM, COUNTERS, distance, NOWHERE, NUMBERS, PIECES, PROBE, readDatagram, WINDOW, writeDatagram,
} from "./datagram-format.js";
import { Inbox } from "./datagram-inbox.js";
import { LossMeter } from "./datagram-loss.js";
import { Outbox } from "./datagram-outbox.js";
import { Proof, TRIAL_PROBES } from "./datagram-proof.js";
import { QueueWatch } from "./datagram-queue.js";
import { ACK_DELAY, Receipts } from "./datagram-receipts.js";
import { Room } from "./datagram-room.js";

/** @import { Route } from "./datagram-room.js" */

/** The longest that the stream stays idle while there are pieces to send, so that nothing takes it for dead. */
const STREAM_EVERY = 5000;

/**
 * One end of a connection. It has no clock and no socket. After each `write` or `receive`, take
 * its records and call `flush`. Call `flush` also when it is `due`.
 */
export class Endpoint {
  /** Whether packets are to be given to `write`. Until then they go on the websocket as they are. */
  numbered = false;
  /** The datagrams that were malformed, repeated or far from the others. */
  dropped = 0;
  /** It has said on the stream that it numbers its packets, and the other end has. */
  #marked = false;
  #opened = false;
  #inbox = new Inbox();
  #outbox = new Outbox();
  #loss = new LossMeter();
  #proof = new Proof();
  #receipts = new Receipts();
  #room = new Room();
  #queue = new QueueWatch();
  /** How many copies the other end asks for, and how many there was last room for. */
  #wanted = 0;
  #repeats = 0;
  /**
   * The clocks of the probes that wait for an answer.
   * @type {number[]}
   */
  #probes = [];
  #counter = 0;
  #routeOpen = false;
  #streamedAt = 0;
  #limit;
  #output;

  /**
   * @param {number} limit The most bytes of a record that arrives.
   * @param {(data: Uint8Array<ArrayBuffer>, streamed: boolean) => void} output Sends a datagram, or a binary message on the websocket.
   */
  constructor(limit, output) {
    this.#limit = limit;
    this.#output = output;
  }

  /** Whether its pieces go in datagrams. */
  get trusted() {
    return this.#proof.trusted;
  }

  /** The bytes that wait for the other end to read. */
  get backlog() {
    return this.#outbox.unsent.length;
  }

  /** When to call `flush` again. */
  get due() {
    const own = this.trusted ? this.#outbox.due(this.#repeats) : this.#routeOpen ? this.#proof.due : Infinity;
    return Math.min(this.#receipts.due, own);
  }

  /**
   * Says whether a binary message of the websocket is to be given to `receive`. Until then it is a packet.
   * @param {Uint8Array} message
   */
  takes(message) {
    return this.#opened || !message.length;
  }

  /**
   * @param {number} type
   * @param {Uint8Array} payload
   */
  write(type, payload) {
    this.#outbox.write(type, payload);
  }

  /** Removes the next record, if it has come. It throws for a malformed one. */
  take() {
    return this.#opened ? this.#inbox.take(this.#limit) : undefined;
  }

  /**
   * Takes a datagram, or a message of the stream, and may keep views of it.
   * @param {number} now
   * @param {Uint8Array} data
   * @param {boolean} streamed
   */
  receive(now, data, streamed) {
    if (streamed && !data.length) {
      this.#opened = this.numbered = true;
      return;
    }
    const message = readDatagram(data), outbox = this.#outbox;
    if (!message || (!streamed && !this.#loss.isNew(message.counter))) return this.#drop();
    const { kind, number, pieces } = message;
    const acked = message.brief ? -1 : distance(message.ack, outbox.first, NUMBERS), ahead = distance(number, this.#inbox.next, NUMBERS);
    if (acked > outbox.pieces.length || (kind === PIECES && ahead + pieces.length > WINDOW)) return this.#drop();
    if (!streamed) {
      this.#loss.arrive(message.counter);
      this.#wanted = message.repeats;
    }
    const sample = acked >= 0 ? outbox.acknowledge(now, acked, message.hold, message.held) : undefined;
    if (sample !== undefined) this.#queue.observe(now, sample, this.#repeats > 0);
    if (kind === PIECES) return this.#takePieces(now, pieces, ahead, streamed);
    if (streamed) return; // it is no proof of datagrams
    if (kind === PROBE && this.#probes.length < TRIAL_PROBES) this.#probes.push(number);
    if (kind !== ANSWER || !this.#proof.answer(now, (now - number) & (NUMBERS - 1))) return;
    this.numbered = true;
    outbox.roundTrip = this.#proof.quickest;
    outbox.progressAt = now;
    this.#queue.start(outbox.roundTrip);
  }

  /**
   * Sends all that is to go by now.
   * @param {number} now
   * @param {Route} route
   */
  flush(now, route) {
    const outbox = this.#outbox, room = this.#room;
    this.#routeOpen = route.window > 0;
    this.#receipts.follow(now, this.#inbox.next);
    room.age(now, outbox.roundTrip);
    if (this.trusted && (!this.#routeOpen || now >= outbox.stuckAt)) this.#proof.doubt(now);
    this.#mark(now);
    this.#sendProbes(now);

    const fresh = outbox.cut(now, WINDOW);
    for (const { bytes } of fresh) room.want(now, bytes.length);
    if (this.trusted) {
      this.#repeats = now < this.#queue.until ? 0 : Math.min(this.#wanted, room.affordable(route, outbox.roundTrip));
      outbox.choose(now, fresh.length, this.#repeats, room.left(now, route));
    } else {
      outbox.chooseStream();
    }
    this.#sendPieces(now);

    if (fresh.length && now >= this.#streamedAt + STREAM_EVERY) this.#sendAck(now, BY_STREAM);
    if (now >= this.#receipts.due) this.#acknowledge(now);
  }

  /**
   * Puts all on the stream that the other end may lack. The websocket's close can follow.
   * @param {number} now
   */
  finish(now) {
    if (!this.numbered) return;
    this.#mark(now);
    this.#outbox.cut(now, Infinity);
    this.#outbox.chooseStream();
    this.#sendPieces(now);
    // A reader takes a message only when it has room for all before it, so this holds the close back.
    this.#sendAck(now, BY_STREAM);
  }

  /**
   * @param {number} now
   * @param {Uint8Array[]} pieces
   * @param {number} ahead
   * @param {boolean} streamed
   */
  #takePieces(now, pieces, ahead, streamed) {
    const inbox = this.#inbox, receipts = this.#receipts, hadGap = inbox.waiting.length > 0;
    pieces.forEach((piece, n) => inbox.hold(ahead + n, piece));
    if (streamed) receipts.streamed = Math.max(receipts.streamed, inbox.next + ahead + pieces.length);
    // Word of a gap, or of its end, cannot wait.
    receipts.expect(!streamed && (hadGap || ahead > 0) ? now : now + ACK_DELAY);
  }

  #drop() {
    this.dropped++;
  }

  /** @param {number} now */
  #mark(now) {
    if (!this.numbered || this.#marked) return;
    this.#marked = true;
    this.#streamedAt = now;
    this.#output(new Uint8Array(0), true);
  }

  /** @param {number} now */
  #sendProbes(now) {
    const probes = this.#probes.splice(0);
    if (!this.#routeOpen) return;
    for (const clock of probes) this.#send(now, BY_DATAGRAM, ANSWER, clock, []);
    if (now < this.#proof.due) return;
    this.#proof.probe(now);
    this.#send(now, BY_DATAGRAM, PROBE, now % NUMBERS, []);
  }

  /** @param {number} now */
  #sendPieces(now) {
    const outbox = this.#outbox;
    outbox.pieces.forEach(({ goes: way }, from) => {
      if (way === NOWHERE) return;
      // The ack can wait for a later piece, unless the link is lossy.
      const run = outbox.run(from), brief = run.length === 1 && this.#receipts.due > now + ACK_DELAY / 2 && !this.#wanted;
      for (const piece of run) {
        piece.goes = NOWHERE;
        piece.lastSent = now;
        piece.streamed = way === BY_STREAM;
        piece.copies++;
      }
      this.#send(now, way, PIECES, outbox.first + from, run.map(({ bytes }) => bytes), brief);
      if (!brief) this.#receipts.sent(way, !this.#inbox.waiting.length);
    });
  }

  /**
   * Sends an acknowledgement by itself.
   * @param {number} now
   */
  #acknowledge(now) {
    const streams = this.#marked && (this.#receipts.owedOnStream || (!this.trusted && this.#receipts.newOnStream));
    if (streams) this.#sendAck(now, BY_STREAM);
    // Until it trusts, its acknowledgements on the stream do for both.
    if (this.#routeOpen && (this.trusted || !streams)) this.#sendAck(now, BY_DATAGRAM);
    this.#receipts.due = Infinity;
  }

  /**
   * @param {number} now
   * @param {number} way
   */
  #sendAck(now, way) {
    this.#send(now, way, ACK, 0, [this.#inbox.held()]);
    this.#receipts.sent(way, true);
  }

  /**
   * @param {number} now
   * @param {number} way
   * @param {number} kind
   * @param {number} number
   * @param {Uint8Array[]} parts
   */
  #send(now, way, kind, number, parts, brief = false) {
    const streamed = way === BY_STREAM, receipts = this.#receipts, counter = streamed ? 0 : this.#counter++ % COUNTERS;
    const data = writeDatagram({ kind, number, counter, ack: receipts.read, hold: receipts.hold(now), repeats: this.#loss.repeats, brief }, parts);
    if (streamed) this.#streamedAt = now;
    else this.#room.sent(now, data.length);
    this.#output(data, streamed);
  }
}
