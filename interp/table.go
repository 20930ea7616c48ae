package interp

const (
	chunkBits = 6
	chunkSize = 1 << chunkBits
)

// table holds a value for each entity index, in chunks that are made on first
// use, so that only the entities that need a feature pay for it.
type table[T any] struct{ chunks []*[chunkSize]T }

// at returns a value that ensure has made.
func (t *table[T]) at(index uint32) *T { return &t.chunks[index>>chunkBits][index%chunkSize] }

// find returns nil if the value was never made.
func (t *table[T]) find(index uint32) *T {
	if c := int(index >> chunkBits); c < len(t.chunks) && t.chunks[c] != nil {
		return &t.chunks[c][index%chunkSize]
	}
	return nil
}

func (t *table[T]) ensure(index uint32) *T {
	if v := t.find(index); v != nil {
		return v
	}
	c := int(index >> chunkBits)
	if c >= len(t.chunks) {
		t.chunks = append(t.chunks, make([]*[chunkSize]T, c+1-len(t.chunks))...)
	}
	t.chunks[c] = new([chunkSize]T)
	return t.at(index)
}
