/** @import { Reader } from "./decoder.js" */
/** @import { World } from "./world.js" */

/**
 * What each object of a client's `use` option does as a connection begins: it may take
 * over parts of the reader, name features in the address, and send messages. A game that imports no
 * extension ships none of their code.
 * @type {WeakMap<object, (reader: Reader, world: World, address: URL, send: (message: Uint8Array<ArrayBuffer>) => void) => void>}
 */
export const extensions = new WeakMap();

/**
 * @param {URL} address
 * @param {string} name
 */
export function nameFeature({ searchParams }, name) {
  searchParams.set("features", [...new Set(searchParams.get("features")?.split(",")).add(name)].join());
}
