// Package bots moves entities along paths that are known exactly, so that what
// a client draws can be held against the truth.
//
// A [Path] is a function of time: a named pattern, a track of a motion file, or
// a ship or passenger of a [Ferry]. A [Crowd] plays paths on a server, and a
// [Pilot] plays one as a client's own player. Up is +Z.
package bots
