// Package ws pumps packets through a websocket. It knows nothing of what is in
// them.
//
// A [Line] is one end of a connection: a [Queue] of packets that are to leave,
// a [Receiver] for those that arrive, and the reason why it closed. It has no
// goroutine, so a test can carry its packets by hand. A [Socket] carries them
// over a websocket, and a [Server] makes sockets from HTTP requests. A [Detour] can take them another way.
package ws
