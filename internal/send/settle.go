package send

import (
	"slices"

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
	// labelIn is the snapshot with the entity's kind and data, or notYet.
	labelIn timeline.Present
	bounds  bounds
	stamps  stamps
	// The client has every teleport up to hadUntil if it has read jumpIn, and otherwise
	// up to syncedUntil.
	hadUntil, syncedUntil, jumpIn timeline.Present
	// components are those that have changed. Their keys start at shownFrom, but not
	// before the end of the id's last life.
	components           []lastHolding
	shownFrom, notBefore timeline.Tick
}

// resume is for a client that has read only up to a snapshot.
func (l *lastKeyframe) resume(read timeline.Present) {
	l.hadUntil = min(l.hadUntil, read.Plus(-l.stamps.lag))
	if l.jumpIn > read {
		l.hadUntil = min(l.hadUntil, l.syncedUntil)
	}
	if l.labelIn > read {
		l.labelIn = notYet
	}
}

// Settle takes in what has come into the reader's sight and the slots of what has
// gone out of it, and queues the despawns and the events that follow. An entity that
// enters may have been removed already. Those must come in the order of their removal.
// It returns how many events of other clients the reader had no room for.
func (r *Reader) Settle(entered []Index, left []int32, secrecy *Secrecy) (dropped int) {
	s := r.sender
	s.parting = s.parting[:0]
	for _, n := range left {
		r.keepContainers(n)
	}
	if slices.ContainsFunc(left, func(n int32) bool { return s.Entities.Carries(r.Slots.entities[n]) }) {
		r.keepContainersOfLate()
	}
	for _, n := range left {
		// What is kept may have boarded a container since its passengers left it.
		var newest Entry
		if until := r.Slots.slots[n].neededUntil; until > r.sent.Tick() && s.Log.Newest(r.Slots.entities[n], &newest) {
			r.keepContainersOf(&newest, until)
		}
	}
	s.kept = s.kept[:0]
	for _, n := range left {
		switch {
		case !s.Entities.Alive(r.Slots.entities[n]):
			r.part(n)
		case r.Slots.slots[n].neededUntil <= r.sent.Tick():
			r.loseSight(n)
		default:
			s.kept = append(s.kept, n)
		}
	}

	r.admitInOrder(entered, secrecy)
	for _, n := range s.kept {
		r.admitContainers(n, secrecy)
	}
	for _, i := range entered {
		if !s.Entities.Alive(i) {
			r.keepContainers(r.Slots.slotOf[i])
			r.part(r.Slots.slotOf[i])
		}
	}
	if len(s.Events.list) > 0 && !r.Latecomer {
		dropped = s.Events.deliver(r)
	}
	r.Latecomer = false
	for _, p := range s.parting {
		r.release(p)
	}
	if len(s.Components.logs) > 0 {
		r.lookAtComponents()
	}
	return dropped
}

func (r *Reader) admit(i Index, secrecy *Secrecy) {
	before := r.lateEnds.of(r.sender.Entities.ID(i))
	r.Slots.occupy(i, r.group, max(r.secretBefore(i, secrecy), before.at.Plus(-before.lag)), before.lag)
}

// admitContainers is for an entity that is out of sight, and kept only for its passengers.
// It may have boarded a container that no look has brought.
func (r *Reader) admitContainers(n int32, secrecy *Secrecy) {
	s, until := r.sender, r.Slots.slots[n].neededUntil
	i := s.Container(r.Slots.entities[n])
	for depth := 0; depth < interp.MaxDepth && s.Entities.Alive(i); depth, i = depth+1, s.Container(i) {
		if r.Slots.Has(i) {
			continue
		}
		if !r.MaySee(i) {
			return
		}
		r.admit(i, secrecy)
		r.Slots.slots[r.Slots.slotOf[i]].neededUntil = until
	}
}

