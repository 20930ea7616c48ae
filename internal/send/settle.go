package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// This file is how entities enter and leave a reader's sight. A removed entity goes
// in three steps, all through the reliable queue: a last keyframe if the reader lacks
// any of its points or values, then its events, and then its despawn.

// parting is the slot of a removed entity, which it keeps until its events are queued.
type parting struct {
	slot int32
	// despawnAt is the tick of a despawn that is still to be queued, or Never.
	despawnAt timeline.Tick
}

// lastKeyframe is what a removed entity's slot said of it. The keyframe itself is made
// from the log when a snapshot takes it. If the log has forgotten the entity by then,
// the client has missed the moment in any case.
type lastKeyframe struct {
	entity Index
	// outdated says that the client may lack the entity's kind, or a teleport.
	outdated bool
	bounds   bounds
	// The client had every update up to syncedUntil, and again if it has read keyedIn.
	syncedUntil, keyedIn timeline.Present
}

// Settle takes in what has come into the reader's sight and the slots of what has
// gone out of it, and queues the despawns and the events that follow. An entity that
// enters may have been removed already. Those must come in the order of their removal.
func (r *Reader) Settle(entered []Index, left []int32, secrecy *Secrecy) {
	s := r.sender
	s.parting = s.parting[:0]
	for _, n := range left {
		r.keepContainers(n)
	}
	for _, n := range left {
		if !s.Entities.Alive(r.Slots.entities[n]) {
			r.part(n)
		} else if r.Slots.slots[n].neededUntil <= r.sent.Tick() {
			r.loseSight(n)
		}
	}
	for _, i := range entered {
		r.group.Watch(i)
		r.Slots.occupy(i, r.secretBefore(i, secrecy))
	}
	for _, i := range entered {
		if !s.Entities.Alive(i) {
			r.keepContainers(r.Slots.slotOf[i])
			r.part(r.Slots.slotOf[i])
		}
	}
	if len(s.Events.list) > 0 {
		s.Events.deliver(r)
	}
	for _, p := range s.parting {
		r.release(p)
	}
}

// keepContainers keeps in sight, for as long as the client will draw an entity that
// is leaving, the containers that its last points are in.
func (r *Reader) keepContainers(n int32) {
	s, i := r.sender, r.Slots.entities[n]
	until := r.Slots.slots[n].spawnedBy.Plus(timeline.Step)
	if d := s.Entities.deaths.Find(i); d != nil {
		until = max(until, d.at)
	}
	if until <= r.sent.Tick() {
		return
	}
	var point Entry
	for more := s.Log.Newest(i, &point); more; more = point.At() > r.sent.Tick() && s.Log.back(&point) {
		container := s.Entities.resolve(point.Container, point.Carrier)
		for depth := 0; container != None && depth < interp.MaxDepth; depth, container = depth+1, s.Container(container) {
			if slot, ok := r.Slots.slotOf[container]; ok {
				r.Slots.slots[slot].neededUntil = max(r.Slots.slots[slot].neededUntil, until)
			}
		}
	}
}

// loseSight despawns a living entity where its points end. It gets no last update,
// which might tell where it hid.
func (r *Reader) loseSight(n int32) {
	slot, p := &r.Slots.slots[n], parting{n, timeline.Never}
	if slot.state != unsent {
		p.despawnAt = r.endStay(n, max(r.sent, slot.keyedIn).Tick())
	}
	r.release(p)
}

