package interp

import "unsafe"

const (
	chunkBits = 6
	chunkSize = 1 << chunkBits
)

// table holds a value for some entity indexes, so that only the entities that
// need a feature pay for it. The values lie side by side, in the order in which
// they were first needed, and never move.
type table[T any] struct {
	// slots is by index. Slot 0 is for the indexes with no value.
	slots  []uint32
	chunks []*[chunkSize]T
	last   uint32
}

// at returns a value that ensure has made. It skips the chunk's nil check, as
// recordAt does a page's.
//
// The use of unsafe is sound because slot%chunkSize is always within the chunk,
// and chunks holds no nil.
func (t *table[T]) at(index uint32) *T {
	slot := t.slots[index]
	chunk := t.chunks[slot>>chunkBits]
	return (*T)(unsafe.Add(unsafe.Pointer(chunk), uintptr(slot%chunkSize)*unsafe.Sizeof(chunk[0])))
}

// find returns nil if the value was never made.
func (t *table[T]) find(index uint32) *T {
	if int(index) < len(t.slots) && t.slots[index] != 0 {
		return t.at(index)
	}
	return nil
}

func (t *table[T]) ensure(index uint32) *T {
	if v := t.find(index); v != nil {
		return v
	}
	lengthen(&t.slots, int(index)+1)
	t.last++
	if int(t.last>>chunkBits) == len(t.chunks) {
		t.chunks = append(t.chunks, new([chunkSize]T))
	}
	t.slots[index] = t.last
	return t.at(index)
}

// lengthen adds zero values to a column until it has a length. It writes nothing to one that is long enough.
func lengthen[Column ~[]T, T any](column *Column, length int) {
	if short := length - len(*column); short > 0 {
		*column = append(*column, make([]T, short)...)
	}
}
