package mesh

import (
	"fmt"
	"maps"
	"slices"

	"github.com/driftless/driftless/systems"
)

// LostError says that another worker has died, or cannot be heard. It is in a
// Faulted event with no entity, and in one for each of that worker's ghosts in
// the step before it despawns. Nobody adopts those entities: the worker may only
// be cut off, and then they spawn again when it is back.
type LostError struct {
	Region int
}

func (e *LostError) Error() string { return fmt.Sprintf("the worker of region %d is lost", e.Region) }

// peer is what is known of a region's worker.
type peer struct {
	boot    uint64
	heardAt int64
	alive   bool
}

// peer starts to listen for a region's worker, if need be.
func (w *Worker) peer(region int) *peer {
	p := w.peers[region]
	if p == nil {
		p = &peer{}
		w.peers[region] = p
		w.listen(&subscription{topic: topicBeat}, region)
	}
	return p
}

func (w *Worker) heard(from sender) {
	p := w.peer(from.region)
	if from.boot < p.boot && p.alive {
		return
	}
	if from.boot != p.boot && p.alive {
		w.lose(from.region)
	}
	if !p.alive {
		w.link.log.Info("a worker is heard", "region", from.region)
	}
	*p = peer{from.boot, w.step, true}
}

// responsive says whether a region's worker has been heard of late.
func (w *Worker) responsive(region int) bool {
	p := w.peer(region)
	return p.alive && w.step-p.heardAt <= w.timeout/2
}

func (w *Worker) watchPeers() {
	for _, region := range slices.Sorted(maps.Keys(w.peers)) {
		if p := w.peers[region]; p.alive && w.step-p.heardAt >= w.timeout {
			w.lose(region)
		}
	}
}

func (w *Worker) lose(region int) {
	w.peers[region].alive = false
	w.link.log.Warn("a worker is lost", "region", region)
	w.events = append(w.events, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Err: &LostError{region}})
	w.courier.lookForOffers()
}
