package replica

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
)

// columnWatch finds the entities whose component may have changed, by comparing arche's
// columns with copies. The copies are only a filter: a row that has moved is reported too.
//
// Both stream from memory. Hashes would halve that, but then each change misses the cache.
type columnWatch struct {
	id     ecs.ID
	size   int
	filter ecs.Filter
	walker access.Walker

	shadows map[tableName]*shadow
	scans   uint64
	// These are what a scan returns.
	changed []changedRow
	left    []ecs.Entity
}

// changedRow is an entity, and its component in arche's memory.
type changedRow struct {
	entity    ecs.Entity
	component unsafe.Pointer
}

// tableName tells a table from the others with its components by their order.
type tableName struct {
	mask  ecs.Mask
	place int
}

// shadow is a table as the scan that last saw it did.
type shadow struct {
	entities []ecs.Entity
	rows     []byte
	seenIn   uint64
}

// blockRows is how many rows are compared at once, before any is looked at alone.
const blockRows = 8

func newColumnWatch(id ecs.ID, size int) columnWatch {
	return columnWatch{id: id, size: size, filter: ecs.All(id), shadows: map[tableName]*shadow{}}
}

// scan returns the rows that are new or have changed since the last scan, and the entities
// that have left a row, which may have lost the component or be dead. Both lists are valid
// until the world changes.
func (c *columnWatch) scan(w *ecs.Arche) (changed []changedRow, left []ecs.Entity) {
	c.scans++
	c.changed, c.left = slices.Delete(c.changed, 0, len(c.changed)), c.left[:0]
	var name tableName
	tables := 0
	for table := range c.walker.Tables(w, c.filter) {
		if mask := table.Mask(); mask != name.mask {
			name = tableName{mask: mask}
		}
		for c.shadows[name] != nil && c.shadows[name].seenIn == c.scans {
			name.place++
		}
		if c.shadows[name] == nil {
			c.shadows[name] = &shadow{}
		}
		c.compare(c.shadows[name], table.Entities, access.Bytes(table, c.id, c.size))
		tables++
	}
	if tables < len(c.shadows) {
		c.dropEmptied()
	}
	return c.changed, c.left
}

func (c *columnWatch) dropEmptied() {
	first := len(c.left)
	for name, s := range c.shadows {
		if s.seenIn != c.scans {
			c.left = append(c.left, s.entities...)
			delete(c.shadows, name)
		}
	}
	// The map's order must not show.
	slices.SortFunc(c.left[first:], func(a, b ecs.Entity) int { return int(a.ID()) - int(b.ID()) })
}

func (c *columnWatch) compare(s *shadow, entities []ecs.Entity, rows []byte) {
	s.seenIn = c.scans
	shared := min(len(entities), len(s.entities))
	c.left = append(c.left, s.entities[shared:]...)
	// A row that is new starts with no entity, so it differs.
	s.entities = append(s.entities[:shared], make([]ecs.Entity, len(entities)-shared)...)
	s.rows = append(s.rows[:shared*c.size], rows[shared*c.size:]...)

	sameEntities := bytes.Equal(bytesOf(entities), bytesOf(s.entities))
	for first := 0; first < len(entities); first += blockRows {
		end := min(first+blockRows, len(entities))
		if !bytes.Equal(rows[first*c.size:end*c.size], s.rows[first*c.size:end*c.size]) ||
			!sameEntities && !bytes.Equal(bytesOf(entities[first:end]), bytesOf(s.entities[first:end])) {
			c.compareRows(s, entities, rows, first, end, sameEntities)
		}
	}
}

func (c *columnWatch) compareRows(s *shadow, entities []ecs.Entity, rows []byte, first, end int, sameEntities bool) {
	for row := first; row < end; row++ {
		now, was := rows[row*c.size:][:c.size], s.rows[row*c.size:][:c.size]
		moved := !sameEntities && s.entities[row] != entities[row]
		if !moved && bytes.Equal(now, was) {
			continue
		}
		if moved && !s.entities[row].IsZero() {
			c.left = append(c.left, s.entities[row])
		}
		if moved {
			s.entities[row] = entities[row]
		}
		c.changed = append(c.changed, changedRow{entities[row], unsafe.Pointer(unsafe.SliceData(now))})
		copy(was, now)
	}
}

// bytesOf is sound because an entity is two integers, with no padding.
func bytesOf(entities []ecs.Entity) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(entities))), len(entities)*int(unsafe.Sizeof(ecs.Entity{})))
}

// rows yields each entity with its component, as of the last scan.
func (c *columnWatch) rows(yield func(ecs.Entity, unsafe.Pointer) bool) {
	for _, s := range c.shadows {
		for row, e := range s.entities {
			if !yield(e, unsafe.Pointer(&s.rows[row*c.size])) {
				return
			}
		}
	}
}
