package send

import (
	"math"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// keyframeRation is how many bytes of keyframes one snapshot takes on. The rest
// wait, so that a crowd coming into sight does not stall the tick.
const keyframeRation = 256 << 10

// Skip passes the reader over. What rests meanwhile stays in step.
func (r *Reader) Skip() {
	r.behind = true
	for n, i := range r.Slots.entities {
		if r.Slots.current(int32(n)) && r.group.Updated(i) {
			r.Slots.outdate(int32(n), r.sent)
		}
	}
}

// Pack writes the reader's snapshot into a frame that has been begun: the updates
// of what is in step, the reliable queue, and then keyframes. It returns how many
// waypoints that took.
func (r *Reader) Pack(f *wire.Frame) (waypoints int) {
	s := r.sender
	p := &s.packer
	*p = packer{Reader: r, frame: f, present: s.clock.present(), aboard: p.aboard[:0], message: p.message}
	p.waypoints = f.UpdateAll(r.Slots.handles, r.group.updates, &r.group.encoded)
	p.ration = f.Len() + keyframeRation
	if r.behind && s.history > 0 {
		r.gaps = append(r.gaps, timeline.Span{From: r.sent.Tick(), Until: p.present.Tick()})
	}
	p.writeQueue()
	p.knows = math.MaxUint32
	if r.Slots.needsKeyframes {
		p.writeKeyframes()
	}
	r.sent, r.behind = p.present, false
	return p.waypoints
}

// PackLast writes what a client that is about to be closed must not lose: the events
// in its queue, and those that wait for the next send. It reads no entity and changes nothing,
// and reports whether there was anything. wouldSee is asked about the entities that it has not seen.
func (r *Reader) PackLast(f *wire.Frame, wouldSee func(Index) bool) (wrote bool) {
	for _, n := range r.Queue.notices[r.Queue.sent:] {
		if n.message != nil && n.message.Type == wire.TypeEvent {
			f.Message(n.message)
			wrote = true
		}
	}
	for m := range r.sender.Events.waiting(r, wouldSee) {
		f.Message(m)
		wrote = true
	}
	return wrote
}

// packer writes one snapshot.
type packer struct {
	*Reader
	frame     *wire.Frame
	present   timeline.Present
	waypoints int
	// ration is the length of the frame past which keyframes wait.
	ration int
	// knows is the last tenancy whose keyframe may be written yet.
	knows uint32
	// aboard chains the slots of each container's passengers. It is filled in when
	// the snapshot first needs it.
	aboard  []passengerLinks
	message wire.Message
}

// passengerLinks are slots counted from 1, with 0 for none.
type passengerLinks struct{ firstPassenger, nextAboard int32 }

func (p *packer) writeQueue() {
	for n := p.Queue.next(p.present); n != nil; n = p.Queue.next(p.present) {
		m := n.message
		p.knows = n.knows
		switch {
		case n.last.entity != None:
			p.writeLastKeyframe(n)
			continue
		case m == nil:
			m = &p.message
			m.Type, m.ID, m.Tick = wire.TypeDespawn, n.id, float64(n.tick)
		case n.tenancy == 0 || p.Slots.slots[n.slot].tenancy != n.tenancy:
		case m.Type == wire.TypeDisown:
			p.handBack(n.slot)
		case p.Slots.slots[n.slot].state != inStep:
			p.writeKeyframe(n.slot)
		}
		p.frame.Message(m)
	}
}

// handBack is for a client that may have been ignoring an entity's poses until here. It
// needs a keyframe, and would go back to a rest among the earlier points.
func (p *packer) handBack(n int32) {
	slot := &p.Slots.slots[n]
	had := slot.supply
	p.withholdEarlier(n)
	p.Slots.outdate(n, max(p.sent, slot.keyedIn))
	// One that never took the entity over has read this snapshot's update too.
	slot.supply = had
	slot.supply.endAt(p.present)
}

func (p *packer) writeKeyframes() {
	t := &p.Slots
	t.needsKeyframes = false
	for n := range t.handles {
		if t.handles[n] != 0 || t.entities[n] == None {
			continue
		}
		if p.frame.Len() > p.ration {
			t.needsKeyframes = true
			return
		}
		p.writeKeyframe(int32(n))
	}
}

// writeContainers writes the keyframes that are due for the containers of some points.
// A client would take a point that came first for one in a container's former life.
func (p *packer) writeContainers(recent *recentPoints) {
	for point := range recent.count {
		e := recent.at(point)
		if e.Container == 0 {
			continue
		}
		n, ok := p.Slots.slotOf[p.sender.Entities.resolve(e.Container, e.Carrier)]
		if ok && !p.Slots.current(n) && !p.Slots.slots[n].waits && p.Slots.slots[n].tenancy <= p.knows {
			p.writeKeyframe(n)
		}
	}
}

// writeKeyframe puts the client in step with a slot, unless that must wait.
func (p *packer) writeKeyframe(n int32) {
	i, slot := p.Slots.entities[n], &p.Slots.slots[n]
	if slot.state == priming && (slot.keyedIn == p.present || !p.group.Updated(i)) {
		p.Slots.needsKeyframes = true // a keyframe now would say nothing new
		return
	}
	entity, to := &p.sender.Entities.list[i], p.audience(i, slot)
	var recent recentPoints
	recent.read(&p.group.stream, i)
	if slot.state != priming && !to.reaches(&recent) {
		p.Slots.needsKeyframes = true
		return
	}
	slot.waits = true
	defer func() { slot.waits = false }()
	p.writeContainers(&recent)
	k := p.group.keyframe(i, &recent, to)
	if last := len(p.gaps) - 1; p.behind && last >= 0 && slot.state == outdated {
		// Relayed points are ahead, and so are those of them that the client missed.
		p.gaps[last].Until = max(p.gaps[last].Until, timeline.Tick(k.Items[len(k.Items)-1].Tick()))
	}
	primes := slot.state == priming
	if primes {
		p.frame.Keyframe(int(n), entity.id, "", nil, k.Items)
	} else {
		p.frame.Keyframe(int(n), entity.id, entity.label.kind, entity.label.data, k.Items)
	}
	p.Slots.keyed(n, p.present, &k, p.group.handle(i))
	p.receipt(&slot.supply, &k)
	p.waypoints += len(k.Items)
	if !primes && entity.carries && entity.leftAt != timeline.Never {
		p.repeatPassengers(n)
	}
}

// receipt notes a keyframe for rewind.
func (p *packer) receipt(to *supply, k *Keyframe) {
	if p.sender.history > 0 {
		p.keyframes.add(to, p.group, p.present, k)
	}
}

func (p *packer) audience(i Index, slot *slot) audience {
	s := p.sender
	entity := &s.Entities.list[i]
	to := audience{
		present: p.present.Tick(), drawing: p.present.Tick().Plus(-2 * p.Interval()), notBefore: entity.leftAt, bounds: slot.bounds,
		missedTeleport: slot.state == outdated && entity.teleportedIn > slot.syncedUntil,
	}
	if container := s.Container(i); container != None {
		to.notBefore = max(to.notBefore, s.Entities.list[container].leftAt)
	}
	return to
}

// repeatPassengers sends a container's passengers again after it, when it may
// have come back into sight. Their points so far may have gone to its former life.
func (p *packer) repeatPassengers(container int32) {
	if len(p.aboard) == 0 {
		p.linkPassengers()
	}
	for n := p.aboard[container].firstPassenger; n != 0; n = p.aboard[n-1].nextAboard {
		if !p.Slots.current(n-1) || p.Slots.slots[n-1].waits {
			continue
		}
		p.Slots.outdate(n-1, p.present)
		if p.frame.Len() <= p.ration {
			p.writeKeyframe(n - 1)
		}
	}
}

func (p *packer) linkPassengers() {
	p.aboard = append(p.aboard, make([]passengerLinks, len(p.Slots.entities))...)
	for n, i := range p.Slots.entities {
		if i == None || p.sender.Log.Bare(i) {
			continue
		}
		if container, ok := p.Slots.slotOf[p.sender.Container(i)]; ok {
			p.aboard[n].nextAboard = p.aboard[container].firstPassenger
			p.aboard[container].firstPassenger = int32(n) + 1
		}
	}
}
