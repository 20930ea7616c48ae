package receive

import (
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// orphan is a waypoint aboard a container that had gone by its tick.
type orphan struct {
	passenger *life
	message   wire.Message
}

// maxOrphans bounds the orphans kept for one container. An orphan matters only if
// it overtook the spawn of the id's next life, so the latest are kept.
const maxOrphans = 256

// entityOrZero returns a container's entity, and for nil the world.
func (l *life) entityOrZero() ecs.Entity {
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
	if last := r.despawnedContainer(passenger, c, m); last != nil {
		if last.stage != forgotten {
			if len(last.orphans) == maxOrphans {
				last.orphans = append(last.orphans[:0], last.orphans[maxOrphans/2:]...)
			}
			pose := wire.Message{Tick: m.Tick, HasPose: true, Pose: m.Pose}
			last.orphans = append(last.orphans, orphan{passenger, pose})
		}
		return last
	}
	if c == nil {
		c = r.lives.add(m.Container, math.Inf(1))
		r.lives.closing = append(r.lives.closing, c)
	}
	r.ensureEntity(c)
	if c.stage == awaited {
		if c.waiting == nil {
			c.waiting = map[*life]struct{}{}
		}
		c.waiting[passenger] = struct{}{}
	}
	return c
}

// despawnedContainer returns the container that a waypoint names, if that
// container has despawned and no other has taken its id. It returns nil for a
// passenger that has no earlier pose to stay at.
func (r *Receiver) despawnedContainer(passenger, next *life, m *wire.Message) *life {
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

// reattachOrphans moves the orphans of an id's previous life aboard the life
// that has now arrived.
func (r *Receiver) reattachOrphans(l *life) {
	if l.earlier == nil {
		return
	}
	for _, o := range l.earlier.orphans {
		p := o.passenger
		if o.message.Tick < l.start || p.owned || !r.present(p) {
			continue
		}
		since := p.aboard
		p.aboard = l
		r.shortcut.drop(p)
		_ = r.pushAndRemember(p, &o.message) // it was accepted the first time
		if since == nil || since.id != l.id {
			p.aboard = since // a later waypoint has taken it off again
		}
	}
	l.earlier.orphans = nil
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
