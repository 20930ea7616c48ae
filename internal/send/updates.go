package send

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/wire"
)

// This file is the first part of a snapshot: the updates of the entities that the client has.

// skipBits is about what it takes to step over the slots that have no update.
const skipBits = 4

// waitingCourse is a course that is due an update.
type waitingCourse struct {
	course int32
	// overdue is for how many ticks the client has had nothing to draw towards.
	overdue float32
}

func (p *packer) writeUpdates() {
	t, start := &p.Slots, p.frame.Len()
	if p.budget.Updates <= 0 {
		p.packed.Short = p.passOver()
	}
	if t.slowed == 0 && len(t.courses) == 0 {
		p.packed.Waypoints = p.frame.UpdateAll(t.handles, p.group.updates, &p.group.encoded)
	} else {
		p.writeMixedUpdates()
	}
	p.packed.Updates = p.frame.Len() - start
	p.packed.Steady = !p.packed.Short && p.budget.Probe <= 0 && 4*len(t.courses) <= t.Len() && !t.needsKeyframes
}

// passOver withholds the updates of the groups, and reports whether there were any. What
// rests stays in step.
func (r *Reader) passOver() (withheld bool) {
	t := &r.Slots
	for n, handle := range t.handles {
		if g := t.groups[n]; handle != 0 && g.Due() && g.updates[handle] != 0 {
			r.drift(int32(n))
			withheld = true
		}
	}
	return withheld
}

// writeMixedUpdates is for a reader whose entities are not all in step with one group.
func (p *packer) writeMixedUpdates() {
	t := &p.Slots
	p.own.Reset(float64(p.present))
	p.gathered = sparse.Reach(p.gathered, int32(len(t.handles)))[:len(t.handles)]
	bits := 0
	for n, handle := range t.handles {
		p.gathered[n] = 0
		if g := t.groups[n]; handle != 0 && g.Due() && g.updates[handle] != 0 {
			p.gathered[n] = g.updates[handle]
			bits += g.encoded.Bits(p.gathered[n]) + skipBits
		}
	}
	bits = p.gatherCourses(bits)
	if p.budget.Probe > 0 {
		p.fill(bits)
	}
	p.packed.Waypoints = p.frame.UpdateEach(p.gathered, func(n int) *wire.Updates {
		if t.handles[n] == 0 {
			return &p.own
		}
		return &t.groups[n].encoded
	})
	// A slot that joins gives its place to the last, which has had its turn.
	for c := range slices.Backward(t.courses) {
		p.join(&t.courses[c])
	}
	if len(t.courses) == 0 && cap(t.courses) > 64 {
		t.courses = nil // one stall must not cost memory for ever
	}
}

// gatherCourses makes the updates of the slots that are adrift, the most overdue first,
// until the budget is spent. It takes the bits of the snapshot so far, and returns them.
func (p *packer) gatherCourses(bits int) int {
	t := &p.Slots
	p.waiting = p.waiting[:0]
	for place := range t.courses {
		c := &t.courses[place]
		p.ease(c, p.budget.Overloaded)
		g := t.groups[c.slot]
		// It takes its group's turns once it has the lag. An overloaded link has no room for an early one.
		itsTurn := g.Due() && t.slots[c.slot].lag >= g.lag && (c.had <= g.previous || !p.budget.Overloaded)
		if (itsTurn || c.lastsUntil < p.present) && p.hasNews(c) {
			overdue := p.present.Tick().Since(c.lastsUntil.Tick())
			if g.Due() && c.had == g.previous {
				overdue += g.interval() / 2 // it keeps an even step, and so will soon be cheap
			}
			p.waiting = append(p.waiting, waitingCourse{int32(place), float32(overdue)})
		}
	}
	const mostBits = 1024 // of nearly any update
	if bits+mostBits*len(p.waiting) > 8*p.budget.Updates {
		slices.SortFunc(p.waiting, func(a, b waitingCourse) int {
			return cmp.Or(cmp.Compare(b.overdue, a.overdue), cmp.Compare(t.slots[t.courses[a.course].slot].divisor, t.slots[t.courses[b.course].slot].divisor), cmp.Compare(a.course, b.course))
		})
	}
	for _, w := range p.waiting {
		if bits >= 8*p.budget.Updates {
			p.packed.Short = true
			break
		}
		c := &t.courses[w.course]
		if g := t.groups[c.slot]; p.budget.Overloaded && !g.Due() && t.slots[c.slot].lag == g.lag {
			// An uneven step costs as much as an update. So its turns start from here.
			p.regroup(c.slot, t.Divisor(c.slot), p.sender.clock.send)
		}
		bits += p.gather(c)
	}
	return bits
}

func (p *packer) gather(c *course) (bits int) {
	p.gathered[c.slot] = p.update(c)
	return p.own.Bits(p.gathered[c.slot]) + skipBits
}

// fill gives slowed entities a point more, at the lag that they have, until the snapshot
// is as large as the probe asks. It takes the same ones each time, since each that it
// takes out of step costs a few bytes to bring back.
func (p *packer) fill(bits int) {
	t := &p.Slots
	for _, state := range [...]slotState{adrift, inStep} {
		for n := int32(0); int(n) < len(t.slots) && bits < 8*p.budget.Probe; n++ {
			if s := &t.slots[n]; s.state != state || s.divisor == 1 || p.gathered[n] != 0 || !p.sender.Log.Moving(t.entities[n]) {
				continue
			}
			p.drift(n)
			if t.slots[n].state == adrift && p.hasNews(t.courseOf(n)) {
				bits += p.gather(t.courseOf(n))
			}
		}
	}
}
