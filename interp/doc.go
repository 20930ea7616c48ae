// Package interp turns a few late, uneven waypoints a second into smooth
// motion. It knows no ECS, no sockets and no wall clock.
package interp
