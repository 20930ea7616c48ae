import { bytesOf, MAX_DATA, MAX_NAME } from "./bits.js";
import { Connection, ConnectionError, LEFT, MOVED, REFUSED, SHUTDOWN } from "./connection.js";
import { Decoder } from "./decoder.js";
import { Encoder } from "./encoder.js";
import { extensions } from "./extension.js";
import { Owner } from "./owner.js";
import { check, settingsOf } from "./settings.js";
import { World } from "./world.js";

/** @import { Line, Reader } from "./decoder.js" */
/** @import { Signal } from "./encoder.js" */
/** @import { Entity } from "./entity.js" */
/** @import { ClientOptions, Playback, Settings } from "./settings.js" */
/** @import { FrameEvent } from "./events.js" */

/** The most inputs and events that the server has not yet read. */
const MAX_UNACKED = 256;
/** After this many milliseconds with no update, as in a hidden tab, arriving snapshots step the world. */
const IDLE_AFTER = 250;
/** Past this many unread events, those that no longer matter are dropped. */
const MAX_UNREAD = 65536;
/** Poses that would wait behind this many bytes are worth less than the next ones. */
const MAX_BUFFERED = 65536;
/** The least milliseconds between two acknowledgements. */
const ACK_INTERVAL = 500;

/** Connects to a driftless server, and moves its entities smoothly. */
export class Client {
  #world = new World();
  #owner = new Owner(this.#world, (line) => this.#send(JSON.stringify(line)));
  #options;
  #now;
  #connection;
  /** @type {Decoder | undefined} */
  #decoder;
  #encoder = new Encoder();
  /**
   * The server's config, and the send rate that it grants.
   * @type {object | undefined}
   */
  #told;
  /** @type {number | undefined} */
  #sendRate;
  /** @type {Playback} */
  #playback = {};
  /** @type {Signal[]} */
  #unacked = [];
  #seq = 0;
  /**
   * Settles `closed`, once the client has closed.
   * @type {(() => void) | undefined}
   */
  #settle;
  /** The list that the last update returned. */
  #listed = /** @type {FrameEvent[]} */ ([]);
  // Local times: of the message being read, the last frame, the next poses, the next acknowledgement and the last report of the delay.
  #arrived = NaN;
  #steppedAt = NaN;
  #posesDue = -Infinity;
  #ackDue = Infinity;
  #reportedAt = NaN;
  #reportedDelay = NaN;

  /** @type {"connecting" | "connected" | "reconnecting" | "closed"} */
  status = "connecting";
  /**
   * Why the last connection ended. It is null while connected, and after {@link close}.
   * @type {ConnectionError | null}
   */
  error = null;
  /** The server's number for this client, and in a relay for its player. It is 0 until connected. */
  id = 0;
  /** The number of the last input or event that the server's game had read when it made the newest snapshot. */
  acked = 0;
  /** Totals, and the tick of the newest snapshot. @readonly */
  stats = { bytesReceived: 0, bytesSent: 0, snapshots: 0, updates: 0, reconnects: 0, tick: 0 };

  /**
   * Starts to connect. The client reconnects by itself, and resumes the same player, until it is closed.
   * @param {string | URL} url In a page it may be relative, such as `/ws`.
   * @param {ClientOptions} [options]
   */
  constructor(url, options = {}) {
    let { token, playback = {}, use = [], poseRate = 1, WebSocket = globalThis.WebSocket, now = () => performance.now() } = options;
    const address = new URL(url, globalThis.location?.href);
    address.protocol = address.protocol.replace("http", "ws");
    address.searchParams.set("session", `${crypto.getRandomValues(new Uint32Array(5))}`);
    for (const key in options) check(/^(token|playback|vars|use|poseRate|WebSocket|now)$/.test(key), `${key} is no option`);
    for (const extension of use) check(extensions.has(extension), "use takes extensions made with new");
    check(WebSocket, "there is no WebSocket: pass the option");
    check(poseRate >= 1 && poseRate <= 240, "poseRate must be from 1 to 240");
    this.#options = options;
    this.#now = now;
    /** @type {(error: ConnectionError | null) => void} */
    let settle;
    /**
     * Resolves when the client has left, and rejects with a {@link ConnectionError} if it has had to give up.
     * @type {Promise<void>}
     * @readonly
     */
    this.closed = new Promise((resolve, reject) => (settle = (error) => (error ? reject(error) : resolve())));
    this.closed.catch(() => {}); // the game may read `error` instead
    this.#connection = new Connection(token, {
      dial: (fresh) => {
        if (fresh) address.searchParams.set("token", fresh);
        address.searchParams.set("tick", `${this.stats.tick}`);
        const reader = this.#reader();
        for (const extension of use) WebSocket = extensions.get(extension)?.(reader, this.#world, address, this.#send, options, this.#connection) ?? WebSocket;
        this.#decoder = new Decoder(reader);
        return new WebSocket(address.href, "driftless.v1");
      },
      message: (message) => this.#receive(message),
      closed: (error, final) => {
        this.status = final ? "closed" : this.id ? "reconnecting" : "connecting";
        this.error = error.code === LEFT ? null : error;
        const waiting = (final || error.code === SHUTDOWN) && this.#world.playOut();
        if (!final) return;
        // A game may stop its loop when the promise settles, so that waits for the update with the last events.
        this.#settle = () => settle(this.error);
        if (waiting && this.error) setTimeout(this.#settle, IDLE_AFTER);
        else this.#settle();
      },
    });
    this.setPlayback(playback);
    this.#connection.open();
  }

