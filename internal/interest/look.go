package interest

import (
	"math"

	"github.com/driftless/driftless/internal/prefetch"
)

// Hysteresis is how much further than the radius an entity stays in sight, as a
// share of the radius, so that one on the edge does not flicker.
const Hysteresis = 0.1

// Viewer is one client's way of looking.
type Viewer[I ~int32] struct {
	// X and Y are its focus.
	X, Y float64
	// Allows, if set, filters what is within the radius.
	Allows func(I) bool
	// Limit bounds what it sees. The nearest get the free places. Pinned entities,
	// those that are Always, and containers take places too, but are seen even past it.
	Limit int

	// version is the map's at its last look.
	version uint64
}

// Refresh makes the viewer look again though the map is the same, as when what
// it pins has changed.
func (v *Viewer[I]) Refresh() { v.version = 0 }

// look is the state of one [Map.Look], and memory that the next one uses again.
type look[I ~int32] struct {
	wanted     int
	entered    []I
	left       []int32
	nearby     []I
	candidates nearest[I]
}

// Look brings a viewer's sight up to date. slots holds what it sees, with 0 for a
// vacant slot, and pinned what it sees in any case. Look returns the entities that
// have entered, each after its containers, and the slots of those that have left,
// in ascending order. Both are valid until the next look.
func (m *Map[I]) Look(v *Viewer[I], slots, pinned []I) (entered []I, left []int32) {
	if !m.Bounded() && v.Allows == nil && v.version == m.version {
		return nil, nil
	}
	v.version = m.version
	l := &m.look
	l.entered = l.entered[:0]

	// A slot is in doubt unless its entity is plainly still in sight. A passenger
	// must wait until all that is held has been marked, since it brings others.
	doubtful := m.keepPlain(v, slots)
	for _, slot := range doubtful {
		if i := slots[slot]; m.stays(v, i) {
			m.want(i)
		}
	}
	for _, i := range pinned {
		m.want(i)
	}
	for _, i := range m.lists[Always] {
		m.want(i)
	}
	if room := v.Limit - l.wanted; room > 0 {
		m.wantNew(v, room)
	}

	l.left = doubtful[:0]
	for _, slot := range doubtful {
		if m.states[slots[slot]]&wanted == 0 {
			l.left = append(l.left, slot)
		}
	}
	m.unmark(slots)
	m.unmark(l.entered)
	return l.entered, l.left
}

func (m *Map[I]) unmark(entities []I) {
	states := m.states
	for _, i := range entities {
		states[i] &^= held | wanted
	}
}

// keepPlain marks what the viewer holds, wants what needs no second thought, and
// returns the slots of the rest.
func (m *Map[I]) keepPlain(v *Viewer[I], slots []I) []int32 {
	l, states, places := &m.look, m.states, m.places
	prefetch.Rows(places, slots)
	doubtful, kept := l.left[:0], 0
	x, y, reach, bounded, filtered := v.X, v.Y, m.reachSquared(), m.Bounded(), v.Allows != nil
	for slot, i := range slots {
		switch s := states[i]; {
		case !filtered && (s == state(Placed) && places[i].distanceSquared(x, y) <= reach || !bounded && s == state(Anywhere)):
			states[i] = s | held | wanted
			kept++
		case i != 0:
			states[i] = s | held
			doubtful = append(doubtful, int32(slot))
		}
	}
	l.wanted = kept
	return doubtful
}

func (m *Map[I]) reachSquared() float64 {
	reach := m.radius * (1 + Hysteresis)
	return reach * reach
}

// stays reports whether an entity that the viewer holds is still in its sight.
func (m *Map[I]) stays(v *Viewer[I], i I) bool {
	presence := m.states[i].presence()
	near := presence == Anywhere || presence == Placed && m.places[i].distanceSquared(v.X, v.Y) <= m.reachSquared()
	return near && v.allows(i)
}

// Sees reports whether a viewer is to see an entity for its own sake, given whether it holds it.
func (m *Map[I]) Sees(v *Viewer[I], i I, holds bool) bool {
	if m.Presence(i) == Hidden || m.Presence(i) == Always {
		return m.Presence(i) == Always
	}
	return (holds || m.Presence(i) == Anywhere || m.Distance(v, i) <= m.radius) && m.stays(v, i)
}

// Distance returns how far an entity that has been shown is from a viewer.
func (m *Map[I]) Distance(v *Viewer[I], i I) float64 {
	if int(i) >= len(m.places) {
		return 0
	}
	return math.Sqrt(m.places[i].distanceSquared(v.X, v.Y))
}

func (v *Viewer[I]) allows(i I) bool { return v.Allows == nil || v.Allows(i) }

// want marks an entity, and the containers without which it cannot be drawn.
func (m *Map[I]) want(i I) {
	l, s := &m.look, m.states[i]
	if s&wanted != 0 {
		return
	}
	m.states[i] |= wanted
	l.wanted++
	if s&aboard != 0 {
		for _, container := range m.needs.Find(i) {
			if m.Presence(container) != Hidden {
				m.want(container)
			}
		}
	}
	if s&held == 0 {
		l.entered = append(l.entered, i)
	}
}

// wantNew gives the free places to the nearest entities that are not marked. One
// that has no place counts as nearest.
func (m *Map[I]) wantNew(v *Viewer[I], room int) {
	l := &m.look
	l.candidates.reset(room)
	for _, i := range m.lists[Anywhere] {
		if m.states[i]&(held|wanted) == 0 && v.allows(i) {
			l.candidates.offer(i, 0)
			if l.candidates.full() {
				break
			}
		}
	}
	if m.Bounded() && !l.candidates.full() {
		for _, i := range m.newWithinRadius(v) {
			if distance := m.places[i].distanceSquared(v.X, v.Y); l.candidates.takes(distance) && v.allows(i) {
				l.candidates.offer(i, distance)
			}
		}
	}
	for _, c := range l.candidates.result() {
		m.want(c.entity)
	}
}

// newWithinRadius returns the entities around the viewer that are not marked.
func (m *Map[I]) newWithinRadius(v *Viewer[I]) []I {
	var buckets [9]int32
	m.look.nearby = m.grid.gather(m.look.nearby[:0], m.grid.bucketsAround(buckets[:0], v.X, v.Y))
	nearby, states, places := m.look.nearby, m.states, m.places
	prefetch.Rows(places, nearby)
	x, y, within, count := v.X, v.Y, m.radius*m.radius, 0
	for _, i := range nearby {
		// Nearly every entity here is too far or is held already. Either test alone
		// would be a branch that the processor often guesses wrong.
		if oneIf(places[i].distanceSquared(x, y) <= within)&oneIf(states[i]&(held|wanted) == 0) != 0 {
			nearby[count] = i
			count++
		}
	}
	return nearby[:count]
}

func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
