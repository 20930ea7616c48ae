package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// lateEnds remembers the ids that one client despawns later than the others do, since it
// drew their entities late. An entity that takes such an id starts late for that client.
type lateEnds []lateEnd

type lateEnd struct {
	id  uint64
	at  timeline.Tick
	lag timeline.Ticks
}

// lagFor returns how much later an entity must be stamped, so that none of its points
// goes to the last holder of its id.
func (l lateEnds) lagFor(s *Sender, i Index) (lag timeline.Ticks) {
	for _, end := range l {
		if end.id == s.Entities.ID(i) {
			lag = max(lag, end.lag)
		}
	}
	return lag
}

func (l *lateEnds) forget(before timeline.Tick) {
	*l = slices.DeleteFunc(*l, func(end lateEnd) bool { return end.at < before })
}
