// Package restamp moves a sender's timestamps onto another timeline, so that
// its waypoints can be forwarded as they are instead of buffered and resampled.
//
// That takes two steps, because the loop at either end may not keep time:
//
//   - A [Source] turns one sender's stamp into the time, on the receiver's clock,
//     at which the waypoint is due. It adds an [Offset], and goes by the arrival
//     while the stamps do not keep time.
//   - The [Pace] turns that time into a tick, at the rate at which ticks really pass.
package restamp
