package bots

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// The viewer has these figures, and the step function, in sailor.js.
const (
	sailorSpeed = 14.0
	// grip is the share of the way to its wanted velocity that a sailor goes in a second, at first.
	grip               = 8.0
	jumpSpeed, gravity = 5.0, 20.0
	// The deck reaches this far from a ship's centre. railSlack keeps one on the rail from leaving at once.
	deckLength, deckWidth, railSlack = 4.0, 2.0, 0.3
)

// Sailor is the state of a player that the server moves.
type Sailor struct{ Airborne bool }

// Orders is a sailor's input.
type Orders struct {
	// Move is a direction in the world.
	Move [2]float64 `net:"precision=0.02"`
	Jump bool       `net:"press"`
}

// StepSailor walks and jumps. A sailor that stands on a ship's deck rides it.
func StepSailor(step *netsync.Step, s *Sailor, in Orders) {
	body := step.Body
	if s.Airborne {
		body.Velocity[2] -= gravity * step.Seconds
	} else {
		walk(step, in)
	}
	if in.Jump && !s.Airborne {
		step.Board(0)
		s.Airborne, body.Velocity[2] = true, jumpSpeed
	}
	body.Position = body.Position.Add(body.Velocity.Mul(step.Seconds))
	if body.Position[2] <= 0 {
		s.Airborne, body.Position[2], body.Velocity[2] = false, 0, 0
		step.Board(deckUnder(step))
	}
}

func walk(step *netsync.Step, in Orders) {
	body, way := step.Body, mgl64.Vec3{in.Move[0], in.Move[1], 0}
	way = way.Mul(sailorSpeed / max(way.Len(), 1))
	if ship, ok := step.Sample(body.Container); ok {
		way = ship.Transform.Rotation.Conjugate().Rotate(way)
	}
	body.Velocity = body.Velocity.Add(way.Sub(body.Velocity).Mul(grip * step.Seconds))
	if in.Move != [2]float64{} {
		body.Rotation = interp.ZUp.Yaw(math.Atan2(way[1], way[0]))
	}
}

// deckUnder returns the ship that a sailor stands on, or 0.
func deckUnder(step *netsync.Step) uint64 {
	covers := func(at mgl64.Vec3, slack float64) bool {
		return math.Abs(at[0]) < deckLength+slack && math.Abs(at[1]) < deckWidth+slack
	}
	if step.Body.Container != 0 && covers(step.Body.Position, railSlack) {
		return step.Body.Container
	}
	here := step.World()
	for ship := range step.All("ship") {
		if covers(ship.Transform.Pose().Local(here).Position, 0) {
			return ship.ID
		}
	}
	return 0
}
