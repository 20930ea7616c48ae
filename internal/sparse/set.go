package sparse

import (
	"iter"
	"math/bits"
)

// Set is a set of indexes at one bit each. The zero Set is empty.
type Set[I ~int32] struct{ words []uint64 }

// Add puts an index in the set.
func (s *Set[I]) Add(index I) {
	s.words = Reach(s.words, index/64)
	s.words[index/64] |= 1 << (index % 64)
}

// Remove takes an index out of the set, if it is there.
func (s *Set[I]) Remove(index I) {
	if s.Has(index) {
		s.words[index/64] &^= 1 << (index % 64)
	}
}

// Has reports whether an index is in the set.
func (s *Set[I]) Has(index I) bool {
	word := uint(index) / 64
	return word < uint(len(s.words)) && s.words[word]&(1<<(uint(index)%64)) != 0
}

// All yields the indexes in ascending order. The loop may add and remove. An
// index that it adds or removes may or may not be yielded.
func (s *Set[I]) All() iter.Seq[I] {
	return func(yield func(I) bool) {
		for i := 0; i < len(s.words); i++ {
			for word := s.words[i]; word != 0; word &= word - 1 {
				if !yield(I(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Clear empties the set, and keeps its memory.
func (s *Set[I]) Clear() { clear(s.words) }
