// Package interest works out who sees what: positions and foci go in, and what
// has entered and left a viewer's sight comes out. Entities are small indexes,
// where 0 is none, and places are absolute positions on the ground.
//
// Tell a [Map] where each entity is as it moves, and call [Map.Look] for each
// viewer at each send. A look costs as much as there is near that viewer.
package interest
