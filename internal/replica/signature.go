package replica

import (
	"math"
	"math/bits"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

// A signature stands for a resting entity's Transform under one origin. The scanner
// goes on with such an entity only once its signature has changed.
//
// A copy of the Transform would be ten times the size, and a world at rest is bound
// by the memory that it reads. A change goes unnoticed, until the next, about once
// in 2^63 times.
type signature uint64

const (
	// unscanned is for an entity that is attended, or is not replicated.
	unscanned signature = iota
	// moving is for an entity that the scanner must always look at, as it must a passenger.
	moving
)

// keys has one for each number of a Transform.
var keys = [10]uint64{
	0x7ffe779b97f4a7c1, 0xfffb54a32d192ed0, 0x7ffc8b3ee2b9d5a3, 0xfffd1b54a32d192f, 0x7ff9e667f3bcc909,
	0xfffbb67ae8584cab, 0x7ffa54ff53a5f1d3, 0xfffc6ef372fe94f9, 0x7ffd10e527fade69, 0xfff9b05688c2b3e7,
}

// sign returns neither of those two signatures. The seed is that of the origin.
func sign(t *components.Transform, seed uint64) signature {
	sum := seed + mix(t.Position[0], t.Position[1], keys[0], keys[1]) +
		mix(t.Position[2], t.Rotation.W, keys[2], keys[3]) +
		mix(t.Rotation.V[0], t.Rotation.V[1], keys[4], keys[5]) +
		mix(t.Rotation.V[2], t.Scale[0], keys[6], keys[7]) +
		mix(t.Scale[1], t.Scale[2], keys[8], keys[9])
	return signature(sum | 2)
}

// untouchedRows counts the rows before the first that the scanner must look at.
// signatures is by the entities' ids. It is the definition of the assembly.
func untouchedRows(entities []ecs.Entity, transforms []components.Transform, signatures []signature, seed uint64) int {
	for row, e := range entities {
		if int(e.ID()) >= len(signatures) {
			continue
		}
		if was := signatures[e.ID()]; was == moving || was != unscanned && was != sign(&transforms[row], seed) {
			return row
		}
	}
	return len(entities)
}

func seedOf(origin mgl64.Vec3) uint64 {
	return mix(origin[0], origin[1], 0x7ffbe0cd19137e21, 0xfffa1f83d9abfb41) + mix(origin[2], 0, 0x7ffcbbb9d5dc1059, 0xfffe29a292a367cd)
}

// mix folds a 128-bit product. Each key has the bits of a NaN, so no number that can
// be sent cancels its key and thereby hides the other number.
func mix(a, b float64, keyA, keyB uint64) uint64 {
	high, low := bits.Mul64(math.Float64bits(a)^keyA, math.Float64bits(b)^keyB)
	return high ^ low
}