  /**
   * The entities that exist at the render tick, by network id.
   * @returns {ReadonlyMap<number, Entity>}
   */
  get entities() {
    return this.#world.entities;
  }

  /**
   * The first entity that this client owns, or else the first that it controls.
   * @returns {Entity | undefined}
   */
  get player() {
    return this.#world.owned[0]?.entity ?? this.#world.controlled;
  }

  /** The tick that was last drawn, or null until a snapshot has been. */
  get renderTick() {
    const { tick } = this.#world.scene;
    return tick > -Infinity ? tick : null;
  }

  /** The seconds that the render tick means to stay behind the freshest snapshot. */
  get delay() {
    return this.#world.clock.delay;
  }

  /**
   * The sum of all shifts. A position minus it is absolute.
   * @returns {readonly number[]}
   */
  get origin() {
    return this.#world.scene.origin;
  }

  /** @returns {Readonly<Settings>} */
  get settings() {
    return this.#world.scene.settings;
  }

  /**
   * Draws a frame, and sends the owned entities' poses when they are due. Call
   * it once a frame, after moving them.
   * @param {number} [now] The frame's time, as `requestAnimationFrame` gives it.
   * @returns {readonly FrameEvent[]} What has happened, in order. It is good until the next update.
   */
  update(now = this.#now()) {
    const world = this.#world, spare = this.#listed;
    // Never in a step between frames, or the game would write its next pose from the old origin.
    world.applyShifts();
    world.frameTime = now;
    this.#step(now);
    // This comes last, so that the game has moved an entity before its first pose is sent.
    this.#owner.takeOver();
    this.#settle?.();
    if (spare.length) spare.length = 0;
    this.#listed = world.events;
    world.events = spare;
    return this.#listed;
  }

  /**
   * Changes the given settings, with no jump. `undefined` restores a default.
   * @param {Playback} playback
   */
  setPlayback(playback) {
    for (const key in playback) {
      check(/^(delay|interp(Ratio)?|curve|extrapolate|maxExtrapolation|correction|sendRate)$/.test(key), `${key} is no playback option`);
    }
    settingsOf(playback);
    Object.assign(this.#playback, playback);
    this.#configure();
  }

  /**
   * Adds a delta to every world position as the next update begins, which lists it.
   * @param {ArrayLike<number>} delta
   */
  shift(delta) {
    this.#world.shift(delta);
  }

  /**
   * Sends up to 64 kB to the server's game at once, with the render tick.
   * @param {string | ArrayBuffer | ArrayBufferView} data
   * @returns {number} Its number, for {@link acked}.
   */
  input(data) {
    return this.#post("", data, 0);
  }

  /**
   * Sends an event about an entity in sight, or about the world.
   * @param {string} name
   * @param {string | ArrayBuffer | ArrayBufferView} [data]
   * @param {Entity} [entity]
   */
  emit(name, data = "", entity) {
    check(name && typeof name === "string", "an event needs a name");
    return this.#post(name, data, entity?.id ?? 0);
  }

  /** Leaves the server for good. */
  close() {
    if (this.status !== "closed") this.#connection.leave();
  }

  /**
   * @param {string} name
   * @param {string | ArrayBuffer | ArrayBufferView} data
   * @param {number} id
   */
  #post(name, data, id) {
    const signal = { seq: this.#seq + 1, id, tick: this.renderTick ?? 0, name: bytesOf(name), data: bytesOf(data) };
    check(this.status !== "closed", "the client is closed");
    check(signal.name.length <= MAX_NAME && signal.data.length <= MAX_DATA, "a name is over 255 bytes, or data over 65536");
    check(this.#unacked.length < MAX_UNACKED, "the server has not read 256 inputs and events");
    this.#unacked.push(signal);
    this.#signal(signal);
    return ++this.#seq;
  }

  /** @param {Signal} signal */
  #signal(signal) {
    this.#send(this.#encoder.begin(signal.tick).signal(signal).finish());
  }

  /** @param {number} seq */
  #forgetUpTo(seq) {
    while (this.#unacked[0]?.seq <= seq) this.#unacked.shift();
  }

  /** @param {string | Uint8Array<ArrayBuffer>} message */
  #send = (message) => {
    if (this.status !== "connected") return;
    this.stats.bytesSent += message.length;
    this.#connection.socket?.send(message);
  };

