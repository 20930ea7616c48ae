package predict

import "math"

// Times are in seconds.
const (
	// A correction is eased out in correctionSeconds, and so is what a crossing leaves.
	correctionSeconds = 0.25
	// An entity takes takeSeconds to come forward to its prediction, and returnSeconds to fall back to its waypoints.
	takeSeconds, returnSeconds = 0.5, 1.0
	// A projectile that the server has confirmed is given up if it has no waypoints after lostSeconds.
	lostSeconds = 3.0
)

// Avatar is where a client draws an entity that it predicts, or has until lately.
type Avatar struct {
	// ID is 0 for a projectile that the server has yet to confirm.
	ID    uint64
	Place Place

	easer Easer
	// pawn is what it last followed, or nil for the waypoints.
	pawn *PredictedPawn
	// A projectile has flown for age seconds. It has gone the share handed of the way to its waypoints,
	// which takes handSeconds in all.
	projectile               *Projectile
	age, handed, handSeconds float64
	confirmedAt              float64
}

// NewProjectile returns the avatar of a projectile that has just been spawned.
func NewProjectile(p *Projectile) *Avatar {
	a := &Avatar{projectile: p}
	a.Place.Position, a.Place.Rotation = p.Position, p.Rotation
	return a
}

// Confirm gives a projectile its network id.
func (a *Avatar) Confirm(id uint64) { a.ID, a.confirmedAt = id, a.age }

// Crosses reports whether following a pawn would take it into another container. That
// needs the containers' avatars to have been drawn.
func (a *Avatar) Crosses(pawn *PredictedPawn) bool { return pawn != nil && a.easer.Crosses(pawn.Place) }

// Outcome is what is to become of an avatar.
type Outcome uint8

const (
	// Stays is for an avatar that is needed in the next frame.
	Stays Outcome = iota
	// Returned says that it is on its waypoints, which can draw it from here.
	Returned
	// Lost says that it has no waypoints to go back to.
	Lost
)

// Draw moves it on by a frame. It follows the pawn, or with nil goes back to the waypoints of the view.
func (a *Avatar) Draw(pawn *PredictedPawn, broken bool, seconds float64, view *View, hulls Places) Outcome {
	if a.projectile != nil && pawn == nil {
		return a.fly(seconds, view)
	}
	if pawn == nil {
		return a.fallBack(seconds, view, hulls)
	}
	if a.pawn == nil {
		// It sets off from where the waypoints have it in this very frame.
		if received, ok := view.Received(a.ID); ok {
			a.easer.Follow(received, a.easer.teleports, seconds, correctionSeconds, hulls)
		}
		a.projectile, seconds = nil, 0
		a.easer.Break(takeSeconds)
	}
	if a.pawn != pawn {
		// A new pawn counts teleports afresh, so only the waypoints tell of one on the way to it.
		a.easer.Recount(pawn.Teleports)
		if _, jumps := view.landing(a.ID); jumps {
			a.easer = Easer{}
		}
	}
	if broken {
		a.easer.Break(correctionSeconds)
	}
	a.pawn, a.Place = pawn, a.easer.Follow(pawn.Place, pawn.Teleports, seconds, correctionSeconds, hulls)
	return Stays
}

func (a *Avatar) fallBack(seconds float64, view *View, hulls Places) Outcome {
	received, ok := view.Received(a.ID)
	if !ok {
		return Returned
	}
	if landing, jumps := view.landing(a.ID); jumps {
		// It may have shown the teleport already, so it waits at the far end for the waypoints.
		a.pawn, a.easer, a.Place = nil, Easer{}, landing
		return Stays
	}
	if a.pawn != nil {
		a.pawn = nil
		a.easer.Break(returnSeconds)
	}
	// The waypoints cross smoothly by themselves, so a crossing takes no time of its own.
	a.Place = a.easer.Follow(received, a.easer.teleports, seconds, math.SmallestNonzeroFloat64, hulls)
	if a.easer.Settled() {
		return Returned
	}
	return Stays
}

// fly blends from the path that was predicted to the server's, which is a round trip and a delay
// behind it. That takes long enough for the projectile never to seem to go backwards.
func (a *Avatar) fly(seconds float64, view *View) Outcome {
	p := a.projectile
	a.age += seconds
	flown := a.age
	if p.Seconds > 0 {
		flown = min(flown, p.Seconds)
	}
	received, ok := view.Received(a.ID)
	if ok {
		received, ok = received.Into(0, view)
	}
	if !ok && a.handSeconds > 0 {
		return Stays // it has despawned, and this is its last frame
	}
	a.Place.Position, a.Place.Rotation = p.Position.Add(p.Velocity.Add(p.Acceleration.Mul(flown/2)).Mul(flown)), p.Rotation
	switch {
	case !ok && a.ID != 0 && a.age > a.confirmedAt+lostSeconds:
		return Lost
	case !ok:
		return Stays
	case a.handSeconds == 0:
		a.handSeconds = max(returnSeconds, 3*a.age)
	}
	// Once it has hit something, it waits there for the server's.
	if flown == a.age || a.age > p.Seconds+a.handSeconds/3 {
		a.handed = min(a.handed+seconds/a.handSeconds, 1)
	}
	predicted := flatten(a.Place.Pose)
	a.Place.Pose = predicted.plus(predicted.towards(flatten(received.Pose)), a.handed*a.handed*(3-2*a.handed)).pose()
	if a.handed == 1 {
		return Returned
	}
	return Stays
}
