// Package session keeps track of a server's players across their connections.
// It knows no world and no socket, and time is an argument.
//
//   - [Admission] lets a connection in, or gives a [Refusal].
//   - A [Session] is a player's place, and its [Allowance] what it may still send.
//   - [Absences] chooses which abandoned sessions to evict.
//   - [Resumption] decides where a player's next connection carries on from.
//   - [Sequence] drops the inputs and events that a resuming client repeats.
//   - [Outbox] is the one part that a client has: it keeps what it may repeat.
//   - [RoundTrip] smooths the times that pings take.
package session
