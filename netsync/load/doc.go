// Package load gives a game a load simulation of its own. The game writes its bot as one function,
// and [Main] is the whole command: thousands of light clients, simulated links, churn, a ramp,
// thresholds, JSON, and a report that finds the worst moments.
//
// The bots play on a server at a URL, or in the game's own world: over loopback sockets, or in
// virtual time, where a seed always gives the same figures.
package load
