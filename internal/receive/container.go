package receive

import (
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// stranded is a waypoint aboard a container that had gone by its tick.
type stranded struct {
	passenger *life
	message   wire.Message
}

// maxStranded bounds the stranded waypoints kept for one container. Only those
// that overtook their container's spawn matter, so the latest are kept.
const maxStranded = 256

// body returns a container's entity, and for nil the world.
func (l *life) body() ecs.Entity {
	if l == nil {
		return ecs.Entity{}
	}
	return l.entity
}

// containerOf returns the life that a waypoint rides in, or nil for the world.
func (r *Receiver) containerOf(passenger *life, m *wire.Message) *life {
	if m.Container == 0 {
		return nil
	}
	c := r.lives.at(m.Container, m.Tick)
	// The sender may not know yet that the container has gone. The passenger
	// stays where it was, unless the id turns out to have been used again.
	if last := r.wreck(passenger, c, m); last != nil {
		if last.stage != forgotten {
			if len(last.stranded) == maxStranded {
				last.stranded = append(last.stranded[:0], last.stranded[maxStranded/2:]...)
			}
			pose := wire.Message{Tick: m.Tick, HasPose: true, Pose: m.Pose}
			last.stranded = append(last.stranded, stranded{passenger, pose})
		}
		return last
	}
	if c == nil {
		c = r.lives.add(m.Container, math.Inf(1))
		r.lives.closing = append(r.lives.closing, c)
	}
	r.embody(c)
	if c.stage == awaited {
		if c.waiting == nil {
			c.waiting = map[*life]struct{}{}
		}
		c.waiting[passenger] = struct{}{}
	}
	return c
}

// wreck returns the container that a waypoint means if that has been despawned
// and no other has taken its id. A passenger with no pose to stay at has none.
func (r *Receiver) wreck(passenger, next *life, m *wire.Message) *life {
	if passenger.stage == awaited || next != nil && next.stage != awaited {
		return nil
	}
	if last := passenger.aboard; last != nil && last.id == m.Container && m.Tick >= last.end {
		return last
	}
	last := r.lives.byID[m.Container]
	if next != nil {
		last = next.earlier
	}
	if last == nil || last.stage == awaited {
		return nil
	}
	return last
}

// rescue moves the waypoints that were stranded on an id's last life aboard the
// one that has now arrived.
func (r *Receiver) rescue(l *life) {
	if l.earlier == nil {
		return
	}
	for _, s := range l.earlier.stranded {
		if p := s.passenger; s.message.Tick >= l.start && p.aboard != nil && p.aboard.id == l.id && !p.owned && r.present(p) {
			p.aboard = l
			r.shortcut.drop(p)
			_ = r.pushAndRemember(p, &s.message) // it was accepted the first time
		}
	}
	l.earlier.stranded = nil
}

// wanted says whether an awaited container still has a passenger.
func (l *life) wanted() bool {
	for p := range l.waiting {
		if p.stage < gone && p.aboard == l {
			return true
		}
		delete(l.waiting, p)
	}
	return false
}
