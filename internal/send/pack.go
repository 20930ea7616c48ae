package send

import (
	"math"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

const (
	// mostBulk is how many bytes of keyframes and events one snapshot takes on, whatever
	// the link. The rest wait, so that a crowd coming into sight does not stall the tick.
	mostBulk = 256 << 10
	// eventGrace is by how many bytes the game's events may overdraw the budget, so that a
	// small one does not wait for a world to load.
	eventGrace = 256
)

// Budget is how many bytes a snapshot may take.
type Budget struct {
	// Updates is for the entities that the client has. If it is not positive they all wait.
	Updates int
	// Probe is what updates are to fill, with more points than their rates call for.
	Probe int
	// Bulk is for keyframes and events. Ends is how much more the last keyframes of removed
	// entities may take, since those cannot wait.
	Bulk, Ends int
	// Narrow says that rates are lowered to fit the link, and Overloaded that it has lately
	// had no room even so.
	Narrow, Overloaded bool
	// Undrawn says that the client is not drawing this stream yet, so that a slowed entity can start with its whole lag.
	Undrawn bool
	// Parts says that the client can take a payload in parts.
	Parts bool
}

// Packed is what went into a snapshot.
type Packed struct {
	Waypoints int
	// Updates and Bulk are in bytes.
	Updates, Bulk int
	// Short says that updates had to wait, and BulkWaits that keyframes or events did.
	Short, BulkWaits bool
	// Steady says that Updates is what the client's entities usually take.
	Steady bool
}

// Skip passes the reader over.
func (r *Reader) Skip() {
	r.behind = true
	r.passOver()
}

// Pack writes the reader's snapshot into a frame that has been begun: updates, components, the
// reliable queue, and then keyframes. Those of the nearest entities go first.
func (r *Reader) Pack(f *wire.Frame, budget *Budget) Packed {
	s := r.sender
	p := &s.packer
	p.Reader, p.frame, p.budget, p.present, p.packed, p.aboard = r, f, *budget, s.clock.present(), Packed{}, p.aboard[:0]
	if r.behind && s.history > 0 {
		r.gaps = append(r.gaps, timeline.Span{From: r.sent.Tick(), Until: p.present.Tick()})
	}
	p.writeUpdates()
	if r.components.anyDue && r.components.on {
		p.writeComponents()
	}
	if r.Slots.needsKeyframes || r.Queue.Waits() {
		p.writeBulk()
	}
	r.sent, r.behind = p.present, false
	return p.packed
}

// PackLast writes what a client that is about to be closed must not lose: the events
// in its queue, and those that wait for the next send. It reads no entity and changes nothing,
// and reports whether there was anything. wouldSee is asked about the entities that it has not seen.
func (r *Reader) PackLast(f *wire.Frame, wouldSee func(Index) bool) (wrote bool) {
	write := func(m wire.Message) {
		m.Seq, wrote = 0, true
		f.Message(&m)
	}
	for n := range r.Queue.deferred.all {
		write(*n.message)
	}
	for _, n := range r.Queue.due {
		if n.isEvent() {
			write(*n.message)
		}
	}
	for m := range r.sender.Events.waiting(r, wouldSee) {
		write(*m)
	}
	return wrote
}

// packer writes one snapshot. Readers take turns with it.
type packer struct {
	*Reader
	frame   *wire.Frame
	budget  Budget
	present timeline.Present
	packed  Packed
	// ration is the length of the frame past which bulk waits, and lastRation that past
	// which a last keyframe is left out.
	ration, lastRation int
	// knows is the last tenancy whose keyframe may be written yet.
	knows uint32

	// own holds the updates that are made for this reader alone.
	own      wire.Updates
	items    itemList
	gathered []wire.Update // by slot
	waiting  []waitingCourse
	queued   nearestFirst
	keys     wire.KeyWriter
	dueSlots []int32
	// aboard chains the slots of each container's passengers. It is filled in when
	// the snapshot first needs it.
	aboard  []passengerLinks
	message wire.Message
}

// room returns how many more bytes of bulk the snapshot may take.
func (p *packer) room() int { return p.ration - p.frame.Len() }

// writeBulk shares the budget. While keyframes wait, events get half of it and what they leave.
func (p *packer) writeBulk() {
	start, bulk := p.frame.Len(), min(p.budget.Bulk, mostBulk)
	p.ration, p.lastRation = start+bulk, start+min(max(bulk, 0)+p.budget.Ends, mostBulk)
	p.transfer.age()
	p.transfer.advance(p.frame, bulk/2)
	if p.Slots.needsKeyframes {
		p.ration -= max(p.room()/2, 0)
	}
	p.Queue.deferred.drain(p.writeEvent)
	p.writeDue()
	p.ration, p.knows = start+bulk, math.MaxUint32
	if p.Slots.needsKeyframes {
		p.writeKeyframes()
		p.Queue.deferred.drain(p.writeEvent)
	}
	p.packed.Bulk = p.frame.Len() - start
	p.packed.BulkWaits = p.packed.BulkWaits || !p.Queue.deferred.empty()
}

func (p *packer) writeDue() {
	q := &p.Queue
	for place := range q.due {
		n := &q.due[place]
		switch {
		case !n.isEvent():
			p.writeNotice(n)
		case q.deferred.holds(n.from) || !p.writeEvent(n):
			q.deferred.add(n)
		}
	}
	clear(q.due)
	q.due = shrunk(q.due[:0])
}

// writeEvent is false if the event must wait for room.
func (p *packer) writeEvent(n *notice) bool {
	if p.room() <= 0 && (n.from != nil || p.room() <= -eventGrace) {
		return false
	}
	p.knows = n.knows
	if p.needsKeyframe(n) && !p.payloadsReady(n.slot) || !p.payloadReady(n.message.Data) {
		return false
	}
	p.writeNotice(n)
	return true
}

// payloadReady reports whether a payload's record can be written now. If not, it writes a part.
func (p *packer) payloadReady(payload []byte) bool {
	return !p.budget.Parts || p.transfer.ready(p.frame, payload, p.room())
}

// needsKeyframe reports whether a notice is about an entity that the client must be given first.
func (p *packer) needsKeyframe(n *notice) bool {
	return n.tenancy != 0 && p.Slots.slots[n.slot].tenancy == n.tenancy && !p.Slots.current(n.slot)
}

func (p *packer) writeNotice(n *notice) {
	p.Queue.markSent(n, p.present)
	p.knows = n.knows
	m := n.message
	switch {
	case n.last != nil:
		p.writeLastKeyframe(n)
		return
	case m == nil:
		m = &p.message
		m.Type, m.ID, m.Tick = wire.TypeDespawn, n.id, float64(n.tick)
	case m.Type == wire.TypeDisown:
		if n.tenancy != 0 && p.Slots.slots[n.slot].tenancy == n.tenancy {
			p.handBack(n.slot)
		}
	case p.needsKeyframe(n):
		p.writeKeyframe(n.slot)
	}
	if n.isEvent() {
		p.message = *m
		m = &p.message
		m.Tick, m.Data = float64(n.tick), p.transfer.claim(p.frame, m.Data)
		if !p.Numbered {
			m.Seq = 0
		}
	}
	p.frame.Message(m)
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

// receipt notes, for rewind, some of a group's points that the client has been given.
func (p *packer) receipt(to *supply, from *RateGroup, k *Keyframe, lag timeline.Ticks) {
	if p.sender.history > 0 {
		p.keyframes.add(to, from, p.present, k, lag)
	}
}
