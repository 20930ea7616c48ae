package predict

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Tape keeps the waypoints that a client has received, each with the snapshot that it came in.
// It is the [Source] of the client's views.
type Tape struct {
	// Reach says for how many ticks the client is guessing an entity past its newest waypoint.
	Reach func(id uint64) float64

	byID map[uint64]*reel
	ids  SortedIDs
	// ended lists the ids that have a despawn, in the order in which those came.
	ended []uint64
	// snapshot is the one being read, and drawn the last render tick. No view is before floor.
	snapshot, drawn, floor float64
}

// reel is one life of an id.
type reel struct {
	kind   string
	points []tapedPoint
	// end is the tick of its despawn, which came in the snapshot endIn. Both are +Inf until then.
	end, endIn float64
	earlier    *reel
}

type tapedPoint struct {
	Point
	in float64
	// reach is what the tape's Reach said as the next point came, if the entity was starved then. Otherwise it is -1.
	reach float64
}

// Clear forgets everything.
func (t *Tape) Clear() {
	*t = Tape{Reach: t.Reach, byID: map[uint64]*reel{}, drawn: math.Inf(-1), floor: math.Inf(-1)}
}

// Snapshot says that what follows is in the snapshot of a tick.
func (t *Tape) Snapshot(tick float64) { t.snapshot = tick }

// Horizon returns the newest snapshot.
func (t *Tape) Horizon() float64 { return t.snapshot }

// at returns the first life of an id that ends after a tick, as far as was known at a horizon.
func (t *Tape) at(id uint64, tick, horizon float64) (found *reel) {
	for r := t.byID[id]; r != nil && (tick < r.end || r.endIn > horizon); r = r.earlier {
		found = r
	}
	return found
}

// Add takes a waypoint message. It must come before the client's own store has that.
func (t *Tape) Add(m *wire.Message) {
	r := t.at(m.ID, m.Tick, t.snapshot)
	if r == nil {
		r = &reel{end: math.Inf(1), endIn: math.Inf(1), earlier: t.byID[m.ID]}
		t.byID[m.ID] = r
		t.ids.Outdate()
	}
	if r.kind == "" && m.Name != "" {
		r.kind = m.Name
		t.ids.Outdate()
	}
	if !m.HasPose {
		return
	}
	if n := len(r.points) - 1; n >= 0 && r.points[n].Tick < t.drawn && r.points[n].reach < 0 && r.points[n].Marks&interp.Rest == 0 {
		r.points[n].reach = t.Reach(m.ID)
	}
	if len(r.points) == cap(r.points) {
		r.trim(t.floor)
	}
	point := tapedPoint{Point{m.Pose, m.Container}, t.snapshot, -1}
	point.Tick = m.Tick
	place := len(r.points)
	for place > 0 && r.points[place-1].Tick > m.Tick {
		place--
	}
	r.points = slices.Insert(r.points, place, point)
}

// trim drops the points that no view from a tick on needs. One that is sent again, as in a keyframe, counts once.
func (r *reel) trim(floor float64) {
	keep, kept := len(r.points), 0
	for keep > 0 && kept < PointsBefore {
		keep--
		if p := &r.points[keep]; p.Tick <= floor && p.in <= floor && (keep == 0 || r.points[keep-1].Tick != p.Tick) {
			kept++
		}
	}
	r.points = slices.Delete(r.points, 0, max(keep, len(r.points)-interp.MaxWaypoints))
}

// End takes a despawn.
func (t *Tape) End(id uint64, tick float64) {
	if r := t.at(id, tick, t.snapshot); r != nil && (len(r.points) == 0 || r.points[0].Tick <= tick) && !r.endsAfterRepeat(tick) {
		r.end, r.endIn = tick, min(r.endIn, t.snapshot)
		t.ended = append(t.ended, id)
	}
}

// endsAfterRepeat reports whether a despawn is the last life's, sent again after a resume.
func (r *reel) endsAfterRepeat(tick float64) bool { return r.earlier != nil && r.earlier.end == tick }

// Drew says that a frame has been drawn at a tick, and that no view will be before another.
func (t *Tape) Drew(tick, floor float64) {
	t.drawn, t.floor = tick, floor
	for len(t.ended) > 0 && t.forget(t.ended[0]) {
		t.ended = t.ended[1:]
	}
}

// forget drops an id's first life, and is false if that is still needed.
func (t *Tape) forget(id uint64) bool {
	var later *reel
	first := t.byID[id]
	for ; first != nil && first.earlier != nil; first = first.earlier {
		later = first
	}
	switch {
	case first == nil || math.IsInf(first.end, 1):
	case max(first.end, first.endIn) >= t.floor:
		return false
	case later != nil:
		later.earlier = nil
	default:
		delete(t.byID, id)
	}
	t.ids.Outdate()
	return true
}

// Read is that of a [Source].
func (t *Tape) Read(id uint64, tick, from, horizon float64, path *Path) bool {
	r := t.at(id, tick, horizon)
	path.Points = path.Points[:0]
	if r == nil {
		return false
	}
	path.Kind, path.End = r.kind, r.end
	if r.endIn > horizon {
		path.End = math.Inf(1)
	}
	// Of two points for one tick, the later one counts.
	for n, before := len(r.points)-1, 0; n >= 0 && before < PointsBefore; n-- {
		p := &r.points[n]
		if last := len(path.Points) - 1; p.in > horizon || last >= 0 && path.Points[last].Tick == p.Tick {
			continue
		}
		path.Points = append(path.Points, p.Point)
		if p.Tick <= from {
			before++
		}
	}
	slices.Reverse(path.Points)
	return true
}

// IDs is that of a [Source].
func (t *Tape) IDs(kind string) []uint64 { return t.ids.Of(kind, t.gather) }

func (t *Tape) gather(ids []uint64, kind string) []uint64 {
	for id, r := range t.byID {
		for ; r != nil; r = r.earlier {
			if kind == "" || r.kind == kind {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Scale returns the scale of an entity's newest point, if that has one.
func (t *Tape) Scale(id uint64) (mgl64.Vec3, bool) {
	r := t.byID[id]
	if r == nil || len(r.points) == 0 {
		return mgl64.Vec3{}, false
	}
	newest := &r.points[len(r.points)-1]
	return newest.Scale, newest.Marks&interp.HasScale != 0
}

// reachFrom returns for how many ticks the client guessed an entity past its waypoint of a tick.
func (t *Tape) reachFrom(id uint64, tick float64) float64 {
	if r := t.at(id, tick, t.snapshot); r != nil {
		for n := len(r.points) - 1; n >= 0 && r.points[n].Tick >= tick; n-- {
			if r.points[n].Tick == tick && r.points[n].reach >= 0 {
				return r.points[n].reach
			}
		}
	}
	return t.Reach(id)
}
