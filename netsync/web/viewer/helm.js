import { Prediction } from "../client/driftless.js";
import { find, setText } from "./page.js";
import { stepSailor } from "./sailor.js";
import { sendOrExplain } from "./send.js";

/** @import { Client, Components, Entity } from "../client/driftless.js" */
/** @import { Point } from "./ground.js" */

/** The seconds that are allowed for a command to reach the server and wait its turn, and for the result to come back. */
const COMMAND_TRIP = 0.45;

/** The panel for a player that the server moves. */
export class Helm {
  /**
   * It is null unless the page's address asks for it, since another game's server could hand over an entity that it has no step for.
   * @readonly
   */
  prediction = new URLSearchParams(location.search).get("mover") === "server" ? new Prediction({ Sailor: stepSailor }) : null;
  #panel = find("#helm", HTMLFormElement);
  #tally = find("#mispredictions", HTMLElement);

  /** @param {Client} client */
  connect(client) {
    const { prediction } = this;
    find(`#helm [name=mover][value=${prediction ? "server" : "you"}]`, HTMLInputElement).checked = true;
    find("#served", HTMLElement).hidden = !prediction;
    find("#shove", HTMLElement).addEventListener("click", () => sendOrExplain(client, find("#helm .problem", HTMLElement), () => client.input("shove")));
    this.#panel.addEventListener("input", () => {
      const choices = new FormData(this.#panel), address = new URL(location.href);
      if (prediction) prediction.enabled = choices.get("prediction") === "on";
      address.searchParams.set("mover", `${choices.get("mover")}`);
      if ((choices.get("mover") === "server") !== !!prediction) location.replace(address);
    });
  }

  /**
   * The player, once the server moves it.
   * @returns {Entity | undefined}
   */
  get sailor() {
    return this.prediction?.controlled[0];
  }

  /**
   * Returns about how many seconds pass before steering shows, which is none unless prediction is off.
   * @param {Client} client
   */
  lag(client) {
    return this.sailor && !this.prediction?.enabled ? client.delay + COMMAND_TRIP : 0;
  }

  /** @param {Point} direction */
  steer({ x, y }) {
    if (this.sailor) this.prediction?.setInput(this.sailor, { Move: [x, y] });
  }

  /** @param {Components} components A server that moves sailors declares their state. */
  paint(components) {
    this.#panel.hidden = !components.names.includes("Sailor");
    if (!this.prediction) return;
    const { commands, mispredictions, lastMisprediction: last } = this.prediction.stats;
    const why = last && ` The last was after command ${last.command}: ${last.field} was ${+last.actual.toFixed(3)}, not ${+last.predicted.toFixed(3)}. Cause: ${last.cause}.`;
    setText(this.#tally, `${mispredictions} mispredicted of ${commands - (commands % 10)} commands.${why ?? ""}`);
  }
}
