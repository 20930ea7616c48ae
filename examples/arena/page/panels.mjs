import { atWheel, FULL_POUCH } from "./rules.mjs";

/** @import { Client, Entity } from "driftless" */
/** @import { Standing } from "./rules.mjs" */

const NEWS_MILLISECONDS = 4000;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, ...children: (string | Node)[]) => HTMLElement} */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {(id: string, text: string) => void} */
function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** All that the page says in words. */
export class Panels {
  #client;
  #standingOf;
  #shownScores = "";

  /**
   * @param {Client} client
   * @param {(entity: Entity) => Standing | undefined} standingOf
   */
  constructor(client, standingOf) {
    this.#client = client;
    this.#standingOf = standingOf;
  }

  /** @param {string} text */
  announce(text) {
    const line = element("news").appendChild(make("li", text));
    setTimeout(() => line.remove(), NEWS_MILLISECONDS);
  }

  /**
   * @param {Entity | undefined} me
   * @param {number} ammo
   * @param {boolean} steering
   */
  paint(me, ammo, steering) {
    const mine = me && this.#standingOf(me);
    element("health").style.width = `${mine?.Health ?? 0}%`;
    write("ammo", "●".repeat(ammo).padEnd(FULL_POUCH, "○"));
    write("hint", this.#hint(me, steering));
    this.#paintScores(mine?.Name);
  }

  /** @type {(me: Entity | undefined, steering: boolean) => string} */
  #hint(me, steering) {
    const { status, error } = this.#client;
    if (status === "closed") return `Disconnected: ${error?.message ?? "you have left"}. Reload to play again.`;
    if (status !== "connected" || !me) return "Connecting…";
    if (steering) return "W and S work the sails, A and D the rudder. E lets go.";
    if (me.container) return atWheel(me.local.position) ? "Press E to take the wheel" : "";
    return me.position[2] < 0.01 ? "Swim to a ship" : "";
  }

  /** @param {string | undefined} myName */
  #paintScores(myName) {
    const standings = [...this.#client.entities.values()].flatMap((entity) => this.#standingOf(entity) ?? []);
    const rows = standings.sort((a, b) => b.Kills - a.Kills || a.Deaths - b.Deaths).map(({ Name, Kills, Deaths }) => [Name, `${Kills}`, `${Deaths}`]);
    const scores = `${myName} ${rows}`;
    if (scores === this.#shownScores) return;
    this.#shownScores = scores;
    element("scores").replaceChildren(...rows.map((cells) => {
      const row = make("tr", ...cells.map((cell) => make("td", cell)));
      row.classList.toggle("me", cells[0] === myName);
      return row;
    }));
  }
}
