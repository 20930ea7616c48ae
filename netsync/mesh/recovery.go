package mesh

// A worker that takes a region looks through what its forerunners have left in the bucket:
//
//  1. their last save, less the entities that were handed over after it;
//  2. the records of entities that were on their way in or out, which still have their state;
//  3. the records of the entities that they simulated, which are of no more use.

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// An epoch counts handovers in its low bits. Above those is the boot of the last worker that brought
// the entity back, so nothing that a forerunner says of it can count.
const handoverBits = 24

// recoveredEpoch returns the epoch with which a run brings an entity back.
func recoveredEpoch(epoch, boot uint64) uint64 { return max(epoch+1, boot<<handoverBits) }

// afterRemoval returns the first epoch with which an entity that has been removed can come back, from a save.
func afterRemoval(epoch uint64) uint64 { return epoch | (1<<handoverBits - 1) + 1 }

// storedRecord is an entity's record as it was found.
type storedRecord struct {
	*record
	id, revision uint64
}

// sortOut leaves each entity in just one of a save and some records: the one that has its latest state.
// It takes an entity that has left out of the save.
func sortOut(region *regionRecord, save *record, records []storedRecord) {
	save.Members = slices.DeleteFunc(save.Members, func(m member) bool {
		epoch, left := region.Left[m.ID]
		return left && m.Epoch <= epoch
	})
	all := []*record{save}
	for _, r := range records {
		// A run that had been replaced without knowing it may have begun a departure, which can never end.
		if r.Leaving && r.Boot < region.Settled {
			r.Members = nil
		}
		all = append(all, r.record)
	}
	// If a group's first is somewhere later, the record is outdated as a whole.
	latest := latestOf(all)
	for _, r := range records {
		if latest[r.id] != r.record {
			r.Members = nil
		}
	}
	latest = latestOf(all)
	for _, r := range all {
		r.Members = slices.DeleteFunc(r.Members, func(m member) bool { return latest[m.ID] != r })
	}
}

// latestOf returns, for each entity, the first of the records that have its latest state.
func latestOf(records []*record) map[uint64]*record {
	latest, epochs := map[uint64]*record{}, map[uint64]uint64{}
	for _, r := range records {
		for _, m := range r.Members {
			if best := latest[m.ID]; best == nil || cmp.Or(cmp.Compare(m.Epoch, epochs[m.ID]), cmp.Compare(r.Tick, best.Tick)) > 0 {
				latest[m.ID], epochs[m.ID] = r, m.Epoch
			}
		}
	}
	return latest
}

// recovery is what a worker has taken up.
type recovery struct {
	// save is nil unless one was restored.
	save *record
	// records are now this run's, and obsolete are to be removed.
	records, obsolete []storedRecord
}

// scanner is what a recovery needs of the bucket.
type scanner interface {
	store
	scan(ctx context.Context, region int, revision uint64, found func(id uint64, r *record, revision uint64)) error
}

// recoverRegion takes up what a region's forerunners have left. save is their last, or nil.
// It can be repeated, by this run or the next, wherever it fails.
func recoverRegion(ctx context.Context, b scanner, l *ledger, save *record) (recovery, error) {
	found := map[uint64]storedRecord{}
	err := b.scan(ctx, l.self.region, l.revision, func(id uint64, r *record, revision uint64) {
		delete(found, id)
		if r != nil && r.Owner == l.self.region && r.Boot != 0 && r.Boot <= l.self.boot {
			found[id] = storedRecord{r, id, revision}
		}
	})
	if err != nil {
		return recovery{}, err
	}
	var result recovery
	var loaded []storedRecord
	for _, id := range slices.Sorted(maps.Keys(found)) {
		if r := found[id]; len(r.Members) > 0 {
			loaded = append(loaded, r)
		} else {
			result.obsolete = append(result.obsolete, r)
		}
	}
	kept := &record{}
	if save != nil {
		*kept = *save
		kept.Members, result.save = slices.Clone(save.Members), kept
	}
	sortOut(new(l.current()), kept, loaded)
	kept.recoverFor(l.self)
	// Even a record that is left empty is written, so that neither its writer nor a claim can use it again.
	for _, r := range loaded {
		r.recoverFor(l.self)
		if err := r.replace(ctx, b); err != nil {
			return recovery{}, err
		}
		if len(r.Members) > 0 {
			result.records = append(result.records, r)
		} else {
			result.obsolete = append(result.obsolete, r)
		}
	}
	return result, nil
}

// recoverFor makes a record that of a run which brings its members back.
func (r *record) recoverFor(by sender) {
	r.Boot, r.Epoch, r.Leaving = by.boot, recoveredEpoch(r.Epoch, by.boot), false
	for i := range r.Members {
		r.Members[i].Epoch = recoveredEpoch(r.Members[i].Epoch, by.boot)
	}
}

func (r *storedRecord) replace(ctx context.Context, b store) error {
	value, err := json.Marshal(r.record)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxRequestTimeout)
	defer cancel()
	a := b.write(ctx, entityKey(r.id), value, r.revision)
	r.revision = a.revision
	return a.err
}
