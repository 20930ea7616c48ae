package interest

import "math"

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
	// those that are Always, and containers come on top.
	Limit int

	// version is the map's at its last look.
	version uint64
}

// Refresh makes the viewer look again though the map is the same, as when what
// it pins has changed.
func (v *Viewer[I]) Refresh() { v.version = 0 }

// A spot's mark is the look's base and these bits. A mark from an earlier look
// is below that base, and means neither.
const (
	held   = 1 << iota // the viewer has the entity in a slot
	wanted             // it is to have it
	marksPerLook
)

// look is the state of one [Map.Look], and memory that the next one uses again.
type look[I ~int32] struct {
	base       uint32
	wanted     int
	entered    []I
	left       []int32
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
	m.nextLook()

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
		if m.spots[slots[slot]].mark&wanted == 0 {
			l.left = append(l.left, slot)
		}
	}
	return l.entered, l.left
}

func (m *Map[I]) nextLook() {
	l := &m.look
	if l.base > math.MaxUint32-2*marksPerLook {
		for i := range m.spots {
			m.spots[i].mark = 0
		}
		l.base = 0
	}
	l.base += marksPerLook
	l.wanted, l.entered = 0, l.entered[:0]
}

// keepPlain marks what the viewer holds, wants what needs no second thought, and
// returns the slots of the rest.
func (m *Map[I]) keepPlain(v *Viewer[I], slots []I) []int32 {
	l, spots := &m.look, m.spots
	doubtful, kept := l.left[:0], 0
	x, y, reach, base, filtered := v.X, v.Y, m.reachSquared(), l.base, v.Allows != nil
	for slot, i := range slots {
		if i == 0 {
			continue
		}
		if at := &spots[i]; at.within(x, y, reach) && !at.aboard && !filtered {
			at.mark = base | held | wanted
			kept++
		} else {
			at.mark = base | held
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

func (at *spot) within(x, y, reachSquared float64) bool {
	dx, dy := at.x-x, at.y-y
	return at.presence == Placed && dx*dx+dy*dy <= reachSquared || at.presence == Anywhere
}

// stays reports whether an entity that the viewer holds is still in its sight.
func (m *Map[I]) stays(v *Viewer[I], i I) bool {
	return m.spots[i].within(v.X, v.Y, m.reachSquared()) && (v.Allows == nil || v.Allows(i))
}

// want marks an entity, and the containers without which it cannot be drawn.
func (m *Map[I]) want(i I) {
	l, at := &m.look, &m.spots[i]
	at.mark = max(at.mark, l.base)
	if at.mark&wanted != 0 {
		return
	}
	at.mark |= wanted
	l.wanted++
	if at.aboard {
		for _, container := range m.needs.Find(i) {
			if m.Presence(container) != Hidden {
				m.want(container)
			}
		}
	}
	if at.mark&held == 0 {
		l.entered = append(l.entered, i)
	}
}

// wantNew gives the free places to the nearest entities that are not marked. One
// that has no place counts as nearest.
func (m *Map[I]) wantNew(v *Viewer[I], room int) {
	l := &m.look
	l.candidates.reset(room)
	for _, i := range m.lists[Anywhere] {
		if m.spots[i].mark < l.base && (v.Allows == nil || v.Allows(i)) {
			l.candidates.offer(i, 0)
			if l.candidates.full() {
				break
			}
		}
	}
	if m.Bounded() && !l.candidates.full() {
		var buckets [9]int32
		for _, bucket := range m.grid.bucketsAround(buckets[:0], v.X, v.Y) {
			m.offerBucket(v, bucket)
		}
	}
	for _, c := range l.candidates.result() {
		m.want(c.entity)
	}
}

func (m *Map[I]) offerBucket(v *Viewer[I], bucket int32) {
	l, spots := &m.look, m.spots
	x, y, within, base := v.X, v.Y, m.radius*m.radius, l.base
	var chunk []I
	for top := m.grid.tops[bucket]; top != 0; {
		chunk, top = m.grid.chunk(top)
		for _, i := range chunk {
			at := &spots[i]
			dx, dy := at.x-x, at.y-y
			distance := dx*dx + dy*dy
			// Nearly every entity here is too far or is held already. Either test alone
			// would be a branch that the processor often guesses wrong.
			if oneIf(distance <= within)&oneIf(at.mark < base) != 0 && l.candidates.takes(distance) && (v.Allows == nil || v.Allows(i)) {
				l.candidates.offer(i, distance)
			}
		}
	}
}

func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
