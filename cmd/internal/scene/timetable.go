package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/interp"
)

// A timetable maps the server's ticks to the time on a player's path. A relay
// shifts a player's stamps by an offset that only it knows, so each waypoint is
// matched to the pose that the player sent, which works for any server.
type timetable []stop

type stop struct{ tick, seconds float64 }

// add notes a waypoint that is newer than the others. latest is the newest time
// on the path that the player can have sent.
func (t *timetable) add(s *loadsim.Stream, path bots.Path, w *interp.Waypoint, latest float64) {
	miss := func(step float64) float64 {
		p := path(step / s.SendRate)
		return p.Position.Sub(w.Position).Len()/s.Precision + angleBetween(p.Rotation, w.Rotation)/0.002
	}
	best, least := 0.0, math.Inf(1)
	if len(*t) > 0 {
		best = math.Round(t.secondsAt(s, w.Tick) * s.SendRate)
		least = miss(best)
	}
	// Rounding for the wire accounts for a miss of up to 2.
	newest := math.Ceil(latest * s.SendRate)
	for step := newest; least > 2 && step >= max(0, newest-longestStall.Seconds()*s.SendRate); step-- {
		if m := miss(step); m < least {
			best, least = step, m
		}
	}
	// A player may stand still after a teleport, which is then the first match.
	for w.Marks&interp.Teleport != 0 && best > 0 && best > newest-longestStall.Seconds()*s.SendRate && miss(best-1) <= least {
		best--
	}
	*t = append(*t, stop{w.Tick, best / s.SendRate})
}

// secondsAt returns the path's time at a tick, which is not before the first stop.
func (t timetable) secondsAt(s *loadsim.Stream, tick float64) float64 {
	for i := 1; i < len(t); i++ {
		if a, b := t[i-1], t[i]; tick < b.tick {
			return a.seconds + (b.seconds-a.seconds)*(tick-a.tick)/(b.tick-a.tick)
		}
	}
	last := t[len(t)-1]
	return last.seconds + (tick-last.tick)/s.TickRate
}

// forget drops the stops that a tick has left behind.
func (t *timetable) forget(tick float64) {
	for len(*t) > 1 && (*t)[1].tick <= tick {
		*t = append((*t)[:0], (*t)[1:]...)
	}
}

func angleBetween(a, b mgl64.Quat) float64 { return 2 * math.Acos(min(math.Abs(a.Dot(b)), 1)) }
