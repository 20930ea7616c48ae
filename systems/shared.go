package systems

// A world may have several interpolation systems, as with two clients, or a server
// beside a client. Each draws the entities that it has waypoints for, and they all
// have the one origin.

import (
	"fmt"
	"iter"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// sharing is what a system needs when it is not alone in its world.
type sharing struct {
	// updates counts the system's own, and othersUpdates is the sum of the others'
	// counts at the last of them.
	updates, othersUpdates uint64
	// states holds every row's state from before the store's update.
	states []interp.State
	// clashed says that an entity with waypoints in two systems has been reported.
	clashed bool
}

// others yields the other systems that serve the world.
func (s *InterpolationSystem) others() iter.Seq[*InterpolationSystem] {
	return func(yield func(*InterpolationSystem) bool) {
		for _, other := range s.world.roster.Members {
			if other != s && !yield(other) {
				return
			}
		}
	}
}

// updateStore draws the rows, and leaves those of the other systems as they are.
func (s *InterpolationSystem) updateStore(tick float64, columns []interp.Columns) {
	h := &s.sharing
	h.updates++
	if len(s.world.roster.Members) <= 1 {
		s.store.Update(tick, columns...)
		return
	}
	h.states = h.states[:0]
	for i := range columns {
		h.states = append(h.states, columns[i].States...)
	}
	s.store.Update(tick, columns...)
	var updates uint64
	for other := range s.others() {
		updates += other.sharing.updates
	}
	// A system that the game has stopped updating may keep its waypoints.
	othersRun := updates != h.othersUpdates && h.updates > 1
	h.othersUpdates = updates
	for other := range s.others() {
		s.restoreStates(other, columns, othersRun)
	}
}

// restoreStates undoes the store's hiding of the rows that another system draws.
func (s *InterpolationSystem) restoreStates(other *InterpolationSystem, columns []interp.Columns, othersRun bool) {
	h := &s.sharing
	before := h.states
	for i := range columns {
		c := &columns[i]
		for row, id := range c.IDs {
			switch {
			case !other.store.Has(id) && !other.ends(Entity(id)):
			case !s.store.Has(id):
				c.States[row] = before[row]
			case othersRun && !h.clashed:
				h.clashed = true
				s.fault(Entity(id), fmt.Errorf("entity %v: two interpolation systems have waypoints for it: give them to one", id))
			}
		}
		before = before[len(c.IDs):]
	}
}

// followShift moves the origin after another system has moved the transforms.
func (s *InterpolationSystem) followShift(delta mgl64.Vec3) {
	s.drainInbox() // what is in it was given relative to the old origin
	s.shiftStore(delta, nil)
}