// keepContainers keeps in sight, for as long as the client will draw an entity that
// is leaving, the containers that its last points are in.
func (r *Reader) keepContainers(n int32) {
	s, i := r.sender, r.Slots.entities[n]
	until, lag := r.Slots.slots[n].spawnedBy.Plus(timeline.Step), r.Slots.slots[n].lag
	if d := s.Entities.deaths.Find(i); d != nil {
		until = max(until, d.at.Plus(lag))
	}
	if until <= r.sent.Tick() {
		return
	}
	var point Entry
	for more := s.Log.Newest(i, &point); more; more = point.At().Plus(lag) > r.sent.Tick() && s.Log.back(&point) {
		r.keepContainersOf(&point, until)
	}
}

// keepContainersOfLate keeps in sight the containers that entities have left, for as long
// as the client, which draws those entities late, has them aboard.
func (r *Reader) keepContainersOfLate() {
	for n, i := range r.Slots.entities {
		if i == None {
			continue
		}
		lag := max(r.Slots.slots[n].lag, r.Slots.groups[n].lag)
		if lag == 0 {
			continue
		}
		// The update that takes it off may be an interval away, and is stamped later still.
		reach := r.Slots.groups[n].interval() + lag
		var point Entry
		for more := r.sender.Log.Newest(i, &point); more; more = r.sender.Log.back(&point) {
			until := point.At().Plus(reach)
			if until <= r.sent.Tick() {
				break
			}
			r.keepContainersOf(&point, until)
		}
	}
}

func (r *Reader) keepContainersOf(point *Entry, until timeline.Tick) {
	s := r.sender
	container := s.Entities.resolve(point.Container, point.Carrier)
	for depth := 0; container != None && depth < interp.MaxDepth; depth, container = depth+1, s.Container(container) {
		if slot, ok := r.Slots.slotOf[container]; ok {
			r.Slots.slots[slot].neededUntil = max(r.Slots.slots[slot].neededUntil, until)
		}
	}
}

// loseSight despawns a living entity where its points end. It gets no last update,
// which might tell where it hid.
func (r *Reader) loseSight(n int32) {
	slot, p := &r.Slots.slots[n], parting{n, timeline.Never}
	if slot.state != unsent && !r.Sealed {
		p.despawnAt = r.endStay(n, max(r.sent, slot.keyedIn).Tick(), 0)
	}
	r.release(p)
}

