// Package interp turns a few late, uneven waypoints a second into smooth motion.
// It knows no ECS, no sockets and no wall clock, and can be used by itself.
//
//   - To buffer waypoints, make a [Store] and call [Store.Push], or
//     [Store.PushBatch] for a whole snapshot.
//   - To draw a frame, call [Store.Update]. To ask about one entity at any tick,
//     call [Store.Sample].
//   - To choose the render tick from arrival times, use a [Clock].
//   - To choose the curve, extrapolation and correction, see [Config]. For one
//     entity, call [Store.SetMaxExtrapolation].
//   - To keep guessed poses out of walls, call [Store.Constrain].
//   - To put an entity on a ship, set [Waypoint.Container]. For a ship that the
//     game moves itself, see [Store.Note].
//   - To move the origin, call [Store.Shift].
//   - To interpolate other values, see [Store.Declare].
//   - To learn why something does not move, call [Store.Explain] or [Store.Stats].
//
// Ticks may have a fraction, angles are radians and velocities are per second.
package interp
