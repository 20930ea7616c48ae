package send

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/prefetch"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
)

// Components is to the game's components what the [Log] is to poses. It has a version for
// each tick at which one changed. The newest is in a table, and those before it are records
// in the pages.
type Components struct {
	clock *clock
	pages *pages
	logs  []*componentLog
	// firstAt holds, for each entity that has ever had a component, the tick of its first.
	firstAt sparse.Table[Index, timeline.Tick]
	// changed holds the entities that have a version in the coming send, and in the one before.
	changed [2]indexSet
	// reassigned holds the entities whose owners have changed since the last send.
	reassigned indexSet
	// strides holds those of the entities that the game moves only now and then.
	strides sparse.Table[Index, timeline.Ticks]

	// These are scratch.
	record []byte
	rows   []int32
	chain  versionChain
}

// Audience says which of the readers that see an entity get its component.
type Audience uint8

// The audiences.
const (
	Everyone Audience = iota
	// Owner and Chosen are both up to [Reader.Allows]. For Owner, [Components.Reassign] counts too.
	Owner
	Chosen
)

// componentLog holds the versions of one type.
type componentLog struct {
	*schema.Type
	audience Audience
	// wholeSize is about what a whole value takes on the wire, in bytes.
	wholeSize int

	heads sparse.Table[Index, componentHead]
	// words holds each head's row, and freeRows the rows that have no head.
	words    []int64
	rows     int32
	freeRows []int32
	// changed holds the entities that have a version in the coming send.
	changed indexSet
}

// version is a component as it was from a tick on.
type version struct {
	// tick is Never for what an entity has had from its start.
	tick    timeline.Tick
	earlier address
	// serial counts an entity's versions of the type, and is never 0.
	serial  uint32
	present bool
}

type componentHead struct {
	version
	row int32
	// sent is the serial of the newest version before those of the send in which the entity
	// last changed, and wasPresent says whether it had the component then.
	sent       uint32
	wasPresent bool
}

// indexSet is a set that can be listed, and emptied, in the time of its members.
type indexSet struct {
	sparse.Set[Index]
	list []Index
}

func (s *indexSet) add(i Index) (added bool) {
	if s.Has(i) {
		return false
	}
	s.Add(i)
	s.list = append(s.list, i)
	return true
}

func (s *indexSet) clear() {
	for _, i := range s.list {
		s.Remove(i)
	}
	s.list = s.list[:0]
}

// Declare adds a type, which is named by its place among them from then on.
func (c *Components) Declare(t *schema.Type, audience Audience) {
	l := &componentLog{Type: t, audience: audience, wholeSize: 4}
	for _, part := range t.Parts {
		if part.Kind.IsFloat() && part.PerUnit == 0 {
			l.wholeSize += 6
		}
		l.wholeSize += 3
	}
	c.logs = append(c.logs, l)
}

// Has reports whether an entity has ever had a component.
func (c *Components) Has(i Index) bool { return c.firstAt.Find(i) != nil }

func (c *Components) changedLately(i Index) bool { return c.changed[0].Has(i) || c.changed[1].Has(i) }

// wholeSize returns about how many bytes an entity's components take in a keyframe.
func (c *Components) wholeSize(i Index) (size int) {
	for kind := 0; kind < len(c.logs) && c.Has(i); kind++ {
		if h := c.logs[kind].heads.Find(i); h != nil && h.present {
			size += c.logs[kind].wholeSize
		}
	}
	return size
}

func (l *componentLog) private() bool { return l.audience != Everyone }

func (l *componentLog) wordsOf(h *componentHead) []int64 {
	return l.words[int(h.row)*len(l.Parts):][:len(l.Parts)]
}

// Newest returns the words of an entity's component, or nil if it has none.
func (c *Components) Newest(kind int, i Index) []int64 {
	if h := c.logs[kind].heads.Find(i); h != nil && h.present {
		return c.logs[kind].wordsOf(h)
	}
	return nil
}

