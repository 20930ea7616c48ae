package load

import (
	"math"
	"sync"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/interp"
)

// longestStall is how late a waypoint may reach the observer and still be
// held against its path.
const longestStall = time.Minute

// A truePath is what an entity really did.
type truePath struct {
	*bots.Bot
	// player numbers, from 1, the client that moves the entity. Its path's
	// time began at born on the run's clock. The server's bots have neither.
	player int
	born   time.Duration
}

// truth holds the true paths by network id, for any goroutine.
type truth struct {
	mutex   sync.Mutex
	paths   map[uint64]truePath
	retired []retirement
}

type retirement struct {
	id uint64
	at time.Duration
}

func (t *truth) add(id uint64, p truePath) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.paths[id] = p
}

// retire forgets a path once the observer can no longer need it.
func (t *truth) retire(id uint64, now time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.retired = append(t.retired, retirement{id, now})
	for now-t.retired[0].at > longestStall {
		delete(t.paths, t.retired[0].id)
		t.retired = t.retired[1:]
	}
}

func (t *truth) find(id uint64) (truePath, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	p, ok := t.paths[id]
	return p, ok
}

// A timetable maps the server's ticks to the time on a player's path. A relay
// shifts a player's stamps by an offset that only it knows, so each waypoint is
// matched to the pose that the player sent, which works for any server.
type timetable []stop

type stop struct{ tick, seconds float64 }

// add notes a waypoint that is newer than the others. latest is the newest time
// on the path that the player can have sent.
func (t *timetable) add(s *Scenario, path bots.Path, w *interp.Waypoint, latest float64) {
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
func (t timetable) secondsAt(s *Scenario, tick float64) float64 {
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
