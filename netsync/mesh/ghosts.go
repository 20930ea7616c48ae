package mesh

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// tombstoneLifetime is how long a ghost is remembered after it has gone.
const tombstoneLifetime = 10 * time.Second

// ghosts holds the entities of other workers.
type ghosts struct {
	present    map[uint64]*ghost
	tombstones map[uint64]tombstone
	readers    map[readerKey]*cellReader
	decoded    decodedFrame
	// unforwarded lists the ghosts with waypoints that the server has not had yet.
	unforwarded []*ghost
}

// ghost is this worker's copy of an entity that another worker simulates.
type ghost struct {
	identity
	// entity is zero until the ghost's first waypoint.
	entity ecs.Entity
	// announced is true once the game knows of the ghost.
	announced bool
	// newestTick is the tick of the ghost's latest pose.
	spawnTick, newestTick float64

	owner sender
	// reader supplies the ghost's waypoints. It is nil while the ghost changes
	// cells or owners, and heardAt is then the step at which the change began.
	reader  *cellReader
	heardAt int64
	// pending holds the poses that have not been forwarded to the server.
	pending []pendingPose
}

// pendingPose is a waypoint whose container is still a network id.
type pendingPose struct {
	interp.Waypoint
	container uint64
}

// tombstone remembers a despawned ghost, so that a late message cannot revive it.
type tombstone struct {
	tick  float64
	epoch uint64
	step  int64
}

// admit returns the ghost for an identity, and creates the ghost if need be. It
// returns nil if this worker simulates the entity, or knows of a later epoch.
func (w *Worker) admit(who *identity, tick float64) *ghost {
	g, last := w.present[who.ID], w.tombstones[who.ID]
	if w.byID[who.ID] != nil || who.Epoch < last.epoch || g != nil && who.Epoch < g.Epoch {
		return nil
	}
	if g != nil && !g.entity.IsZero() && !w.world.Alive(g.entity) { // the game has removed it
		w.despawn(g, tick, g.Epoch)
		g = nil
		last = w.tombstones[who.ID]
	}
	if g == nil {
		g = &ghost{identity: *who, spawnTick: max(tick, last.tick), newestTick: math.Inf(-1), heardAt: w.step}
		g.Data = slices.Clone(who.Data)
		w.present[g.ID] = g
	}
	g.Epoch = who.Epoch
	return g
}

// push gives a ghost a waypoint. The pose is dropped unless it is later than the
// ghost's newest.
func (w *Worker) push(g *ghost, m *wire.Message) {
	m.Tick = max(m.Tick, g.spawnTick)
	m.HasPose = m.HasPose && m.Tick > g.newestTick
	if !m.HasPose && len(m.Vars) == 0 {
		return
	}
	m.Name, m.Data = g.Kind, g.Data
	if !w.apply(m) {
		return
	}
	if g.entity.IsZero() {
		g.entity, _ = w.receiver.EntityAt(g.ID, m.Tick)
		if _, err := w.server.Replicate(g.entity, &netsync.Spawn{ID: g.ID, Kind: g.Kind, Data: g.Data, Always: g.Always}); err != nil {
			w.dropMalformed("a keyframe", err)
		}
		w.replicas.Components.SetMirrored(w.replicas.Find(g.entity), true)
	}
	if !m.HasPose {
		return
	}
	if len(g.pending) == 0 {
		w.unforwarded = append(w.unforwarded, g)
	}
	m.Pose.Tick = m.Tick
	g.newestTick = m.Tick
	g.pending = append(g.pending, pendingPose{m.Pose, m.Container})
	w.stats.Updates++
}

// forward passes the new waypoints on to clients. It runs after all of a step's
// frames, because a passenger may come in an earlier frame than its container.
func (w *Worker) forward() { w.unforwarded = slices.DeleteFunc(w.unforwarded, w.forwardGhost) }

// forwardGhost forwards a ghost's pending poses. A pose in an unknown container
// is dropped, unless it is the newest: that one waits for the container.
func (w *Worker) forwardGhost(g *ghost) (done bool) {
	for i := range g.pending {
		p := &g.pending[i]
		p.Marks |= interp.Absolute
		if p.container != 0 {
			container, ok := w.server.Entity(p.container)
			if !ok && i+1 == len(g.pending) {
				g.pending = append(g.pending[:0], *p)
				return false
			} else if !ok {
				continue
			}
			p.Container = systems.ID(container)
		}
		_ = w.server.Forward(g.entity, &p.Waypoint) // it fails if the game has hidden the ghost from clients
	}
	g.pending = g.pending[:0]
	return true
}

// despawn ends a ghost at a tick. The ghost can come back with the given epoch
// or a later one.
func (w *Worker) despawn(g *ghost, tick float64, epoch uint64) {
	tick = max(tick, g.spawnTick)
	delete(w.present, g.ID)
	w.tombstones[g.ID] = tombstone{tick, epoch, w.step}
	g.pending = nil
	w.postpone(g.entity, tick)
	w.server.Forget(g.entity)
	w.apply(&wire.Message{Type: wire.TypeDespawn, ID: g.ID, Tick: tick})
}

// postpone keeps a ghost's event or despawn at its tick for clients, if that is ahead
// of the world's, as it is for an entity with a move rate.
func (w *Worker) postpone(e ecs.Entity, tick float64) {
	w.replicas.Postpone(w.replicas.Find(e), timeline.Tick(tick))
}

// draw moves the ghosts, and lists the events that the render tick has reached.
func (w *Worker) draw() {
	w.receiver.FrameAt(float64(w.time.Tick) - w.lag)
	for _, event := range w.receiver.Events() {
		if event.Type == systems.Spawned {
			// If the entity was taken over before the render tick reached its spawn,
			// takeOverMember has listed the Spawned event already.
			g := w.present[event.ID]
			if g == nil || g.entity != event.Entity {
				g = &ghost{announced: w.byEntity[event.Entity] != nil}
			}
			if g.announced {
				continue
			}
			g.announced = true
		}
		w.events = append(w.events, event)
	}
}

// expire despawns the ghosts of which nothing has been heard for too long.
func (w *Worker) expire() {
	w.expireSubscriptions()
	silent := func(r *cellReader) bool { return w.step-r.heardAt >= w.timeout || w.cells[r.cell] == nil }
	var expired []*ghost
	for _, g := range w.present {
		if g.reader != nil && silent(g.reader) || g.reader == nil && w.step-g.heardAt >= w.timeout {
			expired = append(expired, g)
		}
	}
	slices.SortFunc(expired, func(a, b *ghost) int { return cmp.Compare(a.ID, b.ID) })
	tick := w.system.RenderTick()
	for _, g := range expired {
		if region := g.owner.region; g.announced && (!w.responsive(region) || w.peer(region).boot != g.owner.boot) {
			w.events = append(w.events, systems.Event{
				Type: systems.Faulted, Tick: tick, Entity: g.entity, ID: g.ID, Name: g.Kind, Err: &LostError{region},
			})
		}
		w.despawn(g, tick+wire.TickStep, g.Epoch)
	}
	maps.DeleteFunc(w.readers, func(_ readerKey, r *cellReader) bool { return silent(r) })
	maps.DeleteFunc(w.tombstones, func(_ uint64, d tombstone) bool { return w.step-d.step > w.steps(tombstoneLifetime) })
}
