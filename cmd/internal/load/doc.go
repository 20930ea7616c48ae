// Package load runs a [Scenario] and measures it.
//
// A run has up to three parts. The stage (stage.go) is the server with its own
// bots. The players each move one entity and receive those around them: light
// websocket clients in real time (fleet.go, player.go), or whole clients in
// virtual time (virtual.go). The observer (observer.go) is one ordinary client
// that draws 60 frames a second and holds them against the true paths
// (truth.go). [Run] gives a [Result] with its verdict, and [Ramp] repeats runs
// to find how many clients hold.
package load
