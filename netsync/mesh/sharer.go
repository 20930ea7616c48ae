package mesh

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/netsync"
)

// sharer passes on to the other workers what the steps of controlled entities spawn and emit.
type sharer struct{ worker *Worker }

// Replicate is that of a [replica.Sharer].
func (s sharer) Replicate(e ecs.Entity, kind string) (uint64, error) {
	id, err := s.worker.Replicate(e, &netsync.Spawn{Kind: kind})
	if err == nil {
		s.worker.byID[id].launchedIn = s.worker.step
	}
	return id, err
}

// justLaunched says whether a source is a projectile that the game may not have polled yet. It is neither handed over
// nor saved, since it may lack the state that the game is about to give it.
func (w *Worker) justLaunched(s *source) bool { return s.launchedIn == w.step }

// Emitted is that of a [replica.Sharer].
func (s sharer) Emitted(e ecs.Entity, tick timeline.Tick, name string, data []byte) {
	s.worker.share(e, tick, name, data, true)
}
