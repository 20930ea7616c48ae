// Package replica connects the entities of a world to a sender and an interest
// map. It decides whose poses are sent, and reads them once for all clients.
//
//   - A [Set] holds the replicated entities. Its [Directory] turns entities into
//     the indexes that the other parts use.
//   - [Set.Capture] reads them at each send. A scanner goes through arche's
//     columns and deals with what simply moves or rests. The rest are attended to
//     one at a time, by the code that defines what the scanner does.
//   - An entity that the game moves only now and then has [Set.SetMoveRate], and is drawn
//     that much later. [Set.TickOf] gives its events the same delay.
//   - [Components] reads the game's own components at every tick, by comparing their columns with copies.
//   - An [Owner] is what one client moves, and a [Relay] takes in its poses.
package replica
