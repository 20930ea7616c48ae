// Package datagram carries a websocket's packets, in order and without loss, over datagrams that may be lost,
// repeated or reordered. It has no lock, clock or socket. The browser client has the same in datagram-*.js.
//
// The websocket stays open as the stream, a second path that is slow after a loss but never fails alone.
// Each [Endpoint] does this for its own direction:
//
//  1. It sends probes until enough of them are answered, and then trusts datagrams.
//  2. It sends an empty message on the stream. From there on its packets are records, cut into numbered pieces.
//  3. A piece goes in a datagram, with up to two more copies if the other end has measured loss and the link has room. One that is
//     missing even so is sent again.
//  4. What does not fit the congestion window goes on the stream, so no datagram waits in a queue.
//  5. If acknowledgements stop, all that is outstanding goes on the stream, and it starts again from 1.
//
// docs/protocol.md has the format.
package datagram
