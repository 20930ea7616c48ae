package interp

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

// wantsHugeAdvice reports whether the kernel gives huge pages only on advice, and
// the program has not turned them off. In the kernel's other modes there is
// nothing to gain, and the advice could not be taken back.
var wantsHugeAdvice = sync.OnceValue(func() bool {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // a kernel without it has none
	build, _ := debug.ReadBuildInfo()
	return strings.Contains(string(mode), "[madvise]") && !disablesHugePages(build, os.Getenv("GODEBUG"))
})

// disablesHugePages reads the setting disablethp as the runtime does: the last one
// counts, and the environment comes after the defaults that were built in.
func disablesHugePages(build *debug.BuildInfo, environment string) (disabled bool) {
	settings := environment
	if build != nil {
		for _, s := range build.Settings {
			if s.Key == "DefaultGODEBUG" {
				settings = s.Value + "," + environment
			}
		}
	}
	for setting := range strings.SplitSeq(settings, ",") {
		value, found := strings.CutPrefix(setting, "disablethp=")
		if n, err := strconv.ParseInt(value, 10, 32); found && err == nil {
			disabled = n != 0
		}
	}
	return disabled
}

// adviseHuge asks for transparent huge pages under a slab that is an allocation of
// its own, and takes that back when the collector frees the slab. By then a new
// slab may be in its place, which at worst goes without.
func adviseHuge(slab []page) {
	within := systemPagesOf(slab)
	within.advise(syscall.MADV_HUGEPAGE)
	runtime.AddCleanup(&slab[0], func(freed addressRange) { freed.advise(syscall.MADV_NOHUGEPAGE) }, within)
}

type addressRange struct{ start, end uintptr }

// systemPagesOf returns the operating system's pages that lie wholly within a slab.
// The use of unsafe is sound because the address never becomes a pointer again.
func systemPagesOf(slab []page) addressRange {
	mask := uintptr(os.Getpagesize() - 1)
	start := uintptr(unsafe.Pointer(&slab[0]))
	end := start + uintptr(len(slab))*unsafe.Sizeof(slab[0])
	return addressRange{(start + mask) &^ mask, end &^ mask}
}

// advise changes the contents of no memory. It is only advice, so failure is no error.
func (r addressRange) advise(advice uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, advice)
}