// Expect starts to load what [Components.Offer] will read for some entities. Each is a few
// cache misses in a row, and this lets those of different entities overlap.
func (c *Components) Expect(kind int, entities []Index) {
	l := c.logs[kind]
	c.rows = c.rows[:0]
	for _, i := range entities {
		if h := l.heads.Find(i); h != nil {
			c.rows = append(c.rows, h.row*int32(len(l.Parts)))
		}
	}
	prefetch.Rows(l.words, c.rows)
}

// Offer takes an entity's component at a tick, or with nil words its absence, and adds a
// version if that is news. newborn says that the entity is in its first tick.
func (c *Components) Offer(kind int, i Index, tick timeline.Tick, words []int64, newborn bool) {
	l := c.logs[kind]
	h, present := l.heads.Find(i), words != nil
	if h == nil && !present || h != nil && h.present == present && (!present || slices.Equal(l.wordsOf(h), words)) {
		return
	}
	// Clients may have drawn the old version as late as the last send.
	next := version{tick: max(tick.Rounded(), c.clock.previous.Tick().Plus(timeline.Step)), present: present}
	c.changed[0].add(i)
	if h == nil {
		if !c.Has(i) {
			*c.firstAt.Ensure(i) = next.tick
		}
		h = l.start(i)
		if newborn {
			next.tick = timeline.Never
		}
	} else {
		next.tick = max(next.tick, h.tick)
		next.earlier = c.pages.put(c.undoRecord(l, h, words), c.clock.send, c.clock.outlast(next.tick, 0))
	}
	if l.changed.add(i) {
		h.sent, h.wasPresent = h.serial, h.present
	}
	next.serial = max(h.serial+1, 1)
	h.version = next
	copy(l.wordsOf(h), words)
}

func (l *componentLog) start(i Index) *componentHead {
	h := l.heads.Ensure(i)
	if last := len(l.freeRows) - 1; last >= 0 {
		h.row, l.freeRows = l.freeRows[last], l.freeRows[:last]
		return h
	}
	h.row = l.rows
	l.rows++
	// Even a type with no parts has words that are not nil.
	l.words = sparse.Reach(l.words, l.rows*int32(len(l.Parts)))
	return h
}

// undoRecord returns the way back from the next version to a head. It holds the head's
// version, and then the place and the old word of each part that changes, counted from 1.
func (c *Components) undoRecord(l *componentLog, h *componentHead, next []int64) []byte {
	record := binary.AppendUvarint(c.record[:0], uint64(h.earlier))
	flags := uint64(h.serial) << 1
	if h.present {
		flags |= 1
	}
	record = binary.LittleEndian.AppendUint64(binary.AppendUvarint(record, flags), math.Float64bits(float64(h.tick)))
	for n, old := range l.wordsOf(h)[:len(next)] {
		if old != next[n] {
			record = binary.AppendVarint(binary.AppendUvarint(record, uint64(n+1)), old)
		}
	}
	c.record = append(record, 0)
	return c.record
}

// SetStride says over how many ticks an entity's blended parts move to a new value. With 0 that is one, as at first.
func (c *Components) SetStride(i Index, ticks timeline.Ticks) {
	if ticks > 1 {
		*c.strides.Ensure(i) = ticks
	} else {
		c.strides.Delete(i)
	}
}

func (c *Components) strideOf(i Index) timeline.Ticks {
	if stride := c.strides.Find(i); stride != nil {
		return *stride
	}
	return 1
}

// Reassign notes that an entity's owner has changed. The values from before are not the new one's.
func (c *Components) Reassign(i Index) {
	if len(c.logs) > 0 {
		c.reassigned.add(i)
	}
}

// finish ends a send.
func (c *Components) finish() {
	c.reassigned.clear()
	c.changed[1].clear()
	c.changed[0], c.changed[1] = c.changed[1], c.changed[0]
	for _, l := range c.logs {
		l.changed.clear()
	}
}

func (c *Components) forget(i Index) {
	if !c.Has(i) {
		return
	}
	c.firstAt.Delete(i)
	for _, l := range c.logs {
		if h := l.heads.Find(i); h != nil {
			l.freeRows = append(l.freeRows, h.row)
			l.heads.Delete(i)
		}
	}
}
