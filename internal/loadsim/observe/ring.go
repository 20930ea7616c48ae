package observe

// ringSize is over eight seconds of frames, which is longer than a moment and its lead-in.
const ringSize = 512

// A ring keeps the newest items. It grows as they come, since most entities live briefly.
type ring[T any] struct {
	items  []T
	pushed int
}

// push returns the place of a new item, which may hold the oldest.
func (r *ring[T]) push() *T {
	if len(r.items) < ringSize {
		var zero T
		r.items = append(r.items, zero)
	}
	r.pushed++
	return r.back(0)
}

// back returns the item that came so many before the newest, or nil.
func (r *ring[T]) back(n int) *T {
	if n >= len(r.items) {
		return nil
	}
	return &r.items[(r.pushed-1-n)%ringSize]
}

// all yields the items, oldest first.
func (r *ring[T]) all(yield func(*T) bool) {
	for n := len(r.items) - 1; n >= 0; n-- {
		if !yield(r.back(n)) {
			return
		}
	}
}
