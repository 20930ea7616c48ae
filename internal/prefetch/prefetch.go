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
