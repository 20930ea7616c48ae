package mesh

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// headerRoom is more than NATS adds to an offer, together with what a worker does as it holds or claims one.
	headerRoom = 160
	// epochRoom is more than a member's epoch grows by if it is recovered.
	epochRoom = 16
)

// handOver sends off each entity that belongs with another worker. If that
// worker is silent, the entity stays here and the game goes on simulating it.
func (w *Worker) handOver() {
	var passengers map[*source][]*source
	for _, s := range w.sources {
		if !w.simulates(s) || s.writer == nil || w.justLaunched(s) || w.containerSource(s) != nil {
			continue
		}
		ship := w.containerGhost(s)
		to, away := w.regionEntered(s)
		if ship == nil && !away {
			continue
		}
		players, stays := w.travelPlan(s)
		if ship != nil && !stays { // a passenger belongs with its container
			to, away = ship.owner.region, ship.reader != nil && ship.owner.region != w.self.region
		}
		if !away {
			continue
		}
		if stays || w.step < s.retryAt || !w.responsive(to) || w.handovers.departing.Load() >= maxTransfers || players != nil && !w.invite(players, to) {
			w.strays[s.writer.cell] = true
			continue
		}
		if passengers == nil {
			passengers = w.passengers()
		}
		group := []*source{s}
		if players != nil {
			group = players.withLeaderFirst(s)
		}
		for i := 0; i < len(group); i++ {
			group = append(group, passengers[group[i]]...)
		}
		if !w.clearToLeave(group) || !w.ledgerHasRoom(len(group)) {
			w.strays[s.writer.cell] = true
		} else if err := w.depart(group, players, to); err != nil {
			w.reportStuck(s, fmt.Errorf("it cannot be handed over: %w", err))
		}
	}
	w.subscribeAroundStrays()
}

// hasClient says whether a source is owned or controlled by one of this worker's clients. One that has left counts
// until the game has polled that, since the game may then remove its entities.
func (w *Worker) hasClient(s *source) bool {
	return w.server.Owner(s.entity) != nil || w.server.Controller(s.entity) != nil || w.port.Orphaned(s.ID)
}

// travelPlan returns the party that would go with a source, if any, and whether the source stays here wherever it is.
func (w *Worker) travelPlan(s *source) (players *party, stays bool) {
	if !w.hasClient(s) {
		return nil, s.pinned
	}
	players = w.partyLedBy(s)
	return players, s.pinned || players == nil
}

// containerGhost returns the ghost that a source rides in, or nil.
func (w *Worker) containerGhost(s *source) *ghost {
	container := w.entities.Carrier(s.entity)
	if container.IsZero() {
		return nil
	}
	id, _ := w.receiver.ID(container)
	return w.present[id]
}

// regionEntered returns the region that a source is in, if it is more than the margin outside this worker's.
func (w *Worker) regionEntered(s *source) (region int, away bool) {
	at := w.gridPosOf(s)
	if !w.config.Grid.outside(w.home, at, w.config.Margin) || math.IsNaN(at.x+at.y) {
		return 0, false
	}
	return w.config.Grid.regionOf(at.cell()), true
}

// passengers lists, for each source, the passengers that would be handed over with it.
func (w *Worker) passengers() map[*source][]*source {
	lists := map[*source][]*source{}
	for _, s := range w.sources {
		if !w.simulates(s) || s.writer == nil {
			continue
		}
		if container := w.containerSource(s); container != nil && !s.pinned && !w.hasClient(s) {
			lists[container] = append(lists[container], s)
		}
	}
	return lists
}

// reportStuck tells the game why a source cannot be published or handed over, at
// most once in each Config.Timeout.
func (w *Worker) reportStuck(s *source, err error) {
	if w.step < s.retryAt {
		return
	}
	s.retryAt = w.step + w.timeout
	err = fmt.Errorf("entity %d: %w", s.ID, err)
	w.nats.log.Error("an entity is stuck", "error", err)
	w.nextEvents = append(w.nextEvents, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Entity: s.entity, ID: s.ID, Err: err})
}

