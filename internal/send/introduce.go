package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// This file is the keyframes of a snapshot: which go, and in what order.

// keyframeSize is about what a keyframe takes beside its kind and data, in bytes.
const keyframeSize = 48

// passengerLinks are slots counted from 1, with 0 for none.
type passengerLinks struct{ firstPassenger, nextAboard int32 }

// writeKeyframes writes all that are due in the order of their slots, or if they do not
// fit, the nearest.
func (p *packer) writeKeyframes() {
	t, size := &p.Slots, 0
	p.queued = p.queued[:0]
	for n, handle := range t.handles {
		if handle == 0 && t.entities[n] != None && !t.current(int32(n)) {
			p.queued = append(p.queued, queuedSlot{slot: int32(n)})
			size += keyframeSize + len(p.label(int32(n)).data) + p.sender.Components.wholeSize(t.entities[n])
		}
	}
	t.needsKeyframes = false
	if size <= p.room() {
		for _, q := range p.queued {
			p.introduce(q.slot)
		}
		return
	}
	for _, q := range p.queued {
		if p.holdsUpPassenger(q.slot) {
			p.introduce(q.slot)
		}
	}
	if p.room() > 0 {
		p.queued.order(func(n int32) float32 { return keptBand(t.slots[n].band, p.Distance(t.entities[n])) })
	}
	for len(p.queued) > 0 && p.room() > 0 {
		p.introduce(p.queued.pop())
	}
	if len(p.queued) > 0 {
		t.needsKeyframes, p.packed.BulkWaits = true, true
	}
}

// holdsUpPassenger reports whether a slot is a container, with a passenger that the client
// has and cannot draw without it.
func (p *packer) holdsUpPassenger(container int32) bool {
	if !p.sender.Entities.Carries(p.Slots.entities[container]) || p.Slots.slots[container].labelIn != notYet {
		return false
	}
	for n := p.firstPassenger(container); n != 0; n = p.aboard[n-1].nextAboard {
		if p.Slots.current(n - 1) {
			return true
		}
	}
	return false
}

func (p *packer) introduce(n int32) {
	switch {
	case p.Slots.current(n): // it came with a passenger
	case p.payloadsReady(n):
		p.writeKeyframe(n)
	default:
		p.Slots.needsKeyframes, p.packed.BulkWaits = true, true
	}
}

// label returns what of its kind and data the client has yet to be sent for a slot.
func (p *packer) label(n int32) *label {
	if p.Slots.slots[n].labelIn != notYet {
		return &noLabel
	}
	return p.sender.Entities.list[p.Slots.entities[n]].label
}

var noLabel label

// payloadsReady reports whether a slot's keyframe can be written now. Its containers go
// first, and any of them may have data that must go in parts.
func (p *packer) payloadsReady(n int32) bool {
	var chain [interp.MaxDepth + 1]int32
	count := 0
	for ok := true; ok && count < len(chain) && !p.Slots.current(n); count++ {
		chain[count] = n
		n, ok = p.Slots.slotOf[p.sender.Container(p.Slots.entities[n])]
	}
	for count--; count >= 0; count-- {
		n, data := chain[count], p.label(chain[count]).data
		if !p.payloadReady(data) {
			return false
		}
		if count > 0 && p.transfer.of(data) && p.Slots.slots[n].tenancy <= p.knows {
			p.writeKeyframe(n) // which makes way for the next payload
		}
	}
	return true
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

// writeKeyframe gives the client a slot's entity afresh, unless that must wait.
func (p *packer) writeKeyframe(n int32) {
	i, slot := p.Slots.entities[n], &p.Slots.slots[n]
	entity, to := &p.sender.Entities.list[i], p.audience(i, slot)
	if g := p.Slots.groups[n]; (p.budget.Narrow || p.budget.Undrawn) && g.lag > 0 && !p.sender.Newborn(i) {
		// Earlier points, and the way to its lag, would cost several times as much.
		slot.lag = max(slot.lag, g.lag)
		to.lag, to.known = slot.lag, true
	}
	if !to.reaches() {
		p.Slots.needsKeyframes = true
		return
	}
	if to.missedTeleport {
		slot.jumpIn = p.present
	}
	var recent recentPoints
	recent.read(&p.group.stream, i)
	slot.waits = true
	defer func() { slot.waits = false }()
	p.writeContainers(&recent)
	k := p.group.keyframe(i, &recent, to)
	if last := len(p.gaps) - 1; p.behind && last >= 0 && slot.state == outdated {
		// Relayed points are ahead, and so are those of them that the client missed.
		p.gaps[last].Until = max(p.gaps[last].Until, timeline.Tick(k.Items[len(k.Items)-1].Tick()))
	}
	label := p.label(n)
	p.frame.Keyframe(int(n), entity.id, label.kind, p.transfer.claim(p.frame, label.data), k.Items)
	p.packed.Waypoints += len(k.Items)
	p.Slots.keyed(n, p.present, &k)
	p.introduceComponents(n)
	k.Whole = k.Whole && p.Slots.groups[n] == p.group && slot.lag == 0
	p.receipt(&slot.supply, p.group, &k, slot.lag)
	if k.Whole {
		p.Slots.become(n, inStep)
	} else {
		p.startCourse(n, &k)
	}
	if entity.carries && entity.leftAt != timeline.Never {
		p.repeatPassengers(n)
	}
}

func (p *packer) audience(i Index, slot *slot) audience {
	s := p.sender
	entity := &s.Entities.list[i]
	to := audience{
		present: p.present.Tick(), drawing: p.present.Tick().Plus(-2 * p.Interval()), notBefore: entity.leftAt,
		bounds: slot.bounds, stamps: slot.stamps, known: slot.labelIn != notYet,
		missedTeleport: slot.state == outdated && entity.teleportedIn > slot.syncedUntil,
	}
	if !to.known {
		to.notBefore = max(to.notBefore, p.ends.before(entity.id))
	}
	if to.known && slot.syncedUntil < p.sent {
		// It has had snapshots that left the entity out, and may have drawn the entity resting.
		to.last = max(to.last, p.sent.Tick().Plus(s.clock.Interval))
		to.secret, to.valuesFrom = max(to.secret, to.last), max(to.valuesFrom, p.sent.Tick())
	}
	if container := s.Container(i); container != None {
		to.notBefore = max(to.notBefore, s.Entities.list[container].leftAt)
	}
	return to
}

// repeatPassengers sends a container's passengers again after it, when it may
// have come back into sight. Their points so far may have gone to its former life.
func (p *packer) repeatPassengers(container int32) {
	for n := p.firstPassenger(container); n != 0; n = p.aboard[n-1].nextAboard {
		if !p.Slots.current(n-1) || p.Slots.slots[n-1].waits {
			continue
		}
		p.Slots.outdate(n-1, p.present)
		if p.frame.Len() <= p.lastRation {
			p.writeKeyframe(n - 1)
		}
	}
}

func (p *packer) firstPassenger(container int32) int32 {
	if len(p.aboard) == 0 {
		p.linkPassengers()
	}
	return p.aboard[container].firstPassenger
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
