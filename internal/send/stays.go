package send

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// stays remembers spans of time for entities, for as long as a rewind reaches.
// It sorts them only when it is asked, since most games seldom rewind.
type stays struct {
	list   []stay
	sorted bool
	// firstEnd is the earliest end of any span.
	firstEnd timeline.Tick
}

type stay struct {
	entity Index
	// id tells the entity from a later one that has been given its index.
	id uint64
	timeline.Span
}

func (s *stays) add(i Index, id uint64, span timeline.Span) {
	if len(s.list) == 0 || span.Until < s.firstEnd {
		s.firstEnd = span.Until
	}
	s.list, s.sorted = append(s.list, stay{i, id, span}), false
}

// all returns the spans in an order that [stays.holds] does not change.
func (s *stays) all() []stay {
	if !s.sorted {
		slices.SortFunc(s.list, func(a, b stay) int { return cmp.Or(cmp.Compare(a.entity, b.entity), cmp.Compare(a.From, b.From)) })
		s.sorted = true
	}
	return s.list
}

// holds reports whether one of an entity's spans holds a tick.
func (s *stays) holds(i Index, id uint64, tick timeline.Tick) bool {
	at, _ := slices.BinarySearchFunc(s.all(), i, func(s stay, i Index) int { return cmp.Compare(s.entity, i) })
	for ; at < len(s.list) && s.list[at].entity == i; at++ {
		if s.list[at].id == id && s.list[at].Holds(tick) {
			return true
		}
	}
	return false
}

// forget drops the spans that end before a tick.
func (s *stays) forget(before timeline.Tick) {
	if len(s.list) == 0 || s.firstEnd >= before {
		return
	}
	s.list = slices.DeleteFunc(s.list, func(s stay) bool { return s.Until < before })
	s.firstEnd = timeline.Forever
	for _, kept := range s.list {
		s.firstEnd = min(s.firstEnd, kept.Until)
	}
}
