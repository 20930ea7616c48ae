//go:build !amd64 || purego

package wire

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// quantiseVectors has no kernel on this processor, and leaves every row to plain Go.
func (*Precision) quantiseVectors([]interp.Transform, []int32, mgl64.Vec3, []Pose) int { return 0 }