// part begins the end of a removed entity.
func (r *Reader) part(n int32) {
	s, i, slot := r.sender, r.Slots.entities[n], &r.Slots.slots[n]
	d, p := s.Entities.deaths.Find(i), parting{n, timeline.Never}
	hadUntil, lacks := r.lacksEnd(n)
	components, notBefore := r.lastHoldings(n), r.components.ends.of(s.Entities.ID(i)).at
	lacks = lacks || len(components) > 0 && slot.state != unsent
	if slot.state == inStep && slot.lag > 0 {
		r.drift(n) // which notes how far its stamps have got
	}
	if lacks && slot.state == unsent {
		slot.spawnedBy = s.Log.NewestTick(i).Plus(slot.lag)
	}
	if lacks || slot.state != unsent {
		end := d.at.Plus(slot.lag)
		if lacks {
			end = max(end, slot.last.Plus(2*timeline.Step))
		}
		p.despawnAt = r.endStay(n, end, end.Since(d.at))
	}
	if lacks {
		last := &lastKeyframe{
			entity: i, labelIn: slot.labelIn, bounds: slot.bounds, stamps: slot.stamps,
			hadUntil: hadUntil, syncedUntil: slot.syncedUntil, jumpIn: slot.jumpIn,
			components: components, shownFrom: slot.shownFrom, notBefore: notBefore,
		}
		r.Queue.add(notice{id: s.Entities.ID(i), tick: p.despawnAt, last: last, knows: r.Slots.lastTenancy})
	}
	if r.Sealed && !d.replaced {
		p.despawnAt = timeline.Never // it may be a ghost that lives on in the next sender's sight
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

// lacksEnd reports whether the client is to get a last keyframe of a removed entity, and
// up to which snapshot it has had all of that entity.
func (r *Reader) lacksEnd(n int32) (hadUntil timeline.Present, lacks bool) {
	s, i, had := r.sender, r.Slots.entities[n], r.Slots.groups[n].delivered()
	switch slot := &r.Slots.slots[n]; slot.state {
	case unsent:
		// Brief lives must not pile up for a client that is not reading.
		return notYet, !r.behind && s.Has(i)
	case outdated:
		return slot.syncedUntil, true
	case adrift:
		had = r.Slots.courseOf(n).had
	}
	return timeline.Present(s.clock.announcedIn(had)), s.Log.changedSince(i, had) || s.Values.changedSince(i, had)
}

// endStay notes that the client is to show a slot's entity until a tick, and returns
// the tick of the despawn. That is later by a lag than for the clients that have none.
func (r *Reader) endStay(n int32, tick timeline.Tick, lag timeline.Ticks) timeline.Tick {
	s, i, slot := r.sender, r.Slots.entities[n], &r.Slots.slots[n]
	// A despawn ends only a life that began before it.
	if s.Entities.Alive(i) && slot.spawnedBy > tick {
		// If it comes back, it must not wait for that tick while its passengers name it.
		lag += slot.spawnedBy.Plus(timeline.Step).Since(tick)
	}
	tick = max(tick, slot.spawnedBy.Plus(timeline.Step))
	s.Entities.left(i, tick.Plus(-lag), s.clock.now)
	if lag > 0 || slot.lag > 0 || slot.last > r.sent.Tick().Plus(-keyframeDepth*r.Interval()) {
		r.lateEnds.note(s.Entities.ID(i), lastEnd{tick, lag})
	}
	r.Loans.cut(i, tick)
	r.ends.note(s.Entities.ID(i), tick)
	r.endComponents(n, tick)
	if s.history > 0 {
		slot.supply.endAt(r.sent)
		span := timeline.Span{From: slot.shownFrom, Until: tick}
		r.departed.add(stay{entity: i, id: s.Entities.ID(i), Span: span, supply: slot.supply, lastIn: r.sent})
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
	r.components.vacate(p.slot)
	r.Slots.vacate(p.slot)
}

// writeLastKeyframe writes a removed entity's last points and values, through a slot
// that nothing else is using.
func (p *packer) writeLastKeyframe(n *notice) {
	s, i, spare := p.sender, n.last.entity, p.Slots.spare()
	if s.Entities.resolve(n.id, i) == None || s.Entities.Alive(i) || spare >= wire.MaxSlots || p.frame.Len() > p.lastRation {
		return
	}
	was := slot{state: outdated, labelIn: n.last.labelIn, bounds: n.last.bounds, stamps: n.last.stamps, syncedUntil: n.last.hadUntil}
	label := &noLabel
	if n.last.labelIn == notYet {
		label = s.Entities.list[i].label
	}
	to := p.audience(i, &was)
	to.present = n.tick.Plus(-timeline.Step)
	to.last = min(to.last.Plus(timeline.Step), to.present)
	to.present = to.present.Plus(-to.lag)
	to.drawing = min(to.drawing, to.present)
	if !to.reaches() && n.last.labelIn == notYet {
		return
	}
	var recent recentPoints
	recent.read(&p.group.stream, i)
	p.writeContainers(&recent)
	k := p.group.keyframe(i, &recent, to)
	if len(k.Items) == 0 {
		return // the reader's rate is newer than the entity's end
	}
	p.frame.Keyframe(int(spare), n.id, label.kind, p.transfer.claim(p.frame, label.data), k.Items)
	p.packed.Waypoints += len(k.Items)
	p.writeLastComponents(spare, n.last, k.from, n.tick)
	if stay := p.departed.find(i, n.id, n.tick); stay != nil {
		stay.From = min(stay.From, k.from)
		p.receipt(&stay.supply, p.group, &k, to.lag)
	}
}
