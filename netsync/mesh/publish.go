package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// publisher holds the entities that a worker simulates, by cell.
type publisher struct {
	sources  []*source
	byID     map[uint64]*source
	byEntity map[ecs.Entity]*source
	spawned  uint32

	feed    feed
	writers []*cellWriter
	byCell  map[cell]*cellWriter
	scratch scratch
	// preamble tells a reader the precision and the first declared variables and components.
	preamble []byte
	declared int

	emitted   []emitted
	lastEvent uint64
	beatAt    int64
}

// removal is a source that the game has removed, and the tick of its despawn.
type removal struct {
	source *source
	at     timeline.Tick
}

func (w *Worker) addSource(s *source) {
	w.sources = append(w.sources, s)
	w.byID[s.ID] = s
	w.byEntity[s.entity] = s
}

// removeSource removes a source from the maps. The next send drops it from sources.
func (w *Worker) removeSource(s *source) {
	delete(w.byID, s.ID)
	delete(w.byEntity, s.entity)
	w.feed.drop(s)
}

// simulates is false for a source that has been despawned or handed over.
func (w *Worker) simulates(s *source) bool { return w.byID[s.ID] == s }

// meshID returns an entity's id in the mesh, or 0.
func (w *Worker) meshID(e ecs.Entity) uint64 {
	if s := w.byEntity[e]; s != nil {
		return s.ID
	}
	id, _ := w.receiver.ID(e)
	return id
}

// shared reports whether the entity with a network id is one of the mesh's.
func (w *Worker) shared(id uint64) bool {
	_, isGhost := w.receiver.Entity(id)
	return isGhost || w.byID[id] != nil || w.present[id] != nil
}

// hasPose is false for a source that the game has removed, or stripped of its Transform.
func (w *Worker) hasPose(s *source) bool {
	return !s.entity.IsZero() && w.world.Alive(s.entity) && w.entities.Transform(s.entity) != nil
}

// worldPose returns a source's absolute pose.
func (w *Worker) worldPose(s *source) interp.Pose {
	t := w.entities.Transform(s.entity)
	return interp.Pose{Position: t.Position.Sub(w.system.Origin()), Rotation: t.Rotation}
}

// placedPose is worldPose from the local poses. A passenger's Transform is from before the game's step.
func (w *Worker) placedPose(s *source) interp.Pose {
	pose, e := interp.Pose{Rotation: mgl64.QuatIdent()}, s.entity
	for range interp.MaxDepth {
		container := w.entities.Carrier(e)
		if container.IsZero() || w.entities.Transform(container) == nil {
			break
		}
		pose, e = w.entities.Container(e).Local.Place(pose), container
	}
	t := w.entities.Transform(e)
	return interp.Pose{Position: t.Position.Sub(w.system.Origin()), Rotation: t.Rotation}.Place(pose)
}

func (w *Worker) publish() {
	w.declare()
	w.sources = slices.DeleteFunc(w.sources, func(s *source) bool { return !w.simulates(s) })
	var dead []removal
	for _, s := range w.sources {
		if !w.hasPose(s) {
			dead = append(dead, removal{s, w.replicas.TickOf(s.index)})
			w.removeSource(s)
		}
	}
	for _, s := range w.sources {
		if w.simulates(s) && w.feed.follow(s) {
			w.place(s)
		}
	}
	for _, e := range w.emitted {
		w.notify(e.about, &e.message)
	}
	w.emitted = slices.Delete(w.emitted, 0, len(w.emitted))
	for _, r := range dead {
		w.despawnSource(r.source, r.at)
	}
	w.writers = slices.DeleteFunc(w.writers, w.flush)
	if w.step >= w.beatAt {
		w.beatAt = w.step + w.beatSteps
		w.send(envelope{topic: topicBeat, tick: w.time.Tick, body: []byte(w.config.Address)}, w.self.region)
	}
}

