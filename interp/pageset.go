package interp

import "math/bits"

// pageSet is a set of page numbers that gives out the lowest first. So pages that are opened one after
// another lie in order, which a prefetch relies on, and the highest slabs fall empty.
type pageSet struct {
	words []uint64
	count int
	// No word before lowest has a page.
	lowest int
}

func (s *pageSet) add(p uint32) {
	for int(p/64) >= len(s.words) {
		s.words = append(s.words, 0)
	}
	s.words[p/64] |= 1 << (p % 64)
	s.lowest = min(s.lowest, int(p/64))
	s.count++
}

func (s *pageSet) remove(p uint32) {
	s.words[p/64] &^= 1 << (p % 64)
	s.count--
}

// takeLowest needs a set that is not empty.
func (s *pageSet) takeLowest() uint32 {
	for s.words[s.lowest] == 0 {
		s.lowest++
	}
	p := uint32(s.lowest*64 + bits.TrailingZeros64(s.words[s.lowest]))
	s.remove(p)
	return p
}

// hasAll says whether the set has so many pages from the first on.
func (s *pageSet) hasAll(first, count uint32) bool {
	for p := first; p < first+count; p++ {
		if int(p/64) >= len(s.words) || s.words[p/64]>>(p%64)&1 == 0 {
			return false
		}
	}
	return true
}