// part begins the end of a removed entity.
func (r *Reader) part(n int32) {
	s, i, slot := r.sender, r.Slots.entities[n], &r.Slots.slots[n]
	d, p := s.Entities.deaths.Find(i), parting{n, timeline.Never}
	lacks := r.lacksEnd(n)
	if lacks && slot.state == unsent {
		slot.spawnedBy = s.Log.NewestTick(i)
	}
	if lacks || slot.state != unsent {
		p.despawnAt = r.endStay(n, d.at)
	}
	if lacks {
		last := lastKeyframe{entity: i, outdated: !r.Slots.current(n), bounds: slot.bounds, syncedUntil: slot.syncedUntil, keyedIn: slot.keyedIn}
		if last.outdated {
			last.keyedIn = everything
		}
		r.Queue.add(notice{id: s.Entities.ID(i), tick: p.despawnAt, last: last, knows: r.Slots.lastTenancy})
	}
	if d.replaced {
		// The despawn must come before anything of the entity that has taken the id.
		r.queueDespawn(p)
		p.despawnAt = timeline.Never
	}
	if len(s.Events.list) > 0 {
		s.parting = append(s.parting, p)
	} else {
		r.release(p)
	}
}

// lacksEnd reports whether the client is to get a last keyframe of a removed entity.
func (r *Reader) lacksEnd(n int32) bool {
	s, i, had := r.sender, r.Slots.entities[n], r.group.newest
	switch r.Slots.slots[n].state {
	case unsent:
		// Brief lives must not pile up for a client that is not reading.
		return !r.behind && (s.Log.Has(i) || s.Values.Has(i))
	case outdated:
		return true
	}
	if r.group.Due() {
		had = r.group.previous
	}
	return s.Log.Has(i) && s.Log.heads[i].sentIn > had || s.Values.changedSince(i, had)
}

// endStay notes that the client is to show a slot's entity until a tick, and returns
// the tick of the despawn.
func (r *Reader) endStay(n int32, tick timeline.Tick) timeline.Tick {
	s, i, slot := r.sender, r.Slots.entities[n], &r.Slots.slots[n]
	// A despawn ends only a life that began before it.
	tick = max(tick, slot.spawnedBy.Plus(timeline.Step))
	s.Entities.left(i, tick, s.clock.now)
	r.Loans.cut(i, tick)
	if s.history > 0 {
		slot.supply.endAt(r.sent)
		r.departed.add(stay{entity: i, id: s.Entities.ID(i), Span: timeline.Span{From: slot.shownFrom, Until: tick}, supply: slot.supply})
	}
	return tick
}

func (r *Reader) queueDespawn(p parting) {
	if p.despawnAt != timeline.Never {
		r.Queue.add(notice{id: r.sender.Entities.ID(r.Slots.entities[p.slot]), tick: p.despawnAt})
	}
}

func (r *Reader) release(p parting) {
	r.queueDespawn(p)
	r.group.Unwatch(r.Slots.entities[p.slot])
	r.Slots.vacate(p.slot)
}

// writeLastKeyframe writes a removed entity's last points and values, through a slot
// that nothing else is using.
func (p *packer) writeLastKeyframe(n *notice) {
	s, i, spare := p.sender, n.last.entity, p.Slots.spare()
	if s.Entities.resolve(n.id, i) == None || s.Entities.Alive(i) || spare >= wire.MaxSlots || p.frame.Len() > p.ration {
		return
	}
	was := slot{state: inStep, bounds: n.last.bounds, syncedUntil: p.sent}
	if n.last.keyedIn > p.sent {
		was.syncedUntil = min(n.last.syncedUntil, p.sent)
	}
	label := &label{}
	if n.last.outdated {
		was.state, label = outdated, s.Entities.list[i].label
	}
	to := p.audience(i, &was)
	to.present = n.tick.Plus(-timeline.Step)
	to.drawing = min(to.drawing, to.present)
	var recent recentPoints
	recent.read(&p.group.stream, i)
	if !to.reaches(&recent) && n.last.outdated {
		return
	}
	p.writeContainers(&recent)
	k := p.group.keyframe(i, &recent, to)
	if len(k.Items) == 0 {
		return // the reader's rate is newer than the entity's end
	}
	p.frame.Keyframe(int(spare), n.id, label.kind, label.data, k.Items)
	p.waypoints += len(k.Items)
	if stay := p.departed.find(i, n.id, n.tick); stay != nil {
		stay.From = min(stay.From, k.from)
		p.receipt(&stay.supply, &k)
	}
}