  #configure() {
    const told = this.#told ?? {}, settings = settingsOf(told, { ...this.#playback, sendRate: this.#sendRate });
    // The server chose its snap distance for its own rate.
    settings.snapDistance *= Math.round(settingsOf(told).sendRate / settings.sendRate) || 1;
    this.#world.configure(settings);
    this.#reportedDelay = NaN;
  }

  /** @param {number} now */
  #step(now) {
    const world = this.#world, tick = Math.max(world.clock.advance(now), world.least), { delay } = world.clock, { sendRate } = world.scene.settings;
    this.#steppedAt = now;
    if (isNaN(tick)) return;
    world.step(tick);
    if (this.status !== "connected") return;
    // The server checks the render ticks of inputs against this delay.
    if (isNaN(this.#reportedDelay) || (Math.abs(delay - this.#reportedDelay) >= 0.02 && now - this.#reportedAt >= 500)) {
      this.#sendPlayback();
      this.#reportedAt = now;
      this.#reportedDelay = delay;
    }
    const interval = 1000 / (this.#options.poseRate ?? Math.min(sendRate, 120));
    // The slack is for uneven frames, so that every third stays every third.
    if (!world.owned.length || now < this.#posesDue - interval / 10) return;
    this.#posesDue += interval;
    if (this.#posesDue <= now) this.#posesDue = now + interval;
    if ((this.#connection.socket?.bufferedAmount ?? 0) < MAX_BUFFERED) this.#sendPoses();
  }

  #sendPlayback() {
    const { curve, sendRate } = this.#playback;
    this.#send(JSON.stringify({ type: "playback", send_rate: sendRate || undefined, curve, delay: this.delay, features: ["acks", "parts", "drops"] }));
  }

  /** @param {number} [leaving] */
  #sendPoses(leaving) {
    const encoder = this.#encoder.begin((this.#steppedAt / 1000) * this.settings.tickRate), { steps, names } = /** @type {Decoder} */ (this.#decoder);
    if (steps && this.#owner.write(encoder, steps, names, leaving)) this.#send(encoder.finish());
  }

  /** @param {string | Uint8Array} message */
  #receive(message) {
    const world = this.#world, now = (this.#arrived = this.#now());
    this.stats.bytesReceived += message.length;
    if (typeof message === "string") {
      this.#decoder?.text(message);
    } else {
      this.#decoder?.binary(message);
      // Not in a frame, so that a hidden tab acknowledges too.
      if (now >= this.#ackDue) {
        this.#send(JSON.stringify({ type: "ack", tick: this.stats.tick }));
        this.#ackDue = now + ACK_INTERVAL;
      }
    }
    if (isNaN(this.#steppedAt)) this.#steppedAt = now;
    if (now - this.#steppedAt < IDLE_AFTER) return;
    this.#step(now);
    if (world.events.length > MAX_UNREAD) world.thin();
  }

  /** @returns {Reader} */
  #reader() {
    const world = this.#world;
    return {
      tick: (tick, ack) => {
        this.stats.tick = tick;
        this.stats.snapshots++;
        this.acked = Math.max(this.acked, ack);
        this.#forgetUpTo(ack);
        world.tick(tick, this.#arrived);
      },
      waypoint: (item) => {
        this.stats.updates++;
        world.waypoint(item);
      },
      despawn: (id, tick) => world.despawn(id, tick),
      event: (id, tick, name, data) => world.event(id, tick, name, data),
      line: (line) => this.#line(line),
    };
  }

  /** @param {Line} line */
  #line(line) {
    const { type } = line;
    if (this.status !== "connected") {
      if (type === "config") this.#config(line);
      else this.#welcome(line);
    } else if (type === "shift") {
      this.shift(line.delta ?? []);
    } else if (type === "dropped") {
      this.#forgetUpTo(/** @type {number} */ (line.seq));
    } else if (type === "own") {
      this.#owner.own(line);
    } else if (type === "disown") {
      this.#sendPoses(line.id);
      this.#owner.disown(line);
    } else {
      check(type === "playback", `the server may not send ${type} now`);
      this.#sendRate = line.send_rate;
      this.#configure();
    }
  }

  /** @param {Line} config */
  #config(config) {
    const { vars } = settingsOf((this.#told = config));
    for (const [name, kind] of Object.entries(this.#options.vars ?? {})) {
      if (vars[name] !== kind) throw new ConnectionError(REFUSED, `the server has no ${kind} variable ${name}`);
    }
  }

  /** @param {Line} welcome */
  #welcome({ type, id, resumed, seq = 0, server_vars: serverVars = [], features = [] }) {
    check(type === "welcome" && this.#told && id, `the server may not send ${type} now`);
    if (this.id && this.error?.code !== MOVED) this.stats.reconnects++;
    if (this.id && !resumed) {
      this.#world.clock.reset();
      this.#world.forget();
      this.#owner.holdings.clear();
      this.#unacked = [];
      this.stats.tick = 0;
      this.#sendRate = undefined;
    }
    this.#world.scene.serverVars = serverVars;
    this.#encoder = new Encoder();
    this.id = id;
    this.status = "connected";
    this.error = null;
    this.#ackDue = features.includes("acks") ? -Infinity : Infinity;
    this.#configure();
    this.#sendPlayback();
    for (const signal of this.#unacked) if (signal.seq > seq) this.#signal(signal);
  }
}
