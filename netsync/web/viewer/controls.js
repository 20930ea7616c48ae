import { find } from "./page.js";

/** @import { Client, Playback } from "../client/driftless.js" */
/** @import { Weather } from "./link.js" */

const STALL = 1000;

/**
 * Applies the settings form, now and whenever it changes.
 * @param {Client} client
 * @param {Weather} weather
 */
export function connectControls(client, weather) {
  const form = find("#settings", HTMLFormElement);
  const apply = () => {
    const { link, sendRate, interp, ...choices } = Object.fromEntries(new FormData(form));
    weather.name = `${link}`;
    client.setPlayback({ .../** @type {Playback} */ (choices), sendRate: +sendRate, interp: +interp / 1000, interpRatio: 0 });
    find("#fixed", HTMLElement).hidden = choices.delay !== "fixed";
    find("#fixed output", HTMLOutputElement).value = `${interp} ms`;
  };
  form.addEventListener("input", apply);
  apply();

  find("#stall", HTMLElement).addEventListener("click", () => weather.stall(STALL));
  find("#shift", HTMLElement).addEventListener("click", () => {
    const far = () => (Math.random() < 0.5 ? -100 : 100) * Math.ceil(10 + Math.random() * 40);
    client.shift(client.settings.up === "y" ? [far(), 0, far()] : [far(), far(), 0]);
  });
}
