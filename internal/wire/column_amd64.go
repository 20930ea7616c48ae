//go:build !purego

package wire

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
	"golang.org/x/sys/cpu"

	"github.com/driftless/driftless/interp"
)

// columnJob holds the kernel's operands. The assembly takes the offsets of its
// fields, and of a Pose's, from the compiler.
type columnJob struct {
	origin [4]float64
	// The kernel repeats each of these across a vector.
	perUnit, stepsInOne, half, one, limit, greatest, toInteger float64
}

// quantiseVectors does as many rows as make whole vectors, and returns how many.
func (c *Precision) quantiseVectors(column []interp.Transform, rows []int32, origin mgl64.Vec3, poses []Pose) int {
	const width = 4
	vectors := len(rows) / width
	if !cpu.X86.HasAVX2 || vectors == 0 {
		return 0
	}
	_, _ = column[rows[0]], column[rows[len(rows)-1]] // the kernel checks no bounds
	job := columnJob{
		origin: origin.Vec4(0), perUnit: c.perUnit, stepsInOne: c.rotation[0],
		half: 0.5, one: 1, limit: maxPart, greatest: math.MaxFloat64,
		// Adding this to a whole number below 2^51 leaves that number in the low bits.
		toInteger: 3 << 51,
	}
	quantiseAVX2(&job, &column[0], &rows[0], &poses[0], vectors)
	return vectors * width
}

//go:noescape
func quantiseAVX2(job *columnJob, column *interp.Transform, rows *int32, poses *Pose, vectors int)
