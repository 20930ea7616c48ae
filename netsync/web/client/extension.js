/** @import { Connection, SocketClass } from "./connection.js" */
/** @import { ClientOptions } from "./settings.js" */
/** @import { Reader } from "./decoder.js" */
/** @import { World } from "./world.js" */

/** @typedef {(message: string | Uint8Array<ArrayBuffer>) => void} Send */

/**
 * What each object of a client's `use` option does as a connection begins: it may take
 * over parts of the reader, name features in the address, send messages, act on the connection, and return a class for
 * the socket. A game that imports no extension ships none of their code.
 * @type {WeakMap<object, (reader: Reader, world: World, address: URL, send: Send, options: ClientOptions, connection: Connection) => SocketClass | void>}
 */
export const extensions = new WeakMap();

/**
 * @param {URL} address
 * @param {string} name
 */
export function nameFeature({ searchParams }, name) {
  searchParams.set("features", [...new Set(searchParams.get("features")?.split(",")).add(name)].join());
}
