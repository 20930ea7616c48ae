package systems

// The store writes only what has changed: nothing for an entity at rest, and no
// scale for one on a line. So it would never fill in a Transform that the game has
// removed and added again between two updates. arche does not say when that happens,
// and reading every Transform would cost as much as drawing it. But arche appends
// such an entity to its table, so each update looks back from the end of every table
// until it finds a row that is as it was drawn. Later changes can move the entity
// from there, so each update also looks for blank rows in a part of the table.

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

const (
	// An update searches searchedRows rows of a table for blank ones, or more if it
	// would otherwise take over searchUpdates updates to see them all.
	searchedRows  = 256
	searchUpdates = 32
)

// markPutBack has the store write in full the rows whose Transform is new.
func (s *InterpolationSystem) markPutBack(c *interp.Columns) {
	for row := len(c.IDs) - 1; row >= 0; row-- {
		if state := c.States[row]; state == interp.Hidden || state == interp.Paused {
			continue
		}
		if s.isAsDrawn(c.IDs[row], &c.Transforms[row], c.States[row]) {
			break
		}
		c.States[row] = interp.Hidden
	}

	size := max(searchedRows, len(c.IDs)/searchUpdates+1)
	from := int(s.sharing.updates%uint64(len(c.IDs)/size+1)) * size
	for row := from; row < min(from+size, len(c.IDs)); row++ {
		if t := &c.Transforms[row]; t.Scale[0] == 0 && t.Scale == (mgl64.Vec3{}) && s.store.Has(c.IDs[row]) {
			c.States[row] = interp.Hidden
		}
	}
}

// isAsDrawn reports whether a Transform holds what the store does not write again.
func (s *InterpolationSystem) isAsDrawn(id interp.ID, t *interp.Transform, state interp.State) bool {
	want := s.store.Sample(id, s.drawnAt)
	if want.State == interp.Hidden {
		return true // it is another system's, or is about to be hidden
	}
	if !near(t.Scale, want.Transform.Scale) {
		return false
	}
	if state != interp.Resting || want.Container != (interp.ID{}) || s.store.Correcting(id) {
		return true
	}
	turn := t.Rotation.Sub(want.Transform.Rotation)
	return near(t.Position, want.Transform.Position) && turn.Dot(turn) < 1e-10
}

// near allows for the rounding of shifts, which add to a Transform one by one.
func near(a, b mgl64.Vec3) bool { return a.Sub(b).LenSqr() <= 1e-18+1e-24*b.LenSqr() }
