package mesh

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// headerRoom is more than NATS adds to a record.
const headerRoom = 128

// handOver sends off each entity that belongs with another worker. One whose
// next worker is not being heard stays here, and the game goes on simulating it.
func (w *Worker) handOver() {
	var passengers map[*source][]*source
	for _, s := range w.sources {
		if w.byID[s.ID] != s || s.outlet == nil {
			continue
		}
		to, away := w.destination(s)
		if !away {
			continue
		}
		if w.kept(s) || w.step < s.retryAt || !w.responsive(to) || w.courier.departing.Load() >= maxTransfers {
			w.strays[s.outlet.cell] = true
			continue
		}
		if passengers == nil {
			passengers = w.passengers()
		}
		group := []*source{s}
		for i := 0; i < len(group); i++ {
			group = append(group, passengers[group[i]]...)
		}
		if err := w.depart(group, to); err != nil {
			w.stall(s, fmt.Errorf("it cannot be handed over: %w", err))
		}
	}
	w.follow()
}

func (w *Worker) kept(s *source) bool { return s.pinned || w.server.Owner(s.entity) != nil }

// destination returns the region that a source belongs with, if it is another.
// A passenger belongs with its container.
func (w *Worker) destination(s *source) (region int, away bool) {
	if seat := w.seat(s.entity); seat != nil {
		if w.byEntity[seat.Entity] != nil {
			return 0, false
		}
		id, _ := w.receiver.ID(seat.Entity)
		if g := w.present[id]; g != nil && !w.kept(s) {
			return g.owner.region, g.inlet != nil && g.owner.region != w.self.region
		}
	}
	at := w.spotOf(s)
	if !w.config.Grid.leaves(w.home, at, w.config.Margin) || math.IsNaN(at.x+at.y) {
		return 0, false
	}
	return w.config.Grid.regionOf(at.cell()), true
}

// passengers lists, for each source, those that would go with it.
func (w *Worker) passengers() map[*source][]*source {
	lists := map[*source][]*source{}
	for _, s := range w.sources {
		if w.byID[s.ID] != s || s.outlet == nil {
			continue
		}
		if carrier := w.carrier(s); carrier != nil && !w.kept(s) {
			lists[carrier] = append(lists[carrier], s)
		}
	}
	return lists
}

// stall tells the game of a source's trouble, once in a timeout.
func (w *Worker) stall(s *source, err error) {
	if w.step < s.retryAt {
		return
	}
	s.retryAt = w.step + w.timeout
	err = fmt.Errorf("entity %d: %w", s.ID, err)
	w.link.log.Error("an entity is stuck", "error", err)
	w.upcoming = append(w.upcoming, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Entity: s.entity, ID: s.ID, Err: err})
}

// depart freezes a group, of which the first carries the rest. After an error
// nothing has changed.
func (w *Worker) depart(group []*source, to int) error {
	root := group[0]
	offer := record{Epoch: root.Epoch + 1, Owner: to, Tick: w.time.Tick}
	for _, s := range group {
		offer.Members = append(offer.Members, w.pack(s))
	}
	if err := offer.validate(); err != nil {
		return err
	}
	value, err := json.Marshal(&offer)
	if err != nil {
		return err
	}
	if limit := int(w.link.payload.Load()) - headerRoom; len(value) > limit {
		return fmt.Errorf("its record has %d bytes and NATS takes %d: save less, or raise max_payload", len(value), limit)
	}
	if limit := w.courier.bucket.valueLimit; limit > 0 && len(value) > limit-headerRoom {
		return fmt.Errorf("its record has %d bytes and the bucket takes %d: save less, or raise its max_value_size", len(value), limit-headerRoom)
	}
	w.courier.depart(&departure{
		id: root.ID, hold: held(w.self, root.Epoch), offer: value, revision: root.revision, holding: root.revision != 0,
	}, to, offer.Epoch)
	for i, s := range group {
		if w.freeze(s, &offer.Members[i], to); s != root {
			w.courier.discard(s.ID, s.revision)
		}
	}
	// The server must not read a frozen entity's Transform again.
	w.forward()
	return nil
}

func (w *Worker) pack(s *source) member {
	last := &s.points[len(s.points)-1]
	m := member{identity: s.identity, Transform: *w.transform(s.entity), Marks: last.Marks & (interp.Rest | interp.HasScale)}
	m.Epoch++
	m.Transform.Position = m.Transform.Position.Sub(w.system.Origin())
	if last.Tick() == float64(w.time.Tick) {
		m.Marks |= last.Marks & interp.Teleport
	}
	if seat := w.seat(s.entity); seat != nil {
		m.Container, m.Local = w.carrierID(seat.Entity), seat.Local
	}
	if v := (*components.Velocity)(w.world.GetUnchecked(s.entity, w.velocityID)); v != nil {
		m.Velocity = new(*v)
	}
	for _, v := range w.system.Store().Variables() {
		if value, _, ok := v.Newest(systems.ID(s.entity)); ok {
			m.Values = append(m.Values, nameValue(v.Name(), value))
		}
	}
	if w.config.Save != nil {
		m.State = slices.Clone(w.config.Save(s.entity))
	}
	return m
}

// freeze makes a source a ghost, which waits where it is for its next owner.
func (w *Worker) freeze(s *source, m *member, to int) {
	s.outlet.leave(s, s.outlet.cell)
	w.removeSource(s)
	g := &ghost{
		identity: m.identity, entity: s.entity, shown: true, since: float64(w.time.Tick), newest: math.Inf(-1),
		owner: sender{to, w.peer(to).boot}, heardAt: w.step,
	}
	w.present[g.ID] = g
	if err := w.receiver.Own(s.entity, false); err != nil {
		w.refuse("a handover", err)
	}
	w.push(g, new(m.waypoint(w.time.Tick)))
	w.stats.Revoked++
	w.upcoming = append(w.upcoming, systems.Event{Type: systems.Revoked, Tick: g.since, Entity: s.entity, ID: s.ID, Name: s.Kind})
}
