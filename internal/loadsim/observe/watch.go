package observe

import (
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// glitchSize is the bend in the error, from frame to frame, that counts as a
// visible jerk: 10 mm if a unit is a metre.
const glitchSize = 0.01

// A watch follows one entity.
type watch struct {
	id     uint64
	kind   string
	entity ecs.Entity
	// path is nil if the truth is hindsight.
	path *Path

	// fresh are the waypoints that have come since the last frame, and ahead those that the render tick has yet to reach.
	fresh, ahead []waypoint
	// newest is the tick of the last waypoint, and stopping says that it is a rest.
	newest   float64
	stopping bool
	// leaving says that its despawn has come, so that it waits for no more waypoints.
	leaving bool
	// skippedUntil is its first waypoint after the last stretch that the server skipped. A relayed one is later than its snapshot.
	skippedUntil float64

	container ecs.Entity
	samples   ring[sample]
	// waiting counts the newest samples, from the first that waits for hindsight on.
	waiting  int
	arrivals ring[arrival]
	// misses are the errors of the last two samples that were compared, of so many in all.
	misses   [2]mgl64.Vec3
	compared int
}

type waypoint struct {
	tick  float64
	marks interp.Marks
}

type arrival struct {
	at       time.Duration
	position mgl64.Vec3
}

// A sample is how one entity was drawn in one frame.
type sample struct {
	at time.Duration
	// tick is the render tick, and waited how many ticks have gone by since that last moved.
	tick, waited float64
	drawn, truth mgl64.Vec3
	// step is how far it has moved since the last frame, and angle how far its rotation is off.
	step, angle float32
	// known says that truth is set. A steady sample was drawn from all there is to know, with no guess in play.
	known, steady, counts         bool
	starved, correcting           bool
	crossed, teleported, afterGap bool
}

// begin takes the waypoints that came before the spawn was listed.
func (w *watch) begin(s *screen, pulse *pulse) {
	w.newest = math.Inf(-1)
	for _, point := range s.system.Store().Explain(systems.ID(w.entity)).Waypoints {
		w.expect(point.Tick, point.Marks)
	}
	w.receive(s, pulse)
}

func (w *watch) expect(tick float64, marks interp.Marks) {
	if len(w.fresh) < interp.MaxWaypoints {
		w.fresh = append(w.fresh, waypoint{tick, marks})
	}
}

// receive reads the fresh waypoints from the store, which knows where those in a container are in the world.
func (w *watch) receive(s *screen, pulse *pulse) {
	for _, point := range w.fresh {
		if point.tick <= w.newest {
			continue
		}
		if w.newest < pulse.skippedUntil && w.samples.back(0) != nil {
			w.skippedUntil = point.tick
		}
		w.newest, w.stopping = point.tick, point.marks&interp.Rest != 0
		if len(w.ahead) < interp.MaxWaypoints {
			w.ahead = append(w.ahead, point)
		}
		pose, ok := s.poseAt(w.entity, point.tick)
		if !ok {
			continue
		}
		*w.arrivals.push() = arrival{pulse.arrived, pose.Position}
		if w.path != nil && w.path.Relayed != nil {
			w.path.Relayed(&interp.Waypoint{Tick: point.tick, Position: pose.Position, Rotation: pose.Rotation, Marks: point.marks})
		}
	}
	w.fresh = w.fresh[:0]
}

// pass drops the waypoints that a frame has reached. pinned says that the entity is one that a
// recording puts in place at each frame, because its own client moved it.
func (w *watch) pass(tick float64) (teleported, pinned bool) {
	passed := 0
	for ; passed < len(w.ahead) && w.ahead[passed].tick <= tick; passed++ {
		teleported = teleported || w.ahead[passed].marks&interp.Teleport != 0
	}
	w.ahead = slices.Delete(w.ahead, 0, passed)
	return teleported, w.stopping && w.newest == tick && w.path == nil
}

// look returns the entity's sample of this frame, or nil if it has none.
func (w *watch) look(screen *screen, f *Frame, pulse *pulse, afterGap bool) *sample {
	teleported, pinned := w.pass(f.Tick)
	state := screen.state(w.entity)
	if pinned || state == interp.Hidden || state == interp.Paused {
		return nil
	}
	drawn, container := screen.pose(w.entity), screen.containerOf(w.entity)
	// One that waits to teleport is held too, though it has its next waypoint.
	guessed := state == interp.Extrapolated || state == interp.Held
	s := sample{
		at: f.Now, tick: f.Tick, waited: pulse.waited, drawn: drawn.Position, counts: f.Counts, afterGap: afterGap,
		starved: guessed && f.Tick > w.newest && !w.leaving, correcting: screen.correcting(w.entity),
	}
	s.steady = !guessed && !afterGap && s.waited == 0 && !s.correcting && screen.carriedSteadily(w.entity) && f.Tick <= pulse.tick
	if w.path != nil {
		truth, ok := w.path.At(f.Tick, s.waited, s.drawn)
		if !ok {
			return nil
		}
		// A relayed entity that rests cannot tell that its next move is overdue.
		s.steady = s.steady && f.Tick >= max(pulse.skippedUntil, w.skippedUntil) && (w.path.Relayed == nil || f.Tick <= w.newest)
		s.truth, s.known = truth.Position, true
		s.angle = float32(2 * math.Acos(min(math.Abs(drawn.Rotation.Dot(truth.Rotation)), 1)))
	} else if s.steady && w.waiting == 0 {
		s.truth, s.known = s.drawn, true
	}
	if last := w.samples.back(0); last != nil {
		s.crossed, s.teleported = container != w.container, teleported
		s.step = float32(s.drawn.Sub(last.drawn).Len())
	}
	w.container = container
	w.waiting = min(w.waiting+int(countIf(!s.known)), ringSize)
	kept := w.samples.push()
	*kept = s
	return kept
}

// nextInHindsight returns the oldest waiting sample once its truth has come. If the server's ticks
// stood still with the render tick, that is where they have got to by the time it moves again.
func (w *watch) nextInHindsight(screen *screen, pulse *pulse) *sample {
	for w.waiting > 0 {
		s, known := w.samples.back(w.waiting-1), w.newest
		if w.stopping {
			known = max(known, pulse.tick)
		}
		if s.tick > known || s.tick+s.waited > known && pulse.waited > 0 {
			return nil
		}
		w.waiting--
		truth, ok := screen.poseAt(w.entity, min(s.tick+s.waited, known))
		if ok {
			s.truth, s.known = truth.Position, true
			return s
		}
	}
	return nil
}

// compare returns a known sample's error, and whether that has bent sharply. After a gap, the
// last frame had stayed on the screen, and was off by the step since.
func (w *watch) compare(s *sample) (distance float64, glitch bool) {
	miss := s.drawn.Sub(s.truth)
	glitch = w.compared >= 2 && miss.Sub(w.misses[0].Mul(2)).Add(w.misses[1]).Len() > glitchSize
	w.misses = [2]mgl64.Vec3{miss, w.misses[0]}
	w.compared++
	if s.afterGap && !s.teleported {
		return max(miss.Len(), float64(s.step)), glitch
	}
	return miss.Len(), glitch
}

// trail returns the paths from a time on, with times that count from began.
func (w *watch) trail(from, began time.Duration) *measure.Trail {
	t := &measure.Trail{}
	for s := range w.samples.all {
		if s.at < from {
			continue
		}
		step := measure.Step{Time: (s.at - began).Seconds(), Position: s.drawn, Leap: s.teleported || s.afterGap}
		t.Drawn = append(t.Drawn, step)
		if s.known {
			step.Position = s.truth
			t.True = append(t.True, step)
		}
	}
	for a := range w.arrivals.all {
		if len(t.Drawn) > 0 && (a.at-began).Seconds() >= t.Drawn[0].Time {
			t.Received = append(t.Received, measure.Step{Time: (a.at - began).Seconds(), Position: a.position})
		}
	}
	return t
}
