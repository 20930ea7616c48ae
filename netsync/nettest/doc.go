// Package nettest tests a game on bad links without needing one.
//
// A [Link] describes a connection: by name or by figures with [ParseLink], or
// as a recorded Mahimahi trace with [ReadTrace]. It behaves as TCP does.
// Everything arrives, in order, and a loss shows as a stall. It can carry
// datagrams too, which it loses, reorders and repeats.
//
// A [Harness] steps a server and its clients over such links in virtual time,
// on the caller's goroutine, so that an hour takes seconds and a seed always
// gives the same result. It can step any world off its declared rate, pause it,
// and freeze a client as a browser freezes a tab. [Link.Dialer] puts a link on a
// real websocket instead, and [Link.ListenPacket] on real datagrams.
package nettest
