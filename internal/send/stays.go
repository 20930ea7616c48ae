package send

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// stays remembers when entities were in a client's sight, for as long as a rewind reaches.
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
	// supply is what the client got of the entity.
	supply supply
	// lastIn is the last snapshot before the despawn. The supply may have ended sooner.
	lastIn timeline.Present
}

func (s *stays) add(added stay) {
	if len(s.list) == 0 || added.Until < s.firstEnd {
		s.firstEnd = added.Until
	}
	s.list, s.sorted = append(s.list, added), false
}

// all returns the spans in an order that [stays.holds] does not change.
func (s *stays) all() []stay {
	if !s.sorted {
		slices.SortFunc(s.list, func(a, b stay) int { return cmp.Or(cmp.Compare(a.entity, b.entity), cmp.Compare(a.Until, b.Until)) })
		s.sorted = true
	}
	return s.list
}

// of returns an entity's spans, in the order of their ends.
func (s *stays) of(i Index, id uint64) []stay {
	from, _ := slices.BinarySearchFunc(s.all(), i, func(s stay, i Index) int { return cmp.Compare(s.entity, i) })
	list := s.list[from:]
	// Those of an earlier holder of the index end first.
	list = list[leading(list, func(s stay) bool { return s.entity == i && s.id != id }):]
	return list[:leading(list, func(s stay) bool { return s.entity == i && s.id == id })]
}

// find returns the span of an entity that ends at a tick, or nil.
func (s *stays) find(i Index, id uint64, until timeline.Tick) *stay {
	list := s.of(i, id)
	if n := slices.IndexFunc(list, func(s stay) bool { return s.Until == until }); n >= 0 {
		return &list[n]
	}
	return nil
}

// loseAfter notes that the client has not had the snapshots after one.
func (s *stays) loseAfter(read timeline.Present) {
	for n := range s.list {
		s.list[n].supply.endAt(read)
	}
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
