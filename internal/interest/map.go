package interest

import (
	"github.com/driftless/driftless/internal/prefetch"
	"github.com/driftless/driftless/internal/sparse"
)

// Presence says who may see an entity.
type Presence uint8

const (
	// Hidden is for a viewer that pins the entity, and no other.
	Hidden Presence = iota
	// Placed is for a viewer within the radius of its place, if the filter allows.
	Placed
	// Anywhere is for every viewer, if the filter allows.
	Anywhere
	// Always is for every viewer.
	Always
)

// Map holds where the entities are.
type Map[I ~int32] struct {
	radius float64
	// These are by entity. A look waits for memory, and reads only the first two.
	states  []state
	places  []place
	filings []filing

	grid grid[I]
	// lists holds the entities that are Anywhere, and those that are Always.
	lists [Always + 1][]I
	// needs holds the containers without which a passenger cannot be drawn.
	needs sparse.Table[I, [2]I]
	// version counts the changes that a viewer with no radius could notice.
	version uint64
	look    look[I]
}

// state is an entity's presence in its low bits, and these flags.
type state uint8

const (
	presenceBits state = 3
	// aboard says that the entity needs containers.
	aboard state = 4
	// These two are set only during a look. They say that the viewer has the entity
	// in a slot, and that it is to have it.
	held, wanted state = 8, 16
)

func (s state) presence() Presence { return Presence(s & presenceBits) }

type place struct{ x, y float64 }

func (p *place) distanceSquared(x, y float64) float64 { return (p.x-x)*(p.x-x) + (p.y-y)*(p.y-y) }

// filing is an entity's entry in its bucket of the grid, or in its list.
type filing struct{ bucket, entry int32 }

// New returns an empty map. With a radius of 0 a viewer sees at any distance.
func New[I ~int32](radius float64) *Map[I] {
	m := &Map[I]{radius: radius, version: 1}
	m.reach(0)
	m.grid.reset(radius, 0)
	return m
}

func (m *Map[I]) reach(i I) {
	m.states, m.places, m.filings = sparse.Reach(m.states, i), sparse.Reach(m.places, i), sparse.Reach(m.filings, i)
}

// Bounded reports whether places matter.
func (m *Map[I]) Bounded() bool { return m.radius > 0 }

// Presence returns who may see an entity.
func (m *Map[I]) Presence(i I) Presence {
	if int(i) >= len(m.states) {
		return Hidden
	}
	return m.states[i].presence()
}

// Show says who may see an entity. Its place decides that only for [Placed].
func (m *Map[I]) Show(i I, presence Presence, x, y float64) {
	if presence == Placed && !m.Bounded() {
		presence = Anywhere
	}
	m.reach(i)
	if m.states[i].presence() == presence {
		m.Move(i, x, y)
		return
	}
	m.unfile(i)
	m.states[i] = m.states[i]&^presenceBits | state(presence)
	m.places[i] = place{x, y}
	m.file(i)
	m.version++
	if m.grid.crowded() {
		m.regrid()
	}
}

// Remove hides an entity for good. Its index can then be another's.
func (m *Map[I]) Remove(i I) {
	m.Show(i, Hidden, 0, 0)
	m.Need(i, 0, 0)
	m.version++ // a viewer may have had it pinned
}

// Expect starts to load what [Map.Move] will need for some entities.
func (m *Map[I]) Expect(entities []I) {
	prefetch.Rows(m.places, entities)
	prefetch.Rows(m.filings, entities)
}

// Move gives an entity that has been shown a new place. It touches the grid only
// if the entity is [Placed] and its cell has changed.
func (m *Map[I]) Move(i I, x, y float64) {
	m.places[i] = place{x, y}
	if m.states[i].presence() == Placed && m.grid.bucketAt(x, y) != m.filings[i].bucket {
		m.unfile(i)
		m.file(i)
	}
}

// Need names the containers that come into sight with a passenger: the one that it
// is in, and the one that it is crossing from. Either may be 0.
func (m *Map[I]) Need(i, container, previous I) {
	m.reach(i)
	var before [2]I
	if m.states[i]&aboard != 0 {
		before = *m.needs.Find(i)
	}
	switch needs := [2]I{container, previous}; needs {
	case before:
		return
	case [2]I{}:
		m.states[i] &^= aboard
		m.needs.Delete(i)
	default:
		m.states[i] |= aboard
		*m.needs.Ensure(i) = needs
	}
	m.version++
}

func (m *Map[I]) file(i I) {
	switch presence, f := m.states[i].presence(), &m.filings[i]; presence {
	case Placed:
		f.bucket = m.grid.bucketAt(m.places[i].x, m.places[i].y)
		f.entry = m.grid.add(f.bucket, i)
	case Anywhere, Always:
		f.entry = int32(len(m.lists[presence]))
		m.lists[presence] = append(m.lists[presence], i)
	}
}

func (m *Map[I]) unfile(i I) {
	switch presence, f := m.states[i].presence(), m.filings[i]; presence {
	case Placed:
		m.filings[m.grid.remove(f.bucket, f.entry)].entry = f.entry
	case Anywhere, Always:
		list := m.lists[presence]
		last := list[len(list)-1]
		list[f.entry], m.filings[last].entry = last, f.entry
		m.lists[presence] = list[:len(list)-1]
	}
}

func (m *Map[I]) regrid() {
	m.grid.reset(m.radius, m.grid.count)
	for i, s := range m.states {
		if s.presence() == Placed {
			m.file(I(i))
		}
	}
}
