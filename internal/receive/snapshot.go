package receive

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/prefetch"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// batching is the working memory in which a snapshot's rows become a batch.
type batching struct {
	batch interp.Batch
	// These are the batch's columns of store ids.
	ids, containers []interp.ID
	// indexes lists the entities whose values are about to be pushed.
	indexes []int32
}

// ApplySnapshot does what applying each row would, many times faster. A bad row
// is skipped, and the first such error is returned.
func (r *Receiver) ApplySnapshot(s *wire.Snapshot) (err error) {
	r.Restore()
	r.shortcut.fit(r.lives.count)
	r.begun = true
	for row := 0; row < len(s.IDs); {
		end := r.gather(s, row)
		if end > row && r.pushRun(s, row, end) {
			row = end
			continue
		}
		end = max(end, row+1)
		for ; row < end; row++ {
			err = cmp.Or(err, r.applyRow(s, row))
		}
	}
	return cmp.Or(err, r.applyValues(s))
}

func (r *Receiver) applyRow(s *wire.Snapshot, row int) error {
	s.Message(row, &r.row)
	return r.Apply(&r.row)
}

// gather looks up the rows that can go in one batch with the first, and returns
// where they end.
func (r *Receiver) gather(s *wire.Snapshot, from int) int {
	// Short runs keep the ids in the cache until the store reads them.
	const longest = 1 << 16
	if r.rewind.history != nil {
		return from
	}
	c, tick := &r.batching, s.Tick
	if len(s.Ticks) > 0 {
		tick = s.Ticks[from]
	}
	rows := s.IDs[from:min(len(s.IDs), from+longest)]
	c.ids = slices.Grow(c.ids[:0], len(rows))
	c.containers = c.containers[:0]
	ids, count := c.ids[:len(rows)], 0
	for i, id := range rows {
		key := id
		if len(s.Slots) > 0 {
			key = uint64(s.Slots[from+i])
		}
		found := r.shortcut.entry(key)
		if found.id != id || id == 0 || !(tick >= found.since) {
			found = r.find(id, key, tick)
		}
		if found == nil || len(s.Ticks) > 0 && s.Ticks[from+i] != tick {
			break
		}
		ids[i] = found.entity
		if len(s.Containers) > 0 {
			container, ok := interp.ID{}, found.container == s.Containers[from+i]
			if ok && found.container != 0 {
				container, ok = r.findContainer(found, tick)
			}
			if !ok {
				break
			}
			c.containers = append(c.containers, container)
		} else if found.container != 0 {
			break
		}
		count++
	}
	c.ids = ids[:count]
	c.batch.Tick = tick
	return from + count
}

// pushRun pushes the rows that were gathered. If it fails, the caller applies
// them one by one to find the bad row. A waypoint pushed twice only replaces
// itself.
func (r *Receiver) pushRun(s *wire.Snapshot, from, to int) bool {
	c := &r.batching
	c.batch = interp.Batch{
		Tick:              c.batch.Tick,
		IDs:               c.ids,
		Poses:             s.Poses[from:to],
		Containers:        span(c.containers, 0, to-from),
		Scales:            span(s.Scales, from, to),
		Velocities:        span(s.Velocities, from, to),
		AngularVelocities: span(s.AngularVelocities, from, to),
		Marks:             span(s.Marks, from, to),
		Absolute:          true,
	}
	if r.system.AddWaypoints(&c.batch) != nil {
		return false
	}
	r.rewind.newest = max(r.rewind.newest, c.batch.Tick)
	r.recordRows(s, from, to)
	return true
}

func span[T any](column []T, from, to int) []T {
	if len(column) == 0 {
		return nil
	}
	return column[from:to]
}

// applyValues pushes a snapshot's values, and returns the first error.
func (r *Receiver) applyValues(s *wire.Snapshot) (err error) {
	var variable *interp.Variable
	for i := range s.Vars {
		u := &s.Vars[i]
		if variable == nil || variable.Name() != u.Name {
			variable = r.system.Store().Variable(u.Name)
		}
		if i == 0 && variable != nil {
			r.fetchValues(s, variable)
		}
		found := r.find(u.ID, keyOf(s, u), u.Tick)
		if found == nil || variable == nil || r.rewind.history != nil || !r.world.Alive(systems.Entity(found.entity)) ||
			variable.Push(found.entity, u.Tick, u.Value, u.Marks&varMarks) != nil {
			err = cmp.Or(err, r.applyRow(s, len(s.IDs)+i))
			continue
		}
		if u.Tick > r.rewind.newest {
			r.rewind.newest = u.Tick
		}
		r.recordRows(s, len(s.IDs)+i, len(s.IDs)+i+1)
	}
	return err
}

func keyOf(s *wire.Snapshot, u *wire.VarUpdate) uint64 {
	if len(s.Slots) > 0 {
		return uint64(u.Slot)
	}
	return u.ID
}

// fetchValues prefetches one variable of all the entities that a snapshot has values for.
func (r *Receiver) fetchValues(s *wire.Snapshot, variable *interp.Variable) {
	indexes := r.batching.indexes[:0]
	for i := range s.Vars {
		indexes = append(indexes, int32(r.shortcut.entry(keyOf(s, &s.Vars[i])).entity.Index))
	}
	r.batching.indexes = indexes
	prefetch.Ask(variable, indexes)
}
