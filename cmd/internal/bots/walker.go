package bots

import "github.com/driftless/driftless/interp"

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
	local := place.Pose
	if place.Aboard {
		local = w.Ship.Path(seconds).Local(local)
	}
	teleported = w.started && place.Leg != w.Place.Leg
	if w.started && !teleported && place.Aboard == w.Place.Aboard && seconds > w.seconds {
		w.Gait.follow(w.Local, local, seconds-w.seconds)
	}
	w.Place, w.Local, w.seconds, w.started = place, local, seconds, true
	return teleported
}
