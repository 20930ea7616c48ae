import { setText } from "./page.js";

/** @import { Client } from "../client/driftless.js" */

/**
 * Sends what the visitor has asked for, or else says why not. Returns whether it was sent.
 * @param {Client} client
 * @param {Element} report where the reason goes
 * @param {() => void} send
 */
export function sendOrExplain(client, report, send) {
  if (client.status !== "connected") {
    setText(report, "Not sent: there was no connection. Try again once the page is live.");
    return false;
  }
  try {
    send();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    setText(report, `Not sent: ${error.message}.`);
    return false;
  }
  setText(report, "");
  return true;
}
