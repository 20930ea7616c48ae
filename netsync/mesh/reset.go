package mesh

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/systems"
)

// noticeReset lets go of every entity if the game has reset its world, after which
// an old handle may name a new entity. It must come before any handle is used. The
// server and the receiver notice for themselves.
//
// Handovers need nothing, because they are in the bucket and not in the world. An
// entity that has been offered is the other worker's, and one that is on its way
// here arrives in the new round.
func (w *Worker) noticeReset() {
	if !w.entities.WasReset() {
		return
	}
	w.entities = access.Bind(w.world.Arche)
	w.orphanSources()
	w.forgetGhosts()
	w.events = withoutHandles(w.events)
	w.nextEvents = withoutHandles(w.nextEvents)
}

// orphanSources leaves the sources with no entity. The next send despawns them,
// after their events, as it does any that the game has removed.
func (w *Worker) orphanSources() {
	clear(w.byEntity)
	for _, s := range w.sources {
		s.entity = ecs.Entity{}
	}
}

// forgetGhosts drops the ghosts, and asks for the keyframes that bring them back.
func (w *Worker) forgetGhosts() {
	for id, g := range w.present {
		w.tombstones[id] = tombstone{float64(w.time.Tick - 1), g.Epoch, w.step}
	}
	clear(w.present)
	w.unforwarded = nil
	w.restartReaders()
}

// withoutHandles returns the events that still mean something with no entity. It
// makes a new list, because the game may be in the middle of the old one.
func withoutHandles(events []systems.Event) (kept []systems.Event) {
	for _, e := range events {
		if e.Type == systems.Emitted || e.Type == systems.Faulted || e.Entity.IsZero() {
			e.Entity = ecs.Entity{}
			kept = append(kept, e)
		}
	}
	return kept
}
