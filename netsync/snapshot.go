package netsync

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

const (
	// maxSnapshot is the largest message that a client reads, in bytes.
	maxSnapshot = 64 << 20
	// keyframeRation is how many bytes of keyframes one snapshot takes on. The
	// rest wait, so that a crowd coming into sight does not stall the tick.
	keyframeRation = 256 << 10
)

// send queues the client's snapshot if one is due and there is room for it.
func (p *Peer) send(now time.Time) {
	s, l := p.server, p.conn
	p.forgetBefore(s.present() - s.ticks(s.config.History))
	switch limits := &s.config.Limits; {
	case p.journal.bytes > limits.Backlog:
		p.end(closeTooSlow, fmt.Sprintf("too slow: more than %d bytes of events are unread", limits.Backlog))
	case !p.lane.due(s.time.Tick):
	case l == nil:
		p.skip()
	case !l.maySend(now):
		p.skip()
		p.count(Traffic{Skipped: 1})
	default:
		s.buffer = p.snapshot(&l.frame)
		l.sendSnapshot(s.buffer, s.present(), now, p.offset)
	}
}

// skip passes the client over. What rests meanwhile stays in step.
func (p *Peer) skip() {
	p.behind = true
	for i, slot := range p.slots {
		if slot.state >= priming && p.lane.updates[slot.index].Len() > 0 {
			p.outdate(i, p.sentTick)
		}
	}
}

func (p *Peer) snapshot(f *wire.Frame) []byte {
	s, lane := p.server, p.lane
	f.Begin(s.buffer, s.present(), p.sequence.Acked())
	updates := 0
	for i, slot := range p.slots {
		if slot.state != inStep {
			continue
		}
		if u := lane.updates[slot.index]; u.Len() > 0 {
			f.Update(i, &lane.encoded, u)
			updates += u.Len()
		}
	}
	if p.behind && s.config.History > 0 {
		p.gaps = append(p.gaps, span{p.sentTick, s.present()})
	}
	updates += p.writeJournal(f)
	if ration := f.Len() + keyframeRation; p.owed {
		p.owed = false
		for i := range p.slots {
			if f.Len() > ration {
				p.owed = true
				break
			}
			updates += p.writeKeyframe(f, i)
		}
	}
	p.sentTick, p.behind = s.present(), false
	p.count(Traffic{Snapshots: 1, Updates: uint64(updates)})
	return f.End()
}

func (p *Peer) writeJournal(f *wire.Frame) (updates int) {
	s, j := p.server, &p.journal
	for ; j.sent < len(j.entries); j.sent++ {
		e := &j.entries[j.sent]
		switch m := e.message; {
		case m == nil:
			s.message.Type, s.message.ID, s.message.Tick = wire.TypeDespawn, e.id, e.tick
		case e.serial == 0 || p.notes[e.slot].serial != e.serial:
		case m.Type == wire.TypeDisown:
			// The client has been ignoring the entity's poses until here.
			p.outdate(int(e.slot), p.sentTick)
		default:
			updates += p.writeKeyframe(f, int(e.slot))
		}
		f.Message(cmp.Or(e.message, &s.message))
		e.sentIn = s.present()
	}
	return updates
}

// writeKeyframe puts the client in step with a slot, if it is not, and returns
// how many waypoints that took.
func (p *Peer) writeKeyframe(f *wire.Frame, i int) int {
	s, slot, at := p.server, &p.slots[i], &p.notes[i]
	if slot.state == vacant || slot.state == inStep {
		return 0
	}
	r, t := s.replicas[slot.index], &p.lane.tracks[slot.index]
	to := audience{
		present: s.present(), drawing: s.present() - 2*float64(p.lane.every), notBefore: r.leftAt, secret: at.secret,
		missedTeleport: slot.state == outdated && r.teleportedIn > at.synced,
	}
	if r.container != nil {
		to.notBefore = max(to.notBefore, r.container.leftAt)
	}
	idle := slot.state == priming && (at.keyed == s.present() || p.lane.updates[slot.index].Len() == 0)
	if idle || slot.state != priming && !t.ready(to) {
		p.owed = true
		return 0
	}
	s.items.reset()
	from, whole := t.keyframe(&s.items, to)
	items := s.items.sorted()
	if last := len(p.gaps) - 1; p.behind && last >= 0 && slot.state == outdated {
		// Relayed waypoints are ahead, and so are those of them that it missed.
		p.gaps[last].until = max(p.gaps[last].until, items[len(items)-1].Tick())
	}
	if slot.state == priming {
		f.Keyframe(i, r.id, "", nil, items)
	} else {
		f.Keyframe(i, r.id, r.kind, r.data, items)
		at.from, at.spawnedBy = min(at.from, from), max(at.spawnedBy, items[len(items)-1].Tick())
		p.reboard(r)
	}
	at.keyed = s.present()
	if slot.state = inStep; !whole {
		slot.state, p.owed = priming, true
	}
	return len(items)
}

// reboard sends a container's passengers again after it, if it may have come
// back into sight. Their waypoints so far may have gone to its former self.
func (p *Peer) reboard(container *replica) {
	if !container.carries || math.IsInf(container.leftAt, -1) {
		return
	}
	for i, slot := range p.slots {
		if slot.state >= priming && p.server.replicas[slot.index].container == container {
			p.outdate(i, p.server.present())
		}
	}
}
