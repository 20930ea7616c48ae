// Chooses the short names. Properties that never meet on one object share a
// name, since the fewer letters the code uses, the better it compresses.

/** The letters that a minifier gives to variables, the commonest first. */
export const LETTERS = [..."tiesnoahrcfldupwymgbxvkMNRAOIEjSzPTqLCDUBF_JVKHWXGQYZ"];
const NAMES = [...LETTERS, ...LETTERS.flatMap((first) => LETTERS.map((second) => first + second))];

/**
 * Says whether none of a label's rivals has a name.
 * @param {string} name
 * @param {Set<string>} rivals
 * @param {Record<string, string>} names
 */
export const isFree = (name, rivals, names) => ![...rivals].some((rival) => rival === name || names[rival] === name);

/**
 * Gives each label the name that is preferred for it if that is free, and otherwise the first that is.
 * @param {Map<string, Set<string>>} rivals
 * @param {Record<string, string>} preferred
 * @returns {Record<string, string>}
 */
export function chooseNames(rivals, preferred) {
  const names = {};
  for (const [label, others] of rivals) if (preferred[label] && isFree(preferred[label], others, names)) names[label] = preferred[label];
  for (const [label, others] of rivals) names[label] ??= NAMES.find((name) => isFree(name, others, names));
  return names;
}
