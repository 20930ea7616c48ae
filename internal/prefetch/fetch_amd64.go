//go:build !purego

package prefetch

import "unsafe"

//go:noescape
func fetch(column unsafe.Pointer, rowSize uintptr, rows unsafe.Pointer, count int)

//go:noescape
func fetchEach(addresses *[listSize]uintptr, count int)
