package mesh

// A region's record says which run of a worker has the region. A worker takes the region by
// replacing that record, and every later write names the revision that it replaces. So a write that
// succeeds proves that nobody has taken the region since, and that a successor will find all that the
// worker had stored before it. Each handover that a successor could get wrong waits for such a write.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
)

// ErrReplaced is why a worker fails when another has taken its region, as happens if it was paused or
// cut off for so long that it seemed dead. Close its world: its entities are no longer the mesh's.
var ErrReplaced = errors.New("another worker has taken this region: stop this one")

// regionRecord is stored as JSON under the region's key.
type regionRecord struct {
	Boot uint64 `json:"boot"`
	// Settled is the last run that took up all that its forerunners had left.
	Settled uint64    `json:"settled,omitempty"`
	Save    savePlace `json:"save,omitzero"`
	// Left has the entities that have been handed over since that save, each with the epoch that it had here.
	Left map[uint64]uint64 `json:"left,omitempty"`
}

const (
	// regionRoom is more than a region's record takes beside Left, and leftSize more than one entry of that.
	regionRoom = 192
	leftSize   = 40
)

func regionKey(region int) string { return "region." + strconv.Itoa(region) }

// store is what a ledger needs of the bucket.
type store interface {
	read(ctx context.Context, key string) answer
	write(ctx context.Context, key string, value []byte, revision uint64) answer
}

// readRegion gives the zero record for a region that has never had a worker.
func readRegion(ctx context.Context, from store, region int) (r regionRecord, revision uint64, err error) {
	a := from.read(ctx, regionKey(region))
	if a.err == nil && len(a.value) > 0 && json.Unmarshal(a.value, &r) != nil {
		return r, 0, fmt.Errorf("the bucket's key %s is not a region's record: delete it", regionKey(region))
	}
	return r, a.revision, a.err
}

// ledger keeps a worker's region record. Any goroutine may use it.
type ledger struct {
	store store
	self  sender

	mu     sync.Mutex
	record regionRecord
	// leftAfter has, for each entity in Left, how many saves had been taken when it left.
	leftAfter map[uint64]int
	// asked counts the calls of confirm.
	asked uint64

	// turn is held while the record is written, and guards the rest.
	turn chan struct{}
	// confirmed is what asked was as the last write began that succeeded.
	confirmed, revision uint64
}

// newLedger is for a worker that has just written a record.
func newLedger(to store, self sender, record regionRecord, revision uint64) *ledger {
	return &ledger{store: to, self: self, record: record, revision: revision, leftAfter: map[uint64]int{}, turn: make(chan struct{}, 1)}
}

// current returns the record as the next write will have it.
func (l *ledger) current() regionRecord {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := l.record
	record.Left = maps.Clone(record.Left)
	return record
}

func (l *ledger) noteSettled() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record.Settled = l.self.boot
}

// noteLeft notes some entities that are about to be offered, after so many saves had been taken.
func (l *ledger) noteLeft(epochs map[uint64]uint64, saves int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.record.Left == nil {
		l.record.Left = map[uint64]uint64{}
	}
	for id, epoch := range epochs {
		l.record.Left[id], l.leftAfter[id] = epoch, saves
	}
}

// noteSave notes a save that has been stored. It has none of the entities that left before it was taken.
func (l *ledger) noteSave(place savePlace) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record.Save = place
	maps.DeleteFunc(l.record.Left, func(id, _ uint64) bool { return l.leftAfter[id] < place.Number })
	maps.DeleteFunc(l.leftAfter, func(_ uint64, saves int) bool { return saves < place.Number })
}

// confirm stores what has been noted. Success proves that the region was still this worker's at
// some moment after the call. Calls that overlap share a write.
func (l *ledger) confirm(ctx context.Context) error {
	l.mu.Lock()
	l.asked++
	mine := l.asked
	l.mu.Unlock()
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-l.turn }()
	for l.confirmed < mine {
		if err := l.write(ctx); err != nil {
			return err
		}
	}
	return nil
}

// write makes one attempt. After a conflict with one of its own writes, it only learns the revision.
func (l *ledger) write(ctx context.Context) error {
	l.mu.Lock()
	asked := l.asked
	value, _ := json.Marshal(&l.record) // whole numbers cannot fail
	l.mu.Unlock()
	a := l.store.write(ctx, regionKey(l.self.region), value, l.revision)
	if a.err == nil {
		l.confirmed, l.revision = asked, a.revision
	}
	if !errors.Is(a.err, errConflict) {
		return a.err
	}
	revision, err := l.check(ctx)
	if err == nil {
		l.revision = revision
	}
	return err
}

// check returns the record's revision, or ErrReplaced if it is a later run's.
func (l *ledger) check(ctx context.Context) (revision uint64, err error) {
	found, revision, err := readRegion(ctx, l.store, l.self.region)
	switch {
	case found.Boot > l.self.boot:
		return 0, ErrReplaced
	case found.Boot != 0 && found.Boot < l.self.boot:
		return 0, errNotYet
	}
	return revision, err
}
