//go:build !amd64 || purego

package wire

type plainJob struct{}

// readVectors has no kernel on this processor, and leaves every update to plain Go.
func (*Decoder) readVectors(next uint64, at uint) (uint64, uint) { return next, at }
