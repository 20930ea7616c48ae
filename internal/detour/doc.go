// Package detour sends a line's packets by datagrams, when those work. It puts a [datagram.Endpoint] between
// the line and its websocket, with a lock and a clock, and knows nothing of QUIC.
//
//  1. A client names the feature "datagrams". A server that has [Offers] starts a [Detour] on its line, and sends an [Offer].
//  2. The client's [Dial] function connects with the offer's ticket. Each end attaches the result as its [Path].
//  3. Package datagram does the rest. A path may be lost, and another attached, at any time.
package detour
