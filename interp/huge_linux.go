package interp

import (
	"syscall"
	"unsafe"
)

// adviseHuge asks for transparent huge pages under a slab. It is only advice, so
// failure is no error. The range is widened to whole huge pages, which at worst
// gives a neighbour on the heap the same treatment.
//
// The use of unsafe is sound because the address never becomes a pointer again,
// and MADV_HUGEPAGE changes the contents of no memory.
func adviseHuge(slab []page) {
	const huge = 2 << 20
	start := uintptr(unsafe.Pointer(unsafe.SliceData(slab)))
	end := start + uintptr(len(slab))*unsafe.Sizeof(slab[0])
	start, end = start&^(huge-1), (end+huge-1)&^(huge-1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_HUGEPAGE)
}
