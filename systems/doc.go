// Package systems connects an arche world to the interpolation in package
// interp. It links no sockets, so it works with any transport.
//
//   - To move remote entities, add an [InterpolationSystem] and feed it with
//     [InterpolationSystem.AddWaypoint], [InterpolationSystem.AddWaypoints], or an
//     [Inbox] from another goroutine.
//   - To put spawns, despawns and events on the timeline of the poses, use
//     [InterpolationSystem.Schedule], and read [InterpolationSystem.Events].
//   - To put the game's own entity on a ship, call [InterpolationSystem.Board].
//   - To move the origin, call [InterpolationSystem.Shift] or add a [Recenter].
//   - To interpolate values of your own, declare a [Var].
//   - To see the world as it was, keep a [History].
//   - To learn why something does not move, call [InterpolationSystem.Explain].
package systems
