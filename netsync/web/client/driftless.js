// The browser client of driftless. docs/browser.md is its manual.

export { Client } from "./client.js";
export { Components } from "./components.js";
export { ConnectionError } from "./connection.js";
export { Datagrams } from "./datagrams.js";
export { Moves } from "./moves.js";
export { Prediction } from "./prediction.js";

/** @typedef {import("./settings.js").ClientOptions} ClientOptions */
/** @typedef {import("./entity.js").BufferedWaypoint} BufferedWaypoint */
/** @typedef {import("./entity.js").Entity} Entity */
/** @typedef {import("./entity.js").State} State */
/** @typedef {import("./predict-reconcile.js").Misprediction} Misprediction */
/** @typedef {import("./predict-step.js").Projectile} Projectile */
/** @typedef {import("./predict-view.js").Seen} Seen */
/** @typedef {import("./predict-step.js").Step} Step */
/** @typedef {import("./settings.js").Playback} Playback */
/** @typedef {import("./settings.js").Settings} Settings */
/** @typedef {import("./variable.js").Value} Value */
/** @typedef {import("./events.js").FrameEvent} FrameEvent */
