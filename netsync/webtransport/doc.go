// Package webtransport lets a server and its clients use datagrams beside their websocket, so that a
// lost packet costs one update and not a stall. A program that does not import it links no QUIC.
//
//   - On the server: [Listen].
//   - On a Go client: [Enable], before it dials.
//   - In a browser: the extension Datagrams.
//
// A client plays over its websocket at once. It moves to datagrams when they prove to work, and back if they
// stop, and loses nothing either way. The game sees no difference, except in netsync's statistics.
package webtransport
