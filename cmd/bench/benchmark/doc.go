// Package benchmark is the bench command as a function, so that a game can have
// its own systems timed beside the interpolation: see [Main].
package benchmark
