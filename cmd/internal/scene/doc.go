// Package scene is the game that "headless run" plays in a load simulation. Every path in it is known exactly.
//
// The stage (stage.go) is the server with its own bots, or a mesh of workers (workers.go). The players each
// move one entity through a relay (players.go), or are moved by the server and predict that (sailors.go). The
// observer is a spectator, whose frames are held against the true paths (truth.go).
package scene
