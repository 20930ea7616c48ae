package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// lateEnds remembers the despawns of the entities that one client had at other ticks than
// the log's. The next life of such an id must bring no point into the last, and it starts as
// late as that ended.
type lateEnds []lateEnd

type lateEnd struct {
	id uint64
	at timeline.Tick
	// lag is how much later that is than for other clients.
	lag timeline.Ticks
}

// of returns an id's last end, which is never if there is none.
func (l lateEnds) of(id uint64) lateEnd {
	for _, end := range slices.Backward(l) {
		if end.id == id {
			return end
		}
	}
	return lateEnd{at: timeline.Never}
}

func (l *lateEnds) forget(before timeline.Tick) {
	*l = slices.DeleteFunc(*l, func(end lateEnd) bool { return end.at < before })
}

// FreeFrom returns the tick before which the client takes an entity's id for an earlier life.
func (r *Reader) FreeFrom(i Index) timeline.Tick { return r.lateEnds.of(r.sender.Entities.ID(i)).at }
