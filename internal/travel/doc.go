// Package travel is what a server and a mesh say to each other about a client that follows its
// entities to another worker. It knows no socket and no ECS. A move goes:
//
//  1. The client's worker gives it a [Ticket] for the next.
//  2. The client connects there as a visitor. It is sent snapshots, and keeps them unread.
//  3. Once it has all that it sees, the next worker gives it a proof, which it passes on to its own.
//  4. That worker hands its entities over, with the rest of the [Player]. It takes nothing more from
//     the client, says so, and goes on sending snapshots.
//  5. The next worker takes the entities over, and says so. The client reads what it has kept,
//     sends again what has had no answer, and closes its first connection.
//
// For a while the client has had two streams. Its [Screen] joins them, and the next worker's [Arrival] mends the seam.
package travel
