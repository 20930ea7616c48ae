package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// publisher holds the entities that a worker simulates, by cell.
type publisher struct {
	sources  []*source
	byID     map[uint64]*source
	byEntity map[ecs.Entity]*source
	spawned  uint32

	outlets []*outlet
	byCell  map[cell]*outlet
	scratch scratch
	// preamble tells a reader the precision and the first declared variables.
	preamble []byte
	declared int

	emitted   []emitted
	lastEvent uint64
	beatAt    int64
}

type emitted struct {
	about   *source
	message wire.Message
}

func (w *Worker) addSource(s *source) {
	w.sources, w.byID[s.ID], w.byEntity[s.entity] = append(w.sources, s), s, s
}

// removeSource leaves it in the list until the next send.
func (w *Worker) removeSource(s *source) {
	delete(w.byID, s.ID)
	delete(w.byEntity, s.entity)
}

// take is given each waypoint that the server sends to its own clients.
func (w *Worker) take(e ecs.Entity, waypoint *interp.Waypoint) {
	if sent := w.config.Server.Sent; sent != nil {
		sent(e, waypoint)
	}
	s := w.byEntity[e]
	// What was forwarded in the step of a handover comes here too.
	if s == nil || len(s.points) > 0 && waypoint.Tick <= s.points[len(s.points)-1].Tick() {
		return
	}
	pose, container := *waypoint, uint64(0)
	if carrier := systems.Entity(pose.Container); !carrier.IsZero() {
		if container = w.carrierID(carrier); container == 0 {
			// Other workers do not know this container.
			t := w.transform(e)
			pose = interp.Waypoint{Tick: pose.Tick, Position: t.Position.Sub(w.system.Origin()), Rotation: t.Rotation}
		}
	}
	if p, err := w.precision.Quantise(&pose, container, s.carries); err == nil {
		s.add(p)
	}
}

// carrierID returns a container's id in the mesh, or 0.
func (w *Worker) carrierID(e ecs.Entity) uint64 {
	if s := w.byEntity[e]; s != nil {
		s.carries = true
		return s.ID
	}
	id, _ := w.receiver.ID(e)
	return id
}

func (w *Worker) publish() {
	w.declare()
	w.sources = slices.DeleteFunc(w.sources, func(s *source) bool { return w.byID[s.ID] != s })
	var dead []*source
	for _, s := range w.sources {
		if !w.world.Alive(s.entity) || w.transform(s.entity) == nil {
			dead = append(dead, s)
			w.removeSource(s)
		}
	}
	for _, s := range w.sources {
		if len(s.points) > 0 && w.byID[s.ID] == s {
			w.place(s)
			w.noteValues(s)
		}
	}
	for _, e := range w.emitted {
		w.lastEvent++
		e.message.Seq = w.lastEvent
		w.notify(e.about, &e.message)
	}
	w.emitted = slices.Delete(w.emitted, 0, len(w.emitted))
	for _, s := range dead {
		w.bury(s)
	}
	w.outlets = slices.DeleteFunc(w.outlets, w.flush)
	if w.step >= w.beatAt {
		w.beatAt = w.step + w.beatSteps
		w.send(envelope{topic: topicBeat, tick: w.time.Tick}, w.self.region)
	}
}

// declare renews the preamble when there are more variables than it names.
func (w *Worker) declare() {
	variables := w.system.Store().Variables()
	if w.preamble != nil && len(variables) == w.declared {
		return
	}
	var config wire.Config
	for _, v := range variables {
		config.Vars = append(config.Vars, wire.Declaration{Name: v.Name(), Kind: v.Kind(), Latch: v.Latch()})
	}
	w.preamble = wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: &config})
	w.preamble = wire.AppendLine(w.preamble, &wire.Message{Type: wire.TypeWelcome, ID: w.self.boot, Welcome: &wire.Welcome{Precision: w.precision}})
	w.declared = len(variables)
	for _, o := range w.outlets {
		o.key = true
	}
}

