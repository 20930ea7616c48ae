package interest

import "github.com/driftless/driftless/internal/sparse"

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
	spots  []spot
	grid   grid[I]
	// lists holds the entities that are Anywhere, and those that are Always.
	lists [Always + 1][]I
	// needs holds the containers without which a passenger cannot be drawn.
	needs sparse.Table[I, [2]I]
	// version counts the changes that a viewer with no radius could notice.
	version uint64
	look    look[I]
}

// spot is half a cache line, and all that a look reads of most entities.
type spot struct {
	x, y float64
	// mark belongs to the look under way.
	mark uint32
	// entry is the entity's place in its bucket, or in its list.
	bucket, entry int32
	presence      Presence
	aboard        bool
}

// New returns an empty map. With a radius of 0 a viewer sees at any distance.
func New[I ~int32](radius float64) *Map[I] {
	m := &Map[I]{radius: radius, spots: make([]spot, 1), version: 1}
	m.grid.reset(radius, 0)
	return m
}

// Bounded reports whether places matter.
func (m *Map[I]) Bounded() bool { return m.radius > 0 }

// Presence returns who may see an entity.
func (m *Map[I]) Presence(i I) Presence {
	if int(i) >= len(m.spots) {
		return Hidden
	}
	return m.spots[i].presence
}

// Show says who may see an entity. The place counts only for [Placed].
func (m *Map[I]) Show(i I, presence Presence, x, y float64) {
	if presence == Placed && !m.Bounded() {
		presence = Anywhere
	}
	m.spots = sparse.Reach(m.spots, i)
	at := &m.spots[i]
	if at.presence == presence {
		m.Move(i, x, y)
		return
	}
	m.unfile(at)
	at.presence, at.x, at.y = presence, x, y
	m.file(i, at)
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

// Move gives an entity that has been shown a new place. It touches the grid only
// if the entity is [Placed] and its cell has changed.
func (m *Map[I]) Move(i I, x, y float64) {
	at := &m.spots[i]
	at.x, at.y = x, y
	if at.presence == Placed && m.grid.bucketAt(x, y) != at.bucket {
		m.unfile(at)
		m.file(i, at)
	}
}

// Need names the containers that come into sight with a passenger: the one that it
// is in, and the one that it is crossing from. Either may be 0.
func (m *Map[I]) Need(i, container, previous I) {
	m.spots = sparse.Reach(m.spots, i)
	at, needs := &m.spots[i], [2]I{container, previous}
	var before [2]I
	if at.aboard {
		before = *m.needs.Find(i)
	}
	if needs == before {
		return
	}
	at.aboard = needs != [2]I{}
	if at.aboard {
		*m.needs.Ensure(i) = needs
	} else {
		m.needs.Delete(i)
	}
	m.version++
}

func (m *Map[I]) file(i I, at *spot) {
	switch at.presence {
	case Placed:
		at.bucket = m.grid.bucketAt(at.x, at.y)
		at.entry = m.grid.add(at.bucket, i)
	case Anywhere, Always:
		at.entry = int32(len(m.lists[at.presence]))
		m.lists[at.presence] = append(m.lists[at.presence], i)
	}
}

func (m *Map[I]) unfile(at *spot) {
	switch at.presence {
	case Placed:
		m.spots[m.grid.remove(at.bucket, at.entry)].entry = at.entry
	case Anywhere, Always:
		list := m.lists[at.presence]
		last := list[len(list)-1]
		list[at.entry], m.spots[last].entry = last, at.entry
		m.lists[at.presence] = list[:len(list)-1]
	}
}

func (m *Map[I]) regrid() {
	m.grid.reset(m.radius, m.grid.count)
	for i := range m.spots {
		if at := &m.spots[i]; at.presence == Placed {
			m.file(I(i), at)
		}
	}
}
