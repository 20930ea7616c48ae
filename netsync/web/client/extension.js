/** @import { Reader } from "./decoder.js" */
/** @import { World } from "./world.js" */

/**
 * What each object of a client's `use` option does as a connection begins: it may take
 * over parts of the reader, and name features in the address. A game that imports no
 * extension ships none of their code.
 * @type {WeakMap<object, (reader: Reader, world: World, address: URL) => void>}
 */
export const extensions = new WeakMap();
