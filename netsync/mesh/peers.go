package mesh

import (
	"fmt"
	"maps"
	"slices"

	"github.com/driftless/driftless/systems"
)

// LostError says that another worker has died, or cannot be heard. It comes in a
// Faulted event with no entity, and in a Faulted event for each of that worker's
// ghosts, in the step before the ghost despawns. Nobody adopts those entities: they
// spawn again if the worker was only cut off, or if its successor starts from a save.
type LostError struct {
	Region int
}

func (e *LostError) Error() string { return fmt.Sprintf("the worker of region %d is lost", e.Region) }

// peer is what is known of a region's worker.
type peer struct {
	boot    uint64
	heardAt int64
	alive   bool
	// address is where its clients connect, if it takes those of others.
	address string
}

// peer returns what is known of a region's worker. The first call for a region
// subscribes to its beats.
func (w *Worker) peer(region int) *peer {
	p := w.peers[region]
	if p == nil {
		p = &peer{}
		w.peers[region] = p
		w.listen(&subscription{topic: topicBeat}, region)
	}
	return p
}

// isReplaced says whether a later run of a region's worker is being heard, or is this one.
func (w *Worker) isReplaced(run sender) bool {
	if run.region == w.self.region {
		return run.boot < w.self.boot
	}
	p := w.peers[run.region]
	return p != nil && p.alive && run.boot < p.boot
}

// markHeard notes a message from a worker. A higher boot number means that the
// region's worker has restarted, so its earlier run is lost.
func (w *Worker) markHeard(from sender) {
	p := w.peer(from.region)
	if from.boot != p.boot && p.alive {
		w.markLost(from.region)
	}
	if !p.alive {
		w.nats.log.Info("a worker is heard", "region", from.region)
	}
	if from.boot != p.boot {
		p.address = ""
	}
	p.boot, p.heardAt, p.alive = from.boot, w.step, true
}

// responsive says whether a region's worker has been heard within half a timeout.
func (w *Worker) responsive(region int) bool {
	p := w.peer(region)
	return p.alive && w.step-p.heardAt <= w.timeout/2
}

func (w *Worker) watchPeers() {
	for _, region := range slices.Sorted(maps.Keys(w.peers)) {
		if p := w.peers[region]; p.alive && w.step-p.heardAt >= w.timeout {
			w.markLost(region)
		}
	}
}

func (w *Worker) markLost(region int) {
	w.peers[region].alive = false
	w.nats.log.Warn("a worker is lost", "region", region)
	w.events = append(w.events, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Err: &LostError{region}})
	w.handovers.requestSearch()
}
