package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// saving is a worker's state between its saves.
type saving struct {
	// saves counts those that have been taken, and saveAt is the step for the next.
	saves  int
	saveAt int64
	// storing is nil unless a save is on its way to the bucket, and then gets its outcome.
	storing chan error
	// leftBefore counts the entities in the ledger that left before the last save was taken, and leftSince the others.
	leftBefore, leftSince int
	// held is closed, for each departure since that save, once the bucket has its entities.
	held []<-chan struct{}
	// restored says that the worker began with a save.
	restored bool
}

// Restored reports whether the worker found a save of its region as it joined, which needs [Config.SaveEvery].
// If so, its first step lists the save's entities as Granted, and the game should not fill the region afresh.
func (w *Worker) Restored() bool { return w.restored }

func (w *Worker) isSaving() bool { return w.config.SaveEvery > 0 }

// save takes a save if one is due, and the last has been stored.
func (w *Worker) save() {
	select {
	case err := <-w.storing:
		w.noteStored(err)
	default:
	}
	if w.isSaving() && w.storing == nil && w.step >= w.saveAt {
		w.takeSave()
	}
}

func (w *Worker) takeSave() {
	save := &record{Tick: w.time.Tick, Declared: w.declareExact()}
	for _, s := range w.containersFirst() {
		save.Members = append(save.Members, w.memberOf(s))
	}
	w.saves++
	w.saveAt = w.step + w.steps(w.config.SaveEvery)
	w.leftBefore, w.leftSince = w.leftBefore+w.leftSince, 0
	number, held, outcome := w.saves, w.held, make(chan error, 1)
	w.held, w.storing = nil, outcome
	if !w.handovers.start(func() { outcome <- w.handovers.storeSave(save, number, held) }) {
		outcome <- context.Canceled
	}
}

// containersFirst returns the living sources, each after its container.
func (w *Worker) containersFirst() []*source {
	var byDepth [interp.MaxDepth + 1][]*source
	for _, s := range w.sources {
		if !w.simulates(s) || !w.hasPose(s) || w.justLaunched(s) {
			continue
		}
		depth := 0
		for outer := w.containerSource(s); outer != nil && depth < interp.MaxDepth && w.hasPose(outer); outer = w.containerSource(outer) {
			depth++
		}
		byDepth[depth] = append(byDepth[depth], s)
	}
	return slices.Concat(byDepth[:]...)
}

func (w *Worker) noteStored(err error) {
	w.storing = nil
	switch {
	case err == nil:
		w.leftBefore = 0
		w.stats.Saves++
		w.settleArrivals(w.saves)
	case !errors.Is(err, context.Canceled):
		err = fmt.Errorf("the region cannot be saved: %w", err)
		w.nats.log.Error("a save is lost", "error", err)
		w.nextEvents = append(w.nextEvents, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Err: err})
	}
}

// ledgerHasRoom says whether so many more entities can be noted as having left. If not, the next save is brought forward to make room.
func (w *Worker) ledgerHasRoom(entities int) bool {
	if !w.isSaving() || regionRoom+leftSize*(w.leftBefore+w.leftSince+entities) <= w.handovers.recordLimit() {
		return true
	}
	if w.leftSince > 0 || w.storing == nil && w.leftBefore > 0 {
		w.saveAt = 0
	}
	return w.leftBefore+w.leftSince == 0 // then the group is too large for a record too, which depart reports
}

// saveLast stores the region as the worker leaves it, unless NATS takes too long.
func (w *Worker) saveLast() {
	if !w.isSaving() || w.updatedAt == 0 || w.Err() != nil || !w.nats.connected.Load() {
		return
	}
	w.noticeReset()
	patience := time.After(maxRequestTimeout)
	await := func() bool {
		select {
		case err := <-w.storing:
			w.noteStored(err)
			return true
		case <-patience:
			w.nats.log.Warn("the region's last save is not stored, as NATS does not answer")
			return false
		}
	}
	if w.storing == nil || await() {
		w.takeSave()
		await()
	}
}
