// What a predictor does with the server's word.

import { wellFormed } from "./format.js";
import { firstDifference, Pawn } from "./predict-pawn.js";
import { MAX_CONTROLS, Stamp } from "./predict-wire.js";

/** @import { Control, StepFunction } from "./predict-pawn.js" */
/** @import { Predictor } from "./predict-predictor.js" */

/**
 * A state that the client had predicted otherwise than the server made it. The causes are those of Go's `netsync.Misprediction`.
 * @typedef {object} Misprediction
 * @property {number} command
 * @property {number} id
 * @property {string} field The first that differs.
 * @property {number} predicted
 * @property {number} actual
 * @property {"stall" | "server" | "control" | "refused" | "move" | "impure" | "unknown"} cause
 */

/**
 * In the order of a state's bits.
 * @type {Misprediction["cause"][]}
 */
const CAUSES = ["stall", "server", "control", "refused", "move"];
/** The seconds of commands that are kept. */
const HISTORY_SECONDS = 2;

/**
 * Takes a control, with the game's step function of that name.
 * @param {Predictor} predictor
 * @param {Control} control
 * @param {StepFunction} step
 */
export function declare(predictor, control, step) {
  const { declared, pacer } = predictor, rate = control.step_rate, known = declared.get(control.control);
  wellFormed(rate >= 10 && rate <= 240 && Array.isArray(control.presses) && declared.size < 4 * MAX_CONTROLS && (!declared.size || rate === pacer.rate));
  if (!declared.size) {
    pacer.rate = rate;
    predictor.stepper.seconds = 1 / rate;
    predictor.stamps = Array.from({ length: Math.floor(HISTORY_SECONDS * rate) + 4 }, () => new Stamp());
  }
  if (known) known.told.fill(0);
  else declared.set(control.control, new Pawn(control, step, predictor.stamps.length));
}

/** @param {Predictor} predictor */
export function reconcile(predictor) {
  const { report, pacer, view } = predictor, { number } = report;
  // It starts afresh from a state that follows from no commands of its own.
  const afresh = !view.pawns.length || (report.idle && !predictor.waiting) || number > predictor.newest || number < predictor.acked;
  const differs = compare(predictor, Math.min(Math.max(number, predictor.acked), predictor.newest), afresh), changed = reassign(predictor);
  predictor.heard = false;
  predictor.waiting = report.idle;
  predictor.acked = number;
  report.causes = 0;
  if (afresh) {
    predictor.ledger.doubt();
    pacer.set(report);
    predictor.newest = predictor.sent = number;
  }
  if (afresh || pacer.hear(report)) {
    predictor.resumeAt = predictor.current;
    predictor.drawnClock = pacer.clock;
  }
  if (!differs && !changed && !afresh) return;
  predictor.broken = true;
  for (const pawn of view.pawns) pawn.state.set(pawn.told);
  // The server may have answered steps that the frames have yet to get through.
  for (let kept = Math.max(Math.min(predictor.current - 1, number), number - 2); kept <= number; kept++) predictor.keep(kept);
  for (let again = number + 1; again <= predictor.newest; again++) {
    replay(predictor, again);
    predictor.keep(again);
  }
}

/**
 * Runs a command again, with no effects.
 * @param {Predictor} predictor
 * @param {number} number
 */
function replay(predictor, number) {
  let stamped = number;
  while (predictor.stampAt(stamped).skipped) stamped++;
  predictor.view.aim(predictor.stampAt(stamped));
  predictor.run(number);
}

/**
 * @param {Pawn} pawn
 * @param {Float64Array} predicted
 * @param {Float64Array} actual
 */
function differenceOf(pawn, predicted, actual) {
  const part = firstDifference(predicted, actual);
  return part < 0 ? null : { id: pawn.id, field: pawn.fieldOf(part), predicted: pawn.valueIn(predicted, part), actual: pawn.valueIn(actual, part) };
}

/**
 * Says whether the server's state differs from the one predicted for a command, and tells why.
 * @param {Predictor} predictor
 * @param {number} number
 * @param {boolean} afresh
 */
function compare(predictor, number, afresh) {
  const { report } = predictor;
  for (const pawn of predictor.view.pawns) {
    const difference = differenceOf(pawn, pawn.stateAt(number), pawn.told);
    if (!difference || !report.controls.includes(pawn.control)) continue;
    const cause = CAUSES.find((_, bit) => (report.causes | +afresh) & (1 << bit));
    predictor.mispredicted((!cause && findImpurity(predictor, number)) || { command: report.number, ...difference, cause: cause ?? "unknown" });
    return true;
  }
  return false;
}

/**
 * Runs the commands up to a number again, to see whether they give what they did.
 * @param {Predictor} predictor
 * @param {number} until
 * @returns {Misprediction | null}
 */
function findImpurity(predictor, until) {
  for (let command = predictor.acked + 1; command <= until; command++) {
    replay(predictor, command);
    for (const pawn of predictor.view.pawns) {
      const difference = differenceOf(pawn, pawn.stateAt(command), pawn.state);
      if (difference) return { command, ...difference, cause: "impure" };
    }
  }
  return null;
}

/**
 * Takes on the pawns that the server lists, and says whether those have changed.
 * @param {Predictor} predictor
 */
function reassign({ report: { controls }, declared, view, ledger }) {
  let same = declared.size === controls.length && view.pawns.length === controls.length;
  for (let n = 0; same && n < controls.length; n++) same = view.pawns[n].control === controls[n];
  if (same) return false;
  // An entity that is given again at once has the same steps, so its effects may yet be confirmed.
  for (const { id } of view.pawns) if (!controls.some((control) => declared.get(control)?.id === id)) ledger.cancel(-1, id);
  for (const control of declared.keys()) if (!controls.includes(control)) declared.delete(control);
  view.pawns = controls.map((control) => /** @type {Pawn} */ (declared.get(control)));
  return true;
}