// carrier returns the source that another rides in, or nil.
func (w *Worker) carrier(s *source) *source {
	if seat := w.seat(s.entity); seat != nil {
		return w.byEntity[seat.Entity]
	}
	return nil
}

func (w *Worker) spotOf(s *source) spot {
	return w.config.Grid.spotOf(w.transform(s.entity).Position.Sub(w.system.Origin()), w.config.Server.Up)
}

// place puts a source in the outlet of its cell. A passenger is in its
// container's, so whoever sees the one has the other.
func (w *Worker) place(s *source) {
	outer := s
	for range interp.MaxDepth {
		if next := w.carrier(outer); next != nil && len(next.points) > 0 {
			outer = next
		} else {
			break
		}
	}
	at, from := w.spotOf(outer), outer.outlet
	to := at.cell()
	if from != nil && !w.config.Grid.leaves(block{from.cell, from.cell}, at, w.config.Margin) {
		to = from.cell
	} else if math.IsNaN(at.x + at.y) {
		return
	}
	if s.outlet != nil && s.outlet.cell == to {
		return
	}
	o := w.byCell[to]
	if o == nil {
		o = &outlet{cell: to, key: true}
		w.byCell[to], w.outlets = o, append(w.outlets, o)
	}
	if o.count() == maxSlots {
		w.stall(s, fmt.Errorf("its cell has %d entities already: use more cells", maxSlots))
		s.sent()
		s.keyed = false
		return
	}
	if s.outlet != nil {
		s.outlet.leave(s, to)
	}
	o.enter(s)
}

func (w *Worker) noteValues(s *source) {
	now := float64(w.time.Tick)
	for i, v := range w.system.Store().Variables() {
		value, tick, ok := v.Newest(systems.ID(s.entity))
		if !ok {
			continue
		}
		// An owner's values are ahead, with its poses.
		if v.Latch() == interp.Simulation {
			tick = max(tick, now)
		}
		tick = min(max(tick, now-float64(w.every)), now+maxAhead/2)
		s.note(i, wire.Narrow(v.Kind(), value), tick, float64(w.every))
	}
}

func (w *Worker) notify(about *source, m *wire.Message) {
	if o := about.outlet; o != nil {
		o.notices = append(o.notices, notice{*m, w.step})
	}
}

// bury despawns a source that the game has removed.
func (w *Worker) bury(s *source) {
	m := wire.Message{Type: wire.TypeDespawn, ID: s.ID, Tick: float64(w.time.Tick)}
	if w.notify(s, &m); s.outlet != nil {
		s.outlet.remove(s)
	}
	w.server.Forget(s.entity)
	w.apply(&m)
	w.departed[s.ID] = departed{m.Tick, forever, w.step}
	w.courier.discard(s.ID, s.revision)
}

// flush sends an outlet's frame, and says whether it is finished with. An empty
// one goes on for a while, so that a reader who missed its last frame finds out.
func (w *Worker) flush(o *outlet) (finished bool) {
	if o.count() > 0 || len(o.left) > 0 || o.told < len(o.notices) {
		o.usedAt = w.step
	}
	if w.step-o.usedAt > w.timeout/2 {
		delete(w.byCell, o.cell)
		return true
	}
	o.forget(w.step - w.timeout/2)
	if e, ok := o.write(w.time.Tick, w.preamble, w.step-o.sentAt >= w.beatSteps, &w.scratch); ok {
		o.sentAt = w.step
		w.send(e, o.cell.x, o.cell.y)
	}
	return false
}

func (w *Worker) send(e envelope, numbers ...int) {
	e.from = w.self
	subject := e.topic.subject(w.config.Name, numbers...)
	for _, data := range e.split(int(w.link.payload.Load())) {
		w.stats.MessagesSent++
		w.stats.BytesSent += uint64(len(data))
		w.link.send(subject, data)
	}
}
