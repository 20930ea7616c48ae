package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
)

// A server reads its own entities back at every turn, and takes any difference for the game's doing.
func TestABodyThatHasBeenRoundedRoundsToTheSameWords(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	vector := func(size float64) mgl64.Vec3 {
		return mgl64.Vec3{dice.NormFloat64(), dice.NormFloat64(), dice.NormFloat64()}.Mul(size)
	}
	for range 10000 {
		b := Body{vector(1e7), mgl64.Quat{V: vector(1), W: dice.NormFloat64()}, vector(10), vector(1), dice.Uint64N(1 << 53)}
		first, second := make([]int64, BodyParts), make([]int64, BodyParts)
		b.Write(first)
		b.Read(first)
		b.Write(second)
		if !slices.Equal(first, second) || math.Abs(b.Rotation.Len()-1) > 1e-6 {
			t.Fatalf("%v became %v", first, second)
		}
	}
}

func TestABodyThatIsNotFiniteNamesItsPartAndChangesNothing(t *testing.T) {
	b, state := Body{Position: mgl64.Vec3{1, 2, 3}, Velocity: mgl64.Vec3{0, math.NaN(), 0}}, make([]int64, BodyParts)
	if bad := b.Write(state); bad < 0 || bodyPartNames[bad] != "Velocity[1]" || slices.Max(state) != 0 {
		t.Errorf("part %d is bad, and the state is %v", bad, state)
	}
}
