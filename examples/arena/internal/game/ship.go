package game

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// The page's rules.mjs has the same figures.
const (
	// The deck reaches this far from a ship's centre.
	deckLength, deckWidth = 6.0, 2.4
	wheelReach            = 2.0

	cruiseSpeed, throttleSpeed, turnRate = 3.0, 5.0, 0.7
	// Ships that are nearer than berth push each other apart. A current brings one back from beyond the reef.
	berth, reef = 13.0, 32.0
)

var wheel = mgl64.Vec3{-4.5, 0, 0}

// Ship is what a ship's step keeps beside the body.
type Ship struct{ Heading, Speed, Turn float64 }

// Helm is the input of the player at a ship's wheel.
type Helm struct{ Throttle, Rudder int8 }

func stepShip(step *netsync.Step, s *Ship, in Helm) {
	var others []mgl64.Vec3
	for other := range step.All("ship") {
		others = append(others, other.Transform.Position)
	}
	s.sail(step.Body, mgl64.Clamp(float64(in.Throttle), -1, 1), mgl64.Clamp(float64(in.Rudder), -1, 1), others, step.Seconds)
}

// sail also moves a ship that nobody steers.
func (s *Ship) sail(body *netsync.Body, throttle, rudder float64, others []mgl64.Vec3, seconds float64) {
	s.Speed += (cruiseSpeed + throttle*throttleSpeed - s.Speed) * seconds
	s.Turn += (rudder*turnRate - s.Turn) * 3 * seconds
	s.Heading += s.Turn * seconds
	body.Rotation, body.AngularVelocity = interp.ZUp.Yaw(s.Heading), mgl64.Vec3{0, 0, s.Turn}
	body.Velocity = mgl64.Vec3{math.Cos(s.Heading), math.Sin(s.Heading), 0}.Mul(s.Speed)
	for _, other := range others {
		away := body.Position.Sub(other)
		body.Velocity = body.Velocity.Add(away.Mul(max(berth-away.Len(), 0) / 4))
	}
	body.Velocity = body.Velocity.Sub(body.Position.Mul(max(body.Position.Len()-reef, 0) / reef))
	body.Position = body.Position.Add(body.Velocity.Mul(seconds))
}
