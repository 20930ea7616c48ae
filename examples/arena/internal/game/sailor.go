package game

import (
	"math"
	"strconv"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// The page's rules.mjs has the same figures.
const (
	runSpeed, swimSpeed = 7.0, 5.0
	jumpSpeed, gravity  = 7.0, 18.0
	// A grip is the share of the way to its wanted velocity that a sailor goes in a second, at first.
	groundGrip, airGrip = 12.0, 0.8

	fullPouch, grenadeCost = 6, 3
	// These are counted in steps.
	reloadSteps, refillSteps = 18, 50

	musketRange, sailorRadius = 24.0, 0.6
	throwRange, fuseSeconds   = 20.0, 1.0
)

// Sailor is what a step keeps beside the body. Only the sailor's own player is sent it, so Ammo is private.
type Sailor struct {
	Airborne bool
	Ammo     int
	// Reload counts down to the next shot, and Refill up to the next round.
	Reload, Refill int
}

// Orders is a player's input. Its directions are in the world.
type Orders struct {
	Move [2]float64 `net:"precision=0.02"`
	// Aim is from the sailor to the pointer.
	Aim              [2]float64 `net:"precision=0.05"`
	Fire             bool
	Jump, Throw, Use bool `net:"press"`
}

// stepSailor runs at the server, and ahead of it at the sailor's own client.
func stepSailor(step *netsync.Step, s *Sailor, in Orders) {
	s.move(step, in)
	s.fight(step, in)
	if in.Use && step.Body.Container != 0 && step.Body.Position.Sub(wheel).Len() < wheelReach {
		step.Emit("wheel", nil)
	}
}

func (s *Sailor) move(step *netsync.Step, in Orders) {
	body, speed, grip := step.Body, runSpeed, groundGrip
	if s.Airborne {
		grip = airGrip
	} else if body.Container == 0 {
		speed = swimSpeed
	}
	way := underfoot(step, in.Move)
	for i := range 2 {
		body.Velocity[i] += (way[i]*speed/max(way.Len(), 1) - body.Velocity[i]) * grip * step.Seconds
	}
	if in.Jump && !s.Airborne {
		step.Board(0) // it flies on with the deck's velocity
		s.Airborne, body.Velocity[2] = true, jumpSpeed
	}
	if s.Airborne {
		body.Velocity[2] -= gravity * step.Seconds
	}
	body.Position = body.Position.Add(body.Velocity.Mul(step.Seconds))
	if body.Position[2] <= 0 {
		s.Airborne, body.Position[2], body.Velocity[2] = false, 0, 0
		findFooting(step)
	}
	if in.Aim != [2]float64{} {
		facing := underfoot(step, in.Aim)
		body.Rotation = interp.ZUp.Yaw(math.Atan2(facing[1], facing[0]))
	}
}

// underfoot turns a direction in the world into one on the ship that the sailor stands on, if any.
func underfoot(step *netsync.Step, direction [2]float64) mgl64.Vec3 {
	way := mgl64.Vec3{direction[0], direction[1], 0}
	if ship, ok := step.Sample(step.Body.Container); ok {
		return ship.Transform.Rotation.Conjugate().Rotate(way)
	}
	return way
}

// findFooting keeps a sailor within its ship's rail, and has a swimmer climb aboard.
func findFooting(step *netsync.Step) {
	if body := step.Body; body.Container != 0 {
		body.Position[0] = mgl64.Clamp(body.Position[0], -deckLength, deckLength)
		body.Position[1] = mgl64.Clamp(body.Position[1], -deckWidth, deckWidth)
		return
	}
	for ship := range step.All("ship") {
		at := ship.Transform.Pose().Local(step.World()).Position
		if math.Abs(at[0]) < deckLength && math.Abs(at[1]) < deckWidth && step.Board(ship.ID) {
			return
		}
	}
}

func (s *Sailor) fight(step *netsync.Step, in Orders) {
	s.Reload = max(s.Reload-1, 0)
	if s.Ammo < fullPouch && s.Reload == 0 {
		s.Refill++
	}
	if s.Refill >= refillSteps {
		s.Ammo, s.Refill = s.Ammo+1, 0
	}
	switch {
	case in.Throw && s.Ammo >= grenadeCost:
		s.Ammo -= grenadeCost
		throw(step, in.Aim)
	case in.Fire && s.Ammo > 0 && s.Reload == 0:
		s.Ammo, s.Reload = s.Ammo-1, reloadSteps
		step.Emit("shot", strconv.AppendUint(nil, target(step), 10))
	}
}

// target returns the first sailor in the line of fire, or 0. A step sees the others where the
// shooter drew them, and that is all the lag compensation there is to do.
func target(step *netsync.Step) uint64 {
	muzzle, hit, nearest := step.World(), uint64(0), musketRange
	for other := range step.All("sailor") {
		at := muzzle.Local(other.Transform.Pose()).Position
		if at[0] > 0 && at[0] < nearest && math.Abs(at[1]) < sailorRadius {
			hit, nearest = other.ID, at[0]
		}
	}
	return hit
}

func throw(step *netsync.Step, aim [2]float64) {
	share := throwRange / max(math.Hypot(aim[0], aim[1]), throwRange) / fuseSeconds
	step.Spawn(netsync.Projectile{
		Kind: "grenade", Position: step.World().Position, Seconds: fuseSeconds,
		Velocity:     mgl64.Vec3{aim[0] * share, aim[1] * share, gravity * fuseSeconds / 2},
		Acceleration: mgl64.Vec3{0, 0, -gravity},
	})
}
