package scene

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/observe"
	"github.com/driftless/driftless/interp"
)

// longestStall is how late a waypoint may reach the observer and still be
// held against its path.
const longestStall = time.Minute

// A truePath is what an entity really did.
type truePath struct {
	*bots.Bot
	// relayed says that a client moves the entity, and latest how far along its path that has got.
	relayed bool
	latest  atomic.Int64
	// sightings is nil unless it is listed by itself.
	sightings *measure.Sightings
}

// truth holds the true paths by network id, for any goroutine.
type truth struct {
	mutex   sync.Mutex
	paths   map[uint64]*truePath
	retired []retirement
}

type retirement struct {
	id uint64
	at time.Duration
}

func (t *truth) add(id uint64, p *truePath) {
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

func (t *truth) find(id uint64) *truePath {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.paths[id]
}

// pathOf tells the observer where an entity was at each tick.
func (p *play) pathOf(id uint64) *observe.Path {
	known, stream := p.truth.find(id), p.run.Stream()
	if known == nil {
		return nil
	}
	if !known.relayed {
		return &observe.Path{At: func(tick, waited float64, drawn mgl64.Vec3) (interp.Pose, bool) {
			return known.near((tick+waited)/stream.TickRate, 1/stream.SendRate, drawn), true
		}}
	}
	var table timetable
	return &observe.Path{
		Sightings: known.sightings,
		Relayed: func(w *interp.Waypoint) {
			table.add(stream, known.Path, w, time.Duration(known.latest.Load()).Seconds())
		},
		At: func(tick, waited float64, drawn mgl64.Vec3) (interp.Pose, bool) {
			table.forget(tick)
			if len(table) == 0 || tick < table[0].tick {
				return interp.Pose{}, false
			}
			// A player whose own frames are held up gets no further along its path.
			at := min(table.secondsAt(stream, tick+waited), time.Duration(known.latest.Load()).Seconds())
			return known.near(at, 1/stream.SendRate, drawn), true
		},
	}
}

// near returns the true pose at a time. A teleport between two updates can only
// be drawn at the second, so until then its starting point is right too.
func (p *truePath) near(at, interval float64, drawn mgl64.Vec3) interp.Pose {
	now := p.Path(at)
	if before := p.Path(at - 1.001*interval); before.Leg != now.Leg && before.Position.Sub(drawn).Len() < now.Position.Sub(drawn).Len() {
		return before.Pose
	}
	return now.Pose
}
