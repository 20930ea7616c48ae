package mesh

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

const (
	// forever is the epoch of an entity that has been removed.
	forever = math.MaxUint64
	// mourning is how long a ghost is remembered after it has gone.
	mourning = 10 * time.Second
)

// ghosts holds the entities of other workers.
type ghosts struct {
	present  map[uint64]*ghost
	departed map[uint64]departed
	inlets   map[inletKey]*inlet
	news     news
	// unforwarded have waypoints that the server has not had yet.
	unforwarded []*ghost
}

type ghost struct {
	identity
	// entity is zero until its first waypoint. shown says that the game has been
	// told of it.
	entity ecs.Entity
	shown  bool
	// since is the tick of its spawn, and newest that of its last pose.
	since, newest float64

	owner sender
	// inlet is where its waypoints come from. Between two it has none, and
	// heardAt is the step at which it left the last.
	inlet   *inlet
	heardAt int64
	pending []pose
}

// pose is a waypoint whose container is still a network id.
type pose struct {
	interp.Waypoint
	container uint64
}

// departed turns away what comes late for a ghost that has gone.
type departed struct {
	tick  float64
	epoch uint64
	step  int64
}

// admit returns the ghost for an identity, new if need be, or nil if its epoch
// is over.
func (w *Worker) admit(who *identity, tick float64) *ghost {
	g, last := w.present[who.ID], w.departed[who.ID]
	if w.byID[who.ID] != nil || who.Epoch < last.epoch || g != nil && who.Epoch < g.Epoch {
		return nil
	}
	if g != nil && !g.entity.IsZero() && !w.world.Alive(g.entity) { // the game has removed it
		w.despawn(g, tick, g.Epoch)
		g, last = nil, w.departed[who.ID]
	}
	if g == nil {
		g = &ghost{identity: *who, since: max(tick, last.tick), newest: math.Inf(-1), heardAt: w.step}
		g.Data = slices.Clone(who.Data)
		w.present[g.ID] = g
	}
	g.Epoch = who.Epoch
	return g
}

// push gives a ghost a waypoint, but not a pose that it has had.
func (w *Worker) push(g *ghost, m *wire.Message) {
	m.Tick = max(m.Tick, g.since)
	if m.HasPose = m.HasPose && m.Tick > g.newest; !m.HasPose && len(m.Vars) == 0 {
		return
	}
	if m.Name, m.Data = g.Kind, g.Data; !w.apply(m) {
		return
	}
	if g.entity.IsZero() {
		g.entity, _ = w.receiver.EntityAt(g.ID, m.Tick)
		if _, err := w.server.Replicate(g.entity, &netsync.Spawn{ID: g.ID, Kind: g.Kind, Data: g.Data, Always: g.Always}); err != nil {
			w.refuse("a keyframe", err)
		}
	}
	if !m.HasPose {
		return
	}
	if m.Container != 0 && w.byID[m.Container] != nil {
		w.byID[m.Container].carries = true
	}
	if len(g.pending) == 0 {
		w.unforwarded = append(w.unforwarded, g)
	}
	m.Pose.Tick, g.newest = m.Tick, m.Tick
	g.pending = append(g.pending, pose{m.Pose, m.Container})
	w.stats.Updates++
}

// forward passes the new waypoints on to clients. It comes after all of a step's
// frames, as a passenger may be in an earlier one than its container.
func (w *Worker) forward() { w.unforwarded = slices.DeleteFunc(w.unforwarded, w.forwardGhost) }

func (w *Worker) forwardGhost(g *ghost) (done bool) {
	for i := range g.pending {
		p := &g.pending[i]
		if p.Marks |= interp.Absolute; p.container != 0 {
			carrier, ok := w.server.Entity(p.container)
			if !ok && i+1 == len(g.pending) {
				g.pending = append(g.pending[:0], *p)
				return false
			} else if !ok {
				continue
			}
			p.Container = systems.ID(carrier)
		}
		_ = w.server.Forward(g.entity, &p.Waypoint) // it fails if the game has hidden the ghost from clients
	}
	g.pending = g.pending[:0]
	return true
}

// despawn ends a ghost at a tick. It can come back with the epoch given.
func (w *Worker) despawn(g *ghost, tick float64, epoch uint64) {
	tick = max(tick, g.since)
	delete(w.present, g.ID)
	w.departed[g.ID], g.pending = departed{tick, epoch, w.step}, nil
	w.server.Forget(g.entity)
	w.apply(&wire.Message{Type: wire.TypeDespawn, ID: g.ID, Tick: tick})
}

// draw moves the ghosts, and lists what the render tick has reached.
func (w *Worker) draw() {
	w.receiver.FrameAt(float64(w.time.Tick) - w.lag)
	for _, event := range w.receiver.Events() {
		if event.Type == systems.Spawned {
			// A handover can overtake a spawn, and then lists it itself.
			g := w.present[event.ID]
			if g == nil || g.entity != event.Entity {
				g = &ghost{shown: w.byEntity[event.Entity] != nil}
			}
			if g.shown {
				continue
			}
			g.shown = true
		}
		w.events = append(w.events, event)
	}
}

// expire despawns the ghosts of which nothing has been heard for too long.
func (w *Worker) expire() {
	w.unfollow()
	silent := func(in *inlet) bool { return w.step-in.heardAt >= w.timeout || w.cells[in.cell] == nil }
	var expired []*ghost
	for _, g := range w.present {
		if g.inlet != nil && silent(g.inlet) || g.inlet == nil && w.step-g.heardAt >= w.timeout {
			expired = append(expired, g)
		}
	}
	slices.SortFunc(expired, func(a, b *ghost) int { return cmp.Compare(a.ID, b.ID) })
	tick := w.system.RenderTick()
	for _, g := range expired {
		if region := g.owner.region; g.shown && (!w.responsive(region) || w.peer(region).boot != g.owner.boot) {
			w.events = append(w.events, systems.Event{
				Type: systems.Faulted, Tick: tick, Entity: g.entity, ID: g.ID, Name: g.Kind, Err: &LostError{region},
			})
		}
		w.despawn(g, tick+wire.TickStep, g.Epoch)
	}
	maps.DeleteFunc(w.inlets, func(_ inletKey, in *inlet) bool { return silent(in) })
	maps.DeleteFunc(w.departed, func(_ uint64, d departed) bool { return w.step-d.step > w.steps(mourning) })
}
