// Package sparse holds values for a few of many small indexes, so that only the
// entities that use a feature pay for it.
package sparse

// Table costs four bytes for each index up to the highest that has had a value,
// and the values themselves. The zero Table is empty.
type Table[I ~int32, T any] struct {
	// places gives each index its place in values. Place 0 means none.
	places []int32
	values []T
	free   []int32
}

// Find returns an index's value, or nil. The pointer is stale after [Table.Ensure].
func (t *Table[I, T]) Find(index I) *T {
	if int(index) >= len(t.places) || t.places[index] == 0 {
		return nil
	}
	return &t.values[t.places[index]]
}

// Ensure returns an index's value, which starts as the zero value.
func (t *Table[I, T]) Ensure(index I) *T {
	if value := t.Find(index); value != nil {
		return value
	}
	t.places = Reach(t.places, index)
	if n := len(t.free); n > 0 {
		t.places[index] = t.free[n-1]
		t.free = t.free[:n-1]
	} else {
		t.places[index] = int32(max(len(t.values), 1))
		t.values = Reach(t.values, t.places[index])
	}
	return &t.values[t.places[index]]
}

// Delete forgets an index's value, if it has one.
func (t *Table[I, T]) Delete(index I) {
	value := t.Find(index)
	if value == nil {
		return
	}
	var zero T
	*value = zero
	t.free = append(t.free, t.places[index])
	t.places[index] = 0
}

// Reach lengthens a column with zero values until it holds the index. It grows
// by an eighth where append would add a quarter or double, since such columns
// are most of what an entity or a client costs in memory.
func Reach[I ~int32 | ~uint32, T any](column []T, index I) []T {
	length := int(index) + 1
	switch {
	case length <= len(column):
		return column
	case length > cap(column):
		column = append(make([]T, 0, length+length/8+16), column...)
	}
	return column[:length]
}
