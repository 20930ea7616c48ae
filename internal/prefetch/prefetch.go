// Package prefetch asks the processor to start loading memory that a loop is about
// to read. It changes no result, and does nothing where there is no assembly.
package prefetch

import "unsafe"

// cached is about how many bytes stay in a core's own cache from tick to tick.
const cached = 256 << 10

// Rows fetches the start of some rows of a column, unless the column is so small
// that this would only take time.
func Rows[T any, I ~int32](column []T, rows []I) {
	size := unsafe.Sizeof(column[0])
	if uintptr(len(column))*size <= cached {
		return
	}
	// The assembly reads only the rows. A prefetch never faults, wherever it points.
	fetch(unsafe.Pointer(unsafe.SliceData(column)), size, unsafe.Pointer(unsafe.SliceData(rows)), len(rows))
}

// List gathers addresses, to fetch them all with one call. The zero List is empty.
type List struct {
	count     int
	addresses [listSize]uintptr
}

const listSize = 64

// Add lists the cache line in which a value starts, and fetches what is listed if the list is then full.
//
// The use of unsafe is sound because the address never becomes a pointer again.
func Add[T any](l *List, value *T) { l.add(uintptr(unsafe.Pointer(value))) }

func (l *List) add(address uintptr) {
	l.addresses[l.count%listSize] = address
	l.count++
	if l.count == listSize {
		l.Fetch()
	}
}

// Fetch fetches what is listed, and empties the list.
func (l *List) Fetch() {
	fetchEach(&l.addresses, l.count)
	l.count = 0
}

// A Hook lets a type of another package offer to prefetch its rows, and add nothing to its exported
// API. The type embeds it under an unexported name.
type Hook struct{ fetch func(rows []int32) }

func (h *Hook) hook() *Hook { return h }

// NewHook returns a hook that calls fetch.
func NewHook(fetch func(rows []int32)) Hook { return Hook{fetch} }

// Ask has a value that embeds a [Hook] prefetch some of its rows.
func Ask(of interface{ hook() *Hook }, rows []int32) { of.hook().fetch(rows) }
