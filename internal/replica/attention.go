package replica

import (
	"iter"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
)

// attention divides the replicated entities into those that a send attends to one
// at a time, and those that the scanner deals with.
type attention struct {
	directory *Directory
	attended  sparse.Set[send.Index]
	// signatures is by the entity's own id in arche, which the scanner has at hand.
	signatures []signature
}

// attend takes an entity from the scanner.
func (a *attention) attend(i send.Index) {
	a.attended.Add(i)
	a.set(i, unscanned)
}

// release gives an entity to the scanner.
func (a *attention) release(i send.Index) {
	a.attended.Remove(i)
	a.set(i, moving)
}

// forget is for an entity that is no longer replicated.
func (a *attention) forget(i send.Index) {
	a.attended.Remove(i)
	a.set(i, unscanned)
}

func (a *attention) set(i send.Index, to signature) {
	// A removed entity's id may be another's by now.
	if e := a.directory.Entity(i); a.directory.byID(e) == i {
		a.signatures = sparse.Reach(a.signatures, e.ID())
		a.signatures[e.ID()] = to
	}
}

// all yields the entities that are attended. The loop may attend and release.
func (a *attention) all() iter.Seq[send.Index] { return a.attended.All() }
