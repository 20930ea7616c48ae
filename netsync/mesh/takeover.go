package mesh

import (
	"errors"
	"fmt"
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/systems"
)

// takeOver gives the game the entities whose offers have been won. An offer from
// a worker whose tick is ahead waits, so that no tick is simulated twice.
func (w *Worker) takeOver() {
	now := w.time.Tick
	w.takeOverRecovered()
	for _, c := range w.handovers.takeWon(func(c *claim) bool { return c.offer.Tick < now || c.offer.Tick > now+maxAhead }) {
		w.takeOverGroup(storedRecord{c.offer, c.id, c.revision})
	}
}

// takeOverRecovered gives the game what the worker's forerunners have left. Other workers may
// have drawn those entities further on, so each jumps.
func (w *Worker) takeOverRecovered() {
	groups := w.recovered.records
	if w.recovered.save != nil {
		groups = slices.Insert(groups, 0, storedRecord{record: w.recovered.save})
	}
	w.recovered = recovery{}
	for _, group := range groups {
		for _, s := range w.takeOverGroup(group) {
			_ = w.server.Teleport(s.entity) // it has just been replicated
		}
	}
}

// takeOverGroup takes over the members of a record, or of a save if it has no id, and returns those that it could.
func (w *Worker) takeOverGroup(r storedRecord) (taken []*source) {
	now := w.time.Tick
	var saved []*member
	for i := range r.Members {
		m := &r.Members[i]
		s := &source{identity: m.identity, pinned: m.Pinned}
		if err := w.takeOverMember(s, m, min(r.Tick, now-1)); err != nil {
			err = fmt.Errorf("entity %d cannot be taken over: %w", m.ID, err)
			w.nats.log.Error("an entity is lost", "error", err)
			w.events = append(w.events, systems.Event{Type: systems.Faulted, Tick: float64(now), ID: m.ID, Name: m.Kind, Data: m.State, Err: err})
			continue
		}
		taken, saved = append(taken, s), append(saved, m)
	}
	for i, s := range taken {
		w.loadComponents(s.entity, r.Declared, saved[i].Components)
	}
	if r.Player != nil {
		w.welcome(r.record, taken)
	}
	if r.id != 0 {
		a := &arrival{id: r.id, epoch: r.Epoch, revision: r.revision, members: taken, saves: w.saves}
		for _, s := range taken {
			s.arrival = a
		}
		w.arrivals = append(w.arrivals, a)
	}
	return taken
}

// takeOverMember makes a member a source. The member becomes a ghost first, if
// it is not one already, so clients and the game keep the entity that they have.
func (w *Worker) takeOverMember(s *source, m *member, tick int64) error {
	container, aboard := w.server.Entity(m.Container)
	if !aboard {
		m.Container = 0
	}
	// The record may be older than a former ghost that only the receiver remembers.
	g := w.admit(&m.identity, max(float64(tick), w.system.RenderTick()))
	if g == nil {
		return errors.New("this worker knows of a later owner")
	}
	waypoint := m.waypoint(tick)
	w.push(g, &waypoint)
	w.forwardGhost(g)
	e := g.entity
	if err := w.receiver.Own(e, true); err != nil {
		return err
	}
	delete(w.present, g.ID)
	g.pending = nil
	s.entity = e
	w.addSource(s)
	if i := w.replicas.Find(e); i != send.None {
		w.replicas.SetMoveRate(i, m.MoveRate)
	}

	*w.entities.Transform(e) = m.Transform
	w.entities.Transform(e).Position = m.Transform.Position.Add(w.system.Origin())
	s.arrivedIn = w.gridPosOf(s).cell()
	*w.entities.Container(e) = components.Container{Entity: container, Local: m.Local}
	if has := w.world.Has(e, w.entities.VelocityID); has && m.Velocity == nil {
		w.world.Remove(e, w.entities.VelocityID)
	} else if m.Velocity != nil {
		if !has {
			w.world.Add(e, w.entities.VelocityID)
		}
		*w.entities.Velocity(e) = *m.Velocity
	}
	for _, n := range m.Values {
		if v := w.system.Store().Variable(n.Name); v != nil {
			if err := v.Set(systems.ID(e), float64(tick), n.value()); err != nil {
				w.dropMalformed("a handover", err)
			}
		}
	}

	event := systems.Event{Type: systems.Spawned, Tick: float64(tick), Entity: e, ID: s.ID, Name: s.Kind, Data: s.Data}
	if !g.announced {
		w.events = append(w.events, event)
	}
	event.Type = systems.Granted
	event.Data = m.State
	w.events = append(w.events, event)
	w.stats.Granted++
	return nil
}
