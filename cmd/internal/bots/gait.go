package bots

import (
	"errors"
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// The names of the variables that a bot carries.
const (
	SpeedName     = "speed"
	DirectionName = "direction"
	SprintingName = "sprinting"
	CycleName     = "cycle"
)

const (
	sprintSpeed = 6.0
	stride      = 1.5
	// maxCadence keeps a cycle under half a turn an update at the lowest send
	// rate, since a loop is interpolated the short way.
	maxCadence = 2.0
)

// Gait is what a game would animate a bot by.
type Gait struct {
	// Speed and Direction are relative to the deck for a passenger. They are
	// kept to 1/256, as a game would, so that a steady one is not sent again.
	Speed, Direction float64
	Sprinting        bool
	// Cycle is the place in the walking animation, from 0 to 1.
	Cycle float64
}

// follow brings the gait up to date with a step that took some seconds.
func (g *Gait) follow(from, to interp.Pose, seconds float64) {
	coarse := func(v float64) float64 { return math.Round(v*256) / 256 }
	step := to.Position.Sub(from.Position)
	g.Speed = coarse(step.Len() / seconds)
	g.Sprinting = g.Speed > sprintSpeed
	if g.Speed > 0 {
		g.Direction = coarse(math.Atan2(step[1], step[0]))
		g.Cycle = math.Mod(g.Cycle+min(g.Speed/stride, maxCadence)*seconds, 1)
	}
}

// Declare declares a gait's variables on a server.
func Declare(s *systems.InterpolationSystem) error {
	var errs [4]error
	_, errs[0] = systems.NewVar[float64](s, SpeedName, interp.Number, interp.Simulation)
	_, errs[1] = systems.NewVar[float64](s, DirectionName, interp.Angle, interp.Simulation)
	_, errs[2] = systems.NewVar[bool](s, SprintingName, interp.Step, interp.Simulation)
	_, errs[3] = systems.NewVar[float64](s, CycleName, interp.Loop, interp.Animation)
	return errors.Join(errs[:]...)
}

type variables struct {
	speed, direction, cycle *systems.Var[float64]
	sprinting               *systems.Var[bool]
}

// findVariables returns nil unless all of a gait's variables are declared.
func findVariables(s *systems.InterpolationSystem) *variables {
	var v variables
	var errs [4]error
	v.speed, errs[0] = systems.FindVar[float64](s, SpeedName)
	v.direction, errs[1] = systems.FindVar[float64](s, DirectionName)
	v.sprinting, errs[2] = systems.FindVar[bool](s, SprintingName)
	v.cycle, errs[3] = systems.FindVar[float64](s, CycleName)
	if errors.Join(errs[:]...) != nil {
		return nil
	}
	return &v
}

// set writes a gait to an entity. With no variables it does nothing.
func (v *variables) set(e ecs.Entity, g *Gait) error {
	if v == nil {
		return nil
	}
	return errors.Join(v.speed.Set(e, g.Speed), v.direction.Set(e, g.Direction), v.sprinting.Set(e, g.Sprinting), v.cycle.Set(e, g.Cycle))
}
