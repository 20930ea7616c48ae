package receive

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// shortcut caches the entities whose next waypoint needs nothing but a push: they
// have spawned, have no despawn ahead and stay in their container. The table is
// indexed by the low bits of the id, so ids that ascend read it in order. When
// two ids collide, the displaced one is looked up in the map again.
type shortcut struct {
	entries []shortcutEntry
	batch   interp.Batch
	// The batch's columns of store ids.
	ids, containers []interp.ID
}

type shortcutEntry struct {
	id, container uint64 // network ids
	since         float64
	entity        interp.ID
}

func (s *shortcut) entry(id uint64) *shortcutEntry { return &s.entries[id&uint64(len(s.entries)-1)] }

func (s *shortcut) drop(l *life) {
	if len(s.entries) > 0 && s.entry(l.id).id == l.id {
		*s.entry(l.id) = shortcutEntry{}
	}
}

func (s *shortcut) clear() { clear(s.entries) }

// find returns the entry of an id if a waypoint at this tick can take the
// shortcut, or nil.
func (r *Receiver) find(id uint64, tick float64) *shortcutEntry {
	s := r.shortcut.entry(id)
	if s.id != id {
		l := r.lives.byID[id]
		if l == nil || l.stage == awaited || l.owned || !math.IsInf(l.end, 1) || !r.present(l) {
			return nil
		}
		*s = shortcutEntry{id: id, since: l.start, entity: systems.ID(l.entity)}
		if l.aboard != nil {
			s.container = l.aboard.id
			if !math.IsInf(l.aboard.end, 1) {
				*s = shortcutEntry{}
				return nil
			}
		}
	}
	if !(tick >= s.since) {
		return nil
	}
	return s
}

// ApplySnapshot does what applying each row would, many times faster. A bad row
// is skipped, and the first such error is returned.
func (r *Receiver) ApplySnapshot(s *wire.Snapshot) (err error) {
	r.Restore()
	if len(r.shortcut.entries) <= r.lives.count {
		r.shortcut.entries = make([]shortcutEntry, 2<<bits.Len(uint(r.lives.count)))
	}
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
	for i := range s.Vars {
		if !r.pushValue(s, i) {
			err = cmp.Or(err, r.applyRow(s, len(s.IDs)+i))
		}
	}
	return err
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
	c, tick := &r.shortcut, s.Tick
	if len(s.Ticks) > 0 {
		tick = s.Ticks[from]
	}
	rows := s.IDs[from:min(len(s.IDs), from+longest)]
	c.ids = slices.Grow(c.ids[:0], len(rows))
	c.containers = c.containers[:0]
	ids, count := c.ids[:len(rows)], 0
	for i, id := range rows {
		found := c.entry(id)
		if found.id != id || !(tick >= found.since) {
			found = r.find(id, tick)
			if found == nil {
				break
			}
		}
		if len(s.Ticks) > 0 && s.Ticks[from+i] != tick {
			break
		}
		ids[i] = found.entity
		if len(s.Containers) > 0 {
			container, ok := r.sameContainer(found.container, s.Containers[from+i], tick)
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

func (r *Receiver) sameContainer(last, next uint64, tick float64) (id interp.ID, ok bool) {
	if last != next || next == 0 {
		return id, last == next
	}
	if s := r.find(next, tick); s != nil {
		return s.entity, true
	}
	return id, false
}

// pushRun pushes the rows that were gathered. If it fails, the caller applies
// them one by one to find the bad row. A waypoint pushed twice only replaces
// itself.
func (r *Receiver) pushRun(s *wire.Snapshot, from, to int) bool {
	c := &r.shortcut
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

func (r *Receiver) pushValue(s *wire.Snapshot, i int) bool {
	u := &s.Vars[i]
	found, variable := r.find(u.ID, u.Tick), r.system.Store().Variable(u.Name)
	if found == nil || variable == nil || r.rewind.history != nil || !r.world.Alive(systems.Entity(found.entity)) ||
		variable.Push(found.entity, u.Tick, u.Value, u.Marks&varMarks) != nil {
		return false
	}
	r.rewind.newest = max(r.rewind.newest, u.Tick)
	r.recordRows(s, len(s.IDs)+i, len(s.IDs)+i+1)
	return true
}
