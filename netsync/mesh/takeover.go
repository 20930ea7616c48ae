package mesh

import (
	"errors"
	"fmt"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/systems"
)

// takeOver gives the game the entities whose offers have been won. One from a
// worker that is ahead waits, so that no tick is simulated twice.
func (w *Worker) takeOver() {
	now := w.time.Tick
	for _, a := range w.courier.collect(func(a *arrival) bool { return a.offer.Tick < now || a.offer.Tick > now+maxAhead }) {
		carriers := map[uint64]bool{}
		for i := range a.offer.Members {
			carriers[a.offer.Members[i].Container] = true
		}
		for i := range a.offer.Members {
			m := &a.offer.Members[i]
			s := &source{identity: m.identity, carries: carriers[m.ID]}
			if m.ID == a.id {
				s.revision = a.revision
			}
			if err := w.thaw(s, m, min(a.offer.Tick, now-1)); err != nil {
				err = fmt.Errorf("entity %d cannot be taken over: %w", m.ID, err)
				w.link.log.Error("an entity is lost", "error", err)
				w.events = append(w.events, systems.Event{Type: systems.Faulted, Tick: float64(now), ID: m.ID, Name: m.Kind, Data: m.State, Err: err})
			}
		}
	}
}

// thaw makes a member a source. It passes through being a ghost, as it mostly is
// already, so clients and the game keep the entity that they have.
func (w *Worker) thaw(s *source, m *member, tick int64) error {
	carrier, aboard := w.server.Entity(m.Container)
	if !aboard {
		m.Container = 0
	}
	// The record may be older than a former ghost that only the receiver remembers.
	g := w.admit(&m.identity, max(float64(tick), w.system.RenderTick()))
	if g == nil {
		return errors.New("this worker knows of a later owner")
	}
	waypoint := m.waypoint(tick)
	// One that is too far out to be sent is still the game's, and may come back.
	if point, err := w.precision.Quantise(&waypoint.Pose, m.Container, s.carries); err == nil {
		s.add(point)
	}
	w.push(g, &waypoint)
	w.forwardGhost(g)
	e := g.entity
	if err := w.receiver.Own(e, true); err != nil {
		return err
	}
	delete(w.present, g.ID)
	s.entity, g.pending = e, nil
	w.addSource(s)

	*w.transform(e) = m.Transform
	w.transform(e).Position = m.Transform.Position.Add(w.system.Origin())
	*(*components.Container)(w.world.Get(e, w.containerID)) = components.Container{Entity: carrier, Local: m.Local}
	if has := w.world.Has(e, w.velocityID); has && m.Velocity == nil {
		w.world.Remove(e, w.velocityID)
	} else if m.Velocity != nil {
		if !has {
			w.world.Add(e, w.velocityID)
		}
		*(*components.Velocity)(w.world.Get(e, w.velocityID)) = *m.Velocity
	}
	for _, n := range m.Values {
		if v := w.system.Store().Variable(n.Name); v != nil {
			if err := v.Set(systems.ID(e), float64(tick), n.value()); err != nil {
				w.refuse("a handover", err)
			}
		}
	}

	event := systems.Event{Type: systems.Spawned, Tick: float64(tick), Entity: e, ID: s.ID, Name: s.Kind, Data: s.Data}
	if !g.shown {
		w.events = append(w.events, event)
	}
	event.Type, event.Data = systems.Granted, m.State
	w.events = append(w.events, event)
	w.stats.Granted++
	return nil
}
