// Package written lets a server learn which entities of an interp.Variable have
// been written, without adding to the variable's exported API. A variable that
// stands still then costs a send almost nothing.
//
// The variable embeds [Marks] under an unexported name. Marks has no exported field
// or method, so the variable gains none.
package written

import (
	"iter"

	"github.com/driftless/driftless/internal/sparse"
)

// Marks holds the round in which each entity was last written. It stays empty until
// it has a [Reader], so a client pays nothing.
type Marks struct {
	// round is 0 until then. Each reading starts another.
	round  uint64
	latest uint64
	rounds []uint64
}

func (m *Marks) marks() *Marks { return m }

// Note says that the entity with an index has been written.
func Note(m *Marks, index uint32) {
	if m.round != 0 {
		m.rounds = sparse.Reach(m.rounds, index)
		m.rounds[index], m.latest = m.round, m.round
	}
}

// Reader follows the writes to one variable. A variable may have several.
type Reader struct {
	marks *Marks
	// unread is the first round that it has not read.
	unread uint64
}

// NewReader follows a value that embeds [Marks], from now on.
func NewReader(of interface{ marks() *Marks }) Reader {
	m := of.marks()
	m.round++
	return Reader{m, m.round}
}

// Read yields the index of each entity that has been written since the last call.
func (r *Reader) Read() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		m, since := r.marks, r.unread
		m.round++
		r.unread = m.round
		if m.latest < since {
			return
		}
		for index, round := range m.rounds {
			if round >= since && !yield(uint32(index)) {
				return
			}
		}
	}
}
