package predict

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// flatPose is a pose as seven numbers, which can be added and scaled. That is accurate for
// the small turns between two steps, and continuous for any other.
type flatPose [7]float64

func flatten(p interp.Pose) flatPose {
	return flatPose{p.Position[0], p.Position[1], p.Position[2], p.Rotation.V[0], p.Rotation.V[1], p.Rotation.V[2], p.Rotation.W}
}

func (f flatPose) pose() interp.Pose {
	size := math.Sqrt(f[3]*f[3] + f[4]*f[4] + f[5]*f[5] + f[6]*f[6])
	return interp.Pose{Position: mgl64.Vec3(f[:3]), Rotation: mgl64.Quat{V: mgl64.Vec3{f[3] / size, f[4] / size, f[5] / size}, W: f[6] / size}}
}

func (f flatPose) plus(other flatPose, times float64) flatPose {
	for n := range f {
		f[n] += other[n] * times
	}
	return f
}

// alignedWith returns the same pose, with whichever sign of its rotation is nearer to another's.
func (f flatPose) alignedWith(other flatPose) flatPose {
	if f[3]*other[3]+f[4]*other[4]+f[5]*other[5]+f[6]*other[6] < 0 {
		f[3], f[4], f[5], f[6] = -f[3], -f[4], -f[5], -f[6]
	}
	return f
}

// towards returns what must be added to get to another pose, the short way round.
func (f flatPose) towards(other flatPose) flatPose { return other.alignedWith(f).plus(f, -1) }

// Times are in seconds.
const (
	// After a frame of longestFrame there is nothing to be continuous with.
	longestFrame = 0.5
	// longestGuess bounds how far a path is carried on across a break.
	longestGuess = 0.1
	// An offset that takes gentleSpan or more starts to fade slowly. A shorter one starts at
	// once, or a stream of corrections would pile up.
	gentleSpan = 0.5
)

// Easer follows a path that has breaks, and gives one that has none. At a break it takes on the
// offset that hides it, in the container's space, and then eases that out.
type Easer struct {
	begun     bool
	container uint64
	teleports int64
	// path is the last pose that it was given, and rate how that was changing, per second.
	path, rate flatPose
	// The offset is eased out over a span, of which some is left.
	offset     flatPose
	span, left float64
	// broken is the span for a break that it has been told of.
	broken float64
}

// Break says that the next place does not carry on from the last, and how long to take over that.
func (e *Easer) Break(seconds float64) { e.broken = max(e.broken, seconds) }

// Displace starts a path at an offset from a place.
func (e *Easer) Displace(place Place, by mgl64.Vec3, seconds float64) {
	*e = Easer{begun: true, container: place.Container, path: flatten(place.Pose), offset: flatPose{by[0], by[1], by[2]}, span: seconds, left: seconds}
}

// Recount says that the path's count of teleports goes on from another number, with no teleport.
func (e *Easer) Recount(teleports int64) { e.teleports = teleports }

// Crosses reports whether a place is in another container than the last.
func (e *Easer) Crosses(place Place) bool { return e.begun && place.Container != e.container }

// Settled reports whether it gives the very places that it is given.
func (e *Easer) Settled() bool { return e.left == 0 && e.broken == 0 }

// Follow takes the path's next place, some seconds after the last, and returns the one to show.
// A change of container is a break, which takes crossing seconds. A teleport is shown as it is.
func (e *Easer) Follow(place Place, teleports int64, seconds, crossing float64, hulls Places) Place {
	next := flatten(place.Pose).alignedWith(e.path)
	e.left = max(e.left-seconds, 0)
	if e.Crosses(place) {
		e.Break(crossing)
	}
	switch {
	case !e.begun || teleports != e.teleports || seconds > longestFrame:
		e.left, e.rate = 0, flatPose{}
	case e.broken > 0:
		e.hideBreak(next, place.Container, seconds, hulls)
	case seconds > 0:
		e.rate = flatPose{}.plus(next.plus(e.path, -1), 1/seconds)
	}
	e.begun, e.container, e.teleports, e.path, e.broken = true, place.Container, teleports, next, 0
	return e.Shown()
}

func (e *Easer) hideBreak(next flatPose, container uint64, seconds float64, hulls Places) {
	carriedOn := e.path.plus(e.rate, min(seconds, longestGuess)).plus(e.offset, e.weight())
	expected, ok := Place{carriedOn.pose(), e.container}.Into(container, hulls)
	if container != e.container {
		e.rate = flatPose{}
	}
	if !ok {
		e.left = 0
		return
	}
	e.offset, e.left = next.towards(flatten(expected.Pose)), max(e.left, e.broken)
	e.span = e.left
}

// weight returns how much of the offset is left.
func (e *Easer) weight() float64 {
	if e.left == 0 {
		return 0
	}
	share := e.left / e.span
	if e.span >= gentleSpan {
		return share * share * (3 - 2*share)
	}
	return share * share
}

// Shown returns what [Easer.Follow] last did.
func (e *Easer) Shown() Place { return Place{e.path.plus(e.offset, e.weight()).pose(), e.container} }
