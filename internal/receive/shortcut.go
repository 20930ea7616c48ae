package receive

import (
	"math"
	"math/bits"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// shortcut caches the entities whose next waypoint needs nothing but a push: they
// have spawned, have no despawn ahead and stay in their container. The table is
// indexed by the low bits of a key, which is the entity's slot on the wire or else its id, so a
// snapshot reads it in order. When two keys collide, the displaced entity is looked up in the map again.
type shortcut struct{ entries []shortcutEntry }

type shortcutEntry struct {
	id     uint64
	since  float64
	entity interp.ID
	// container is a network id, and containerKey is where its own entry was last seen.
	container, containerKey uint64
}

func (s *shortcut) entry(key uint64) *shortcutEntry { return &s.entries[key&uint64(len(s.entries)-1)] }

// fit makes room for so many lives, and for the slots that are free among theirs.
func (s *shortcut) fit(lives int) {
	if len(s.entries) <= lives+lives/8 {
		s.entries = make([]shortcutEntry, 1<<bits.Len(uint(lives+lives/4+1)))
	}
}

func (s *shortcut) add(l *life, key uint64) {
	s.drop(l)
	l.shortcutKey = key
	*s.entry(key) = shortcutEntry{id: l.id, since: l.start, entity: systems.ID(l.entity)}
	if l.aboard != nil {
		s.entry(key).container = l.aboard.id
	}
}

func (s *shortcut) drop(l *life) {
	if len(s.entries) > 0 && s.entry(l.shortcutKey).id == l.id {
		*s.entry(l.shortcutKey) = shortcutEntry{}
	}
}

func (s *shortcut) clear() { clear(s.entries) }

// find returns the entry of an id if a waypoint at this tick can take the shortcut, or nil.
func (r *Receiver) find(id, key uint64, tick float64) *shortcutEntry {
	s := r.shortcut.entry(key)
	if s.id != id || id == 0 {
		l := r.lives.byID[id]
		if !r.isPlain(l) || l.aboard != nil && !math.IsInf(l.aboard.end, 1) {
			return nil
		}
		r.shortcut.add(l, key)
	}
	if !(tick >= s.since) {
		return nil
	}
	return s
}

// findContainer returns the entity of a passenger's container, if a waypoint aboard it at this tick can take the shortcut.
func (r *Receiver) findContainer(passenger *shortcutEntry, tick float64) (interp.ID, bool) {
	if s := r.shortcut.entry(passenger.containerKey); s.id == passenger.container {
		return s.entity, tick >= s.since
	}
	l := r.lives.byID[passenger.container]
	if !r.isPlain(l) {
		return interp.ID{}, false
	}
	passenger.containerKey = l.shortcutKey
	return systems.ID(l.entity), tick >= l.start
}

func (r *Receiver) isPlain(l *life) bool {
	return l != nil && l.stage != awaited && !l.owned && math.IsInf(l.end, 1) && r.present(l)
}
