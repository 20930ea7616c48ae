package region

import (
	"math"
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// course is all of a bot's state, and so what a handover carries: a circle, in
// the world or on a deck.
type course struct {
	Center mgl64.Vec3 `json:"center"`
	Radius float64    `json:"radius"`
	// Phase is the angle at tick 0, and Turn radians a second.
	Phase float64 `json:"phase"`
	Turn  float64 `json:"turn"`
}

func (c course) at(seconds float64) interp.Pose {
	angle := math.Mod(c.Phase+c.Turn*seconds, 2*math.Pi)
	sin, cos := math.Sincos(angle)
	return interp.Pose{
		Position: c.Center.Add(mgl64.Vec3{cos, sin, 0}.Mul(c.Radius)),
		Rotation: interp.ZUp.Yaw(angle + math.Copysign(math.Pi/2, c.Turn)),
	}
}

// walk goes at 1 to 2 units a second, anywhere in a square.
func walk(dice *rand.Rand, center mgl64.Vec3, side float64) course {
	radius := 4 + 8*dice.Float64()
	return course{
		Center: center.Add(mgl64.Vec3{dice.Float64() - 0.5, dice.Float64() - 0.5, 0}.Mul(side)), Radius: radius,
		Phase: 2 * math.Pi * dice.Float64(), Turn: math.Copysign(1+dice.Float64(), dice.Float64()-0.5) / radius,
	}
}

// sail goes round a point at 12 units a second.
func sail(dice *rand.Rand, around mgl64.Vec3) course {
	radius := 15 + 10*dice.Float64()
	return course{Center: around, Radius: radius, Phase: 2 * math.Pi * dice.Float64(), Turn: 12 / radius}
}

// deck is a ship's passengers: two that stand and two that walk.
func deck() [4]course {
	return [...]course{
		{Center: mgl64.Vec3{3, 0, 0}}, {Center: mgl64.Vec3{-3, 1, 0}},
		{Center: mgl64.Vec3{1, 0, 0}, Radius: 1, Turn: 1}, {Center: mgl64.Vec3{-1.5, 0, 0}, Radius: 1, Turn: -0.8},
	}
}
