// Package control ties package predict to a world, at both ends.
//
//   - A [Rule] is a step function, with the arche component that is its state.
//   - A [Set] holds a server's controlled entities. Each tick it gives other clients their poses.
//   - A [Controller] is one client's share of that. It takes in what the game has changed, runs the
//     client's commands, and writes the results to the world.
//   - A [Client] draws a client's predicted entities and projectiles in its world, and lists their events.
package control