// declare renews the preamble when there are more variables or components than it names.
func (w *Worker) declare() {
	variables, components := w.system.Store().Variables(), w.replicas.Components.Types()
	if w.preamble != nil && len(variables)+len(components) == w.declared {
		return
	}
	var config wire.Config
	for _, v := range variables {
		config.Vars = append(config.Vars, wire.Declaration{Name: v.Name(), Kind: v.Kind(), Latch: v.Latch()})
	}
	for _, component := range components {
		config.Components = append(config.Components, component.Type)
	}
	w.preamble = wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: &config})
	w.preamble = wire.AppendLine(w.preamble, &wire.Message{Type: wire.TypeWelcome, ID: w.self.boot, Welcome: &wire.Welcome{Precision: *w.feed.sender.Precision()}})
	w.declared = len(variables) + len(components)
	for _, cw := range w.writers {
		cw.needsKeyframe = true
	}
}

// containerSource returns the source that another rides in, or nil.
func (w *Worker) containerSource(s *source) *source {
	return w.byEntity[w.entities.Carrier(s.entity)]
}

func (w *Worker) gridPosOf(s *source) gridPos {
	return w.config.Grid.gridPosOf(w.worldPose(s).Position, w.config.Server.Up)
}

// place puts a source in the writer of its cell. A passenger goes in its
// container's cell, so a worker that sees either one sees both.
func (w *Worker) place(s *source) {
	outer := s
	for range interp.MaxDepth {
		if next := w.containerSource(outer); next != nil && w.feed.follow(next) {
			outer = next
		} else {
			break
		}
	}
	at, from := w.gridPosOf(outer), outer.writer
	to := at.cell()
	if from != nil && !w.config.Grid.outside(block{from.cell, from.cell}, at, w.config.Margin) {
		to = from.cell
	} else if math.IsNaN(at.x + at.y) {
		return
	}
	if s.writer != nil && s.writer.cell == to {
		return
	}
	cw := w.writerOf(to)
	if cw.count() == maxSlots {
		w.reportStuck(s, fmt.Errorf("its cell has %d entities already: use more cells", maxSlots))
		return
	}
	if s.writer != nil {
		s.writer.leave(s, to)
	}
	cw.enter(s)
}

// writerOf returns a cell's writer, which may be new.
func (w *Worker) writerOf(c cell) *cellWriter {
	cw := w.byCell[c]
	if cw == nil {
		cw = &cellWriter{cell: c, needsKeyframe: true}
		w.byCell[c] = cw
		w.writers = append(w.writers, cw)
	}
	return cw
}

func (w *Worker) notify(about *source, m *wire.Message) {
	cw := about.writer
	if cw == nil && about.Epoch > 0 {
		// This worker has never published it, but others hold its ghost.
		cw = w.writerOf(about.arrivedIn)
	}
	if cw != nil {
		cw.notices = append(cw.notices, notice{*m, w.step})
	}
}

// despawnSource despawns a source that the game has removed.
func (w *Worker) despawnSource(s *source, at timeline.Tick) {
	m := wire.Message{Type: wire.TypeDespawn, ID: s.ID, Tick: float64(at)}
	w.notify(s, &m)
	if s.writer != nil {
		s.writer.remove(s)
	}
	w.server.Forget(s.entity)
	w.apply(&m)
	w.tombstones[s.ID] = tombstone{m.Tick, afterRemoval(s.Epoch), w.step}
	w.handovers.discard(s.ID, s.revision)
}

// flush sends a writer's frame, and says whether the writer can be dropped. The
// writer of an empty cell goes on for half a timeout, so that a reader that missed
// its last frame notices the gap.
func (w *Worker) flush(cw *cellWriter) (finished bool) {
	if cw.count() > 0 || len(cw.left) > 0 || cw.noticesSent < len(cw.notices) {
		cw.usedAt = w.step
	}
	if w.step-cw.usedAt > w.timeout/2 {
		delete(w.byCell, cw.cell)
		return true
	}
	cw.dropOldNotices(w.step - w.timeout/2)
	if e, ok := cw.write(w.time.Tick, w.preamble, w.step-cw.sentAt >= w.beatSteps, &w.feed, &w.scratch); ok {
		cw.sentAt = w.step
		w.send(e, cw.cell.x, cw.cell.y)
	}
	return false
}

func (w *Worker) send(e envelope, numbers ...int) {
	e.from = w.self
	subject := e.topic.subject(w.config.Name, numbers...)
	for _, data := range e.split(int(w.nats.payload.Load())) {
		w.stats.MessagesSent++
		w.stats.BytesSent += uint64(len(data))
		w.nats.send(subject, data)
	}
}
