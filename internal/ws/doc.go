// Package ws pumps packets through a websocket. It knows nothing of what is in
// them.
//
// A [Line] is one end of a connection: a [Queue] of packets that are to leave,
// a [Receiver] for those that arrive, and the reason why it closed. It has no
// goroutine, so a test can carry its packets by hand. A [ClientSocket] or a
// [ServerSocket] carries them over a websocket, and a [Server] makes the latter
// from HTTP requests.
//
// A socket has one goroutine, which reads. A server's packets leave in three steps:
//
//  1. [Line.SendAt] queues them, and adds the line to the batch of that time.
//  2. When the batch is due, one goroutine writes to each of its sockets in turn,
//     with a system call that never waits.
//  3. What the kernel has no room for, and all that goes through TLS or a
//     converter, is written by a goroutine that the socket has for just that long.
//
// So a client that does not read holds up neither the sender nor another client.
package ws
