// Package predict moves entities by a client's commands, in the same way at both ends of a
// connection. It knows no ECS, socket or clock. The browser client has the client's files as
// netsync/web/client/predict-*.js.
//
// Both ends:
//
//   - A [Pawn] is a controlled entity. Its state is words: a [Body], and then the game's own.
//   - A [Stepper] runs one command, for all of a client's pawns.
//   - A [View] is the world at a command's stamp, from the waypoints of a [Source].
//   - An [Easer] keeps a path continuous across a correction or a change of container.
//
// The server:
//
//   - A [Host] runs one client's commands as they come, or idle steps if none do, and reports the result.
//   - A [Playhead] follows the commands at an even pace. Other clients are sent the poses that it passes.
//
// The client:
//
//   - A [Predictor] makes commands, runs them at once, and replays them if the server disagrees.
//   - A [Pacer] says when a command is due, and a [Latch] what its input is.
//   - A [Ledger] matches the effects that were predicted with the server's.
//   - A [Tape] keeps the waypoints that have come, each with its snapshot, and is the client's Source.
//   - An [Avatar] is where an entity is drawn while it is predicted, and on its way back to the waypoints.
package predict
