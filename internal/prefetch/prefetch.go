// Package prefetch asks the processor to start loading memory that a loop is about
// to read. It changes no result, and does nothing where there is no assembly.
package prefetch

import "unsafe"

// Rows fetches the start of some rows of a column.
func Rows[T any, I ~int32](column []T, rows []I) {
	// A prefetch never faults, so a row out of range is harmless too.
	fetch(unsafe.Pointer(unsafe.SliceData(column)), unsafe.Sizeof(column[0]), unsafe.Pointer(unsafe.SliceData(rows)), len(rows))
}
