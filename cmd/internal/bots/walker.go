package bots

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/interp"
)

// A Walker goes along a bot's path, and keeps its gait.
type Walker struct {
	*Bot
	Place Place
	// Local is the pose on the ship's deck while aboard, and else Place's.
	Local interp.Pose
	Gait  Gait

	seconds float64
	started bool
}

// Advance moves on to a later time, and reports whether that was a teleport.
func (w *Walker) Advance(seconds float64) (teleported bool) {
	place := w.Path(seconds)
	local := w.localPose(place, seconds)
	teleported = w.started && place.Leg != w.Place.Leg
	if w.started && !teleported && place.Aboard == w.Place.Aboard && seconds > w.seconds {
		w.Gait.follow(w.Local, local, seconds-w.seconds)
	}
	w.Place, w.Local, w.seconds, w.started = place, local, seconds, true
	return teleported
}

// velocity returns how the bot moves and turns, in the space of Local.
func (w *Walker) velocity() components.Velocity {
	// The path is compared with itself a moment ago, or a moment ahead if the bot
	// has only just teleported, boarded or gone ashore.
	const moment = 0.001 // seconds
	for _, step := range [...]float64{-moment, moment} {
		place := w.Path(w.seconds + step)
		if place.Leg != w.Place.Leg || place.Aboard != w.Place.Aboard {
			continue
		}
		other := w.localPose(place, w.seconds+step)
		// A small rotation's vector part is its axis times half its angle.
		rotation := other.Rotation.Mul(w.Local.Rotation.Inverse())
		return components.Velocity{
			Linear:  withoutNoise(other.Position.Sub(w.Local.Position).Mul(1 / step)),
			Angular: withoutNoise(rotation.V.Mul(math.Copysign(2, rotation.W) / step)),
		}
	}
	return components.Velocity{}
}

// localPose returns the pose on the ship's deck if the place is aboard, and else the place's own.
func (w *Walker) localPose(place Place, seconds float64) interp.Pose {
	if place.Aboard {
		return w.Ship.Path(seconds).Local(place.Pose)
	}
	return place.Pose
}

// withoutNoise drops a velocity that is only rounding error, so that a bot that
// stands on a moving deck reports none.
func withoutNoise(velocity mgl64.Vec3) mgl64.Vec3 {
	if velocity.Len() < 1e-6 {
		return mgl64.Vec3{}
	}
	return velocity
}