// depart offers a group to another worker, and turns the group into ghosts. The
// first source carries the rest, unless they are a party's. If depart returns an error, nothing has changed.
func (w *Worker) depart(group []*source, players *party, to int) error {
	root := group[0]
	offer := record{Epoch: root.Epoch + 1, Owner: to, Tick: w.time.Tick, Declared: w.declareExact()}
	for i, s := range group {
		offer.Members = append(offer.Members, w.memberOf(s))
		offer.Members[i].Epoch++
		if w.hasClient(s) {
			w.asShown(s, &offer.Members[i])
		}
	}
	if players != nil {
		offer.Player = w.port.Pack(players.client)
	}
	if err := offer.validate(); err != nil {
		return err
	}
	value, err := json.Marshal(&offer)
	if err != nil {
		return err
	}
	size := len(value) + epochRoom*len(group)
	if limit := int(w.nats.payload.Load()) - headerRoom; size > limit {
		return fmt.Errorf("its record has %d bytes and NATS takes %d: save less, or raise the server's or the account's max_payload", size, limit)
	}
	if limit := w.handovers.recordLimit(); size > limit {
		return fmt.Errorf("its record has %d bytes and the bucket takes %d: save less, or raise its max_value_size", size, limit)
	}
	w.startDeparture(group, &offer, value)
	if players != nil {
		w.port.Depart(players.client)
	}
	for i, s := range group {
		w.turnIntoGhost(s, &offer.Members[i], to)
		if s != root {
			w.handovers.discard(s.ID, s.revision)
		}
	}
	// The server must not read a frozen entity's Transform again.
	w.forward()
	return nil
}

// startDeparture has a group's offer stored. value is its JSON.
func (w *Worker) startDeparture(group []*source, offer *record, value []byte) {
	root := group[0]
	if a := root.arrival; a != nil {
		w.endArrival(a)
		w.arrivals = slices.DeleteFunc(w.arrivals, func(other *arrival) bool { return other == a })
	}
	hold := *offer
	hold.Epoch, hold.Owner, hold.Boot, hold.Leaving = root.Epoch, w.self.region, w.self.boot, true
	d := &departure{id: root.ID, by: w.self, epoch: root.Epoch, offer: value, revision: root.revision}
	d.hold, _ = json.Marshal(&hold) // the offer could be written
	if !w.isSaving() {
		// A successor cannot have the group without changing its record.
		d.holding, d.confirmed = root.revision != 0, root.revision != 0
		w.handovers.startDeparture(d, offer.Owner, offer.Epoch, func() {})
		return
	}
	epochs, saves, held := map[uint64]uint64{}, w.saves, make(chan struct{})
	for _, s := range group {
		epochs[s.ID] = s.Epoch
	}
	w.held, w.leftSince = append(w.held, held), w.leftSince+len(group)
	w.handovers.startDeparture(d, offer.Owner, offer.Epoch, func() {
		w.handovers.ledger.noteLeft(epochs, saves)
		close(held)
	})
}

// memberOf saves all that the next worker needs to go on simulating a source.
func (w *Worker) memberOf(s *source) member {
	last := w.feed.newest(s)
	m := member{identity: s.identity, Transform: *w.entities.Transform(s.entity), Marks: last.Marks & (interp.Rest | interp.HasScale)}
	m.Pinned = s.pinned
	m.Transform.Position = m.Transform.Position.Sub(w.system.Origin())
	m.MoveRate = w.replicas.MoveRate(w.replicas.Find(s.entity)) // s.index is set only by its first send
	if m.MoveRate != 0 {
		m.Lead = max(last.Tick()-float64(w.time.Tick), 0)
	}
	if last.Tick() == float64(w.time.Tick)+m.Lead {
		m.Marks |= last.Marks & interp.Teleport
	}
	if container := w.entities.Carrier(s.entity); !container.IsZero() {
		m.Container, m.Local = w.meshID(container), w.entities.Container(s.entity).Local
		if m.Container == 0 { // only this worker's clients have it
			pose := w.placedPose(s)
			m.Transform.Position, m.Transform.Rotation = pose.Position, pose.Rotation
		}
	}
	if v := w.entities.Velocity(s.entity); v != nil {
		m.Velocity = new(*v)
	}
	for _, v := range w.system.Store().Variables() {
		if value, _, ok := v.Newest(systems.ID(s.entity)); ok {
			m.Values = append(m.Values, nameValue(v.Name(), value))
		}
	}
	m.Components = w.saveComponents(s)
	if w.config.Save != nil {
		m.State = slices.Clone(w.config.Save(s.entity))
	}
	return m
}

// turnIntoGhost makes a source a ghost, which waits where it is for its next owner.
func (w *Worker) turnIntoGhost(s *source, m *member, to int) {
	s.writer.leave(s, s.writer.cell)
	w.removeSource(s)
	g := &ghost{
		identity: m.identity, entity: s.entity, announced: true, spawnTick: float64(w.time.Tick), newestTick: math.Inf(-1),
		owner: sender{to, w.peer(to).boot}, heardAt: w.step,
	}
	w.present[g.ID] = g
	w.replicas.Components.SetMirrored(w.replicas.Find(s.entity), true)
	if err := w.receiver.Own(s.entity, false); err != nil {
		w.dropMalformed("a handover", err)
	}
	w.push(g, new(m.waypoint(w.time.Tick)))
	w.stats.Revoked++
	w.nextEvents = append(w.nextEvents, systems.Event{Type: systems.Revoked, Tick: g.spawnTick, Entity: s.entity, ID: s.ID, Name: s.Kind})
}
