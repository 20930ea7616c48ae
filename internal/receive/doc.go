// Package receive turns decoded messages into a world. A recording, a live
// connection and a neighbouring worker all enter through its [Receiver], which
// is why a replay draws the very frames that a client drew.
//
// The receiver gives each lifetime of a network id an entity of its own, feeds
// the playout clock, and puts spawns, despawns and events on the interpolation
// system's timeline.
package receive
