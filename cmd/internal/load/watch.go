package load

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// glitchSize is the bend in the error, from frame to frame, that counts as a
// visible jerk: 10 mm if a unit is a metre.
const glitchSize = 0.01

// A watch is an entity that the observer holds against its true path.
type watch struct {
	truePath
	entity    ecs.Entity
	timetable timetable
	plot      *Plot

	newest float64 // the tick of the last waypoint seen
	last   bots.Place
	ship   ecs.Entity
	errors [2]mgl64.Vec3 // in the last frame, and the one before
	frames int
}

// A sighting is how one entity was drawn in one frame.
type sighting struct {
	distance, angle         float64
	steady, starved, glitch bool
}

// look measures an entity in this frame, unless it cannot be placed yet.
func (o *observer) look(w *watch, tick float64) (sighting, bool) {
	o.readWaypoints(w)
	at, state := tick/o.TickRate, o.state(w.entity)
	if w.player > 0 {
		w.timetable.forget(tick)
		if len(w.timetable) == 0 || tick < w.timetable[0].tick {
			return sighting{}, false
		}
		at = w.timetable.secondsAt(o.Scenario, tick)
	}
	drawn := (*components.Transform)(o.world.Get(w.entity, o.transform)).Pose()
	drawn.Position = drawn.Position.Sub(o.client.Interpolation().Origin())
	truth := o.truthNear(w.Path, at, drawn.Position)

	miss, ship := drawn.Position.Sub(truth.Position), o.shipOf(w.entity)
	s := sighting{
		distance: miss.Len(), angle: angleBetween(drawn.Rotation, truth.Rotation),
		steady:  o.informed(w, tick) && o.steady(w.entity),
		starved: state == interp.Extrapolated || state == interp.Held,
		glitch:  w.frames >= 2 && miss.Sub(w.errors[0].Mul(2)).Add(w.errors[1]).Len() > glitchSize,
	}
	if w.frames > 0 && ship != w.ship {
		o.crossings++
	}
	if w.frames > 0 && truth.Leg != w.last.Leg {
		o.teleports++
	}
	w.last, w.ship, w.errors = truth, ship, [2]mgl64.Vec3{miss, w.errors[0]}
	w.frames++
	w.plot.addFrame(truth.Position, drawn.Position)
	return s, true
}

// truthNear returns the true place at a time. A teleport between two updates
// can only be drawn at the second, so until then its starting point is right too.
func (o *observer) truthNear(path bots.Path, at float64, drawn mgl64.Vec3) bots.Place {
	truth := path(at)
	if miss := truth.Position.Sub(drawn).Len(); miss > 1 {
		if before := path(at - 1.001/o.SendRate); before.Leg != truth.Leg && before.Position.Sub(drawn).Len() < miss {
			return before
		}
	}
	return truth
}

// readWaypoints takes note of the waypoints that came since the last frame.
func (o *observer) readWaypoints(w *watch) {
	if w.player == 0 && !w.plot.wants() {
		return
	}
	system, id := o.client.Interpolation(), systems.ID(w.entity)
	newest, ok := system.Store().Newest(id)
	if !ok || newest.Tick <= w.newest {
		return
	}
	if pose, ok := system.Store().NewestWorld(id); ok {
		w.plot.addWaypoint(pose.Position.Sub(system.Origin()))
	}
	if w.player > 0 {
		fresh := []interp.Waypoint{newest}
		if newest.Tick-w.newest > 1.5*o.TickRate/o.SendRate {
			fresh = system.Store().Explain(id).Waypoints
		}
		for _, waypoint := range fresh {
			if waypoint.Tick > w.newest {
				waypoint.Position = waypoint.Position.Sub(system.Origin())
				w.timetable.add(o.Scenario, w.Path, &waypoint, (o.now() - w.born).Seconds())
			}
		}
	}
	w.newest = newest.Tick
}

func angleBetween(a, b mgl64.Quat) float64 { return 2 * math.Acos(min(math.Abs(a.Dot(b)), 1)) }

// accuracy sums up sightings.
type accuracy struct {
	sightings, starved, glitches int
	squares, worst               float64
	worstSteady, worstAngle      float64 // of the steady sightings
}

func (a *accuracy) add(s sighting) {
	one := accuracy{sightings: 1, squares: s.distance * s.distance, worst: s.distance}
	if s.steady {
		one.worstSteady, one.worstAngle = s.distance, s.angle
	}
	if s.starved {
		one.starved = 1
	}
	if s.glitch {
		one.glitches = 1
	}
	a.merge(one)
}

func (a *accuracy) merge(b accuracy) {
	a.sightings, a.starved, a.glitches = a.sightings+b.sightings, a.starved+b.starved, a.glitches+b.glitches
	a.squares += b.squares
	a.worst, a.worstSteady, a.worstAngle = max(a.worst, b.worst), max(a.worstSteady, b.worstSteady), max(a.worstAngle, b.worstAngle)
}

func (a *accuracy) figures() Accuracy {
	n := float64(a.sightings)
	return Accuracy{
		Samples: a.sightings, ErrorRMS: math.Sqrt(ratio(a.squares, n)), ErrorMax: a.worst,
		SteadyErrorMax: a.worstSteady, SteadyAngleMax: a.worstAngle,
		StarvedPercent: 100 * ratio(float64(a.starved), n), GlitchPercent: 100 * ratio(float64(a.glitches), n),
	}
}

// ratio divides, and gives zero where there was nothing to count.
func ratio(sum, count float64) float64 {
	if count == 0 {
		return 0
	}
	return sum / count
}
