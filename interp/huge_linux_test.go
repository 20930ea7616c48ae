package interp

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func TestTheLastDisableTHPSettingCounts(t *testing.T) {
	for _, c := range []struct {
		built, environment string
		want               bool
	}{
		{"", "", false},
		{"", "gctrace=1,disablethp=1", true},
		{"", "disablethp=1,disablethp=0", false},
		{"", "disablethp=2,disablethp=no,0", true},
		{"", "notdisablethp=1", false},
		{"disablethp=1", "", true},
		{"disablethp=1", "disablethp=0", false},
	} {
		build := &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "DefaultGODEBUG", Value: c.built}}}
		if got := disablesHugePages(build, c.environment); got != c.want {
			t.Errorf("built with %q and run with %q: disabled is %v", c.built, c.environment, got)
		}
	}
	if !disablesHugePages(nil, "disablethp=1") {
		t.Error("the environment does not count without build information")
	}
}

// advisedBytes returns how much of a range of addresses is advised to be huge pages.
func advisedBytes(t *testing.T, from, to uintptr) (total uintptr) {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	var start, end uintptr
	for line := range strings.Lines(string(maps)) {
		var a, b uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &a, &b); err == nil {
			start, end = max(a, from), min(b, to)
		} else if strings.HasPrefix(line, "VmFlags:") && strings.Contains(line, " hg") && start < end {
			total += end - start
		}
	}
	return total
}

func TestAdviceCoversOnlyTheSlab(t *testing.T) {
	block := make([]page, 2*slabPages)
	slack := uintptr(os.Getpagesize())
	for _, first := range []int{1, 77} {
		start := uintptr(unsafe.Pointer(&block[first])) // only ever compared
		end := start + slabPages*unsafe.Sizeof(page{})
		if got := systemPagesOf(block[first:][:slabPages]); got.start-start >= slack || end-got.end >= slack {
			t.Errorf("the slab is from %x to %x, and the advice from %x to %x", start, end, got.start, got.end)
		}
	}
}

func TestAdviceEndsWithItsSlab(t *testing.T) {
	if !wantsHugeAdvice() {
		t.Skip("this system is given no advice")
	}
	deadline := time.Now().Add(time.Minute)
	var r addressRange
	// The cleanup of another test's slab may take the advice back at once.
	for advised := false; !advised; {
		slab := advisedSlab()
		r = systemPagesOf(slab)
		advised = advisedBytes(t, r.start, r.end) == r.end-r.start
		runtime.KeepAlive(slab)
		if time.Now().After(deadline) {
			t.Fatal("no slab is advised")
		}
	}
	for ; advisedBytes(t, r.start, r.end) != 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the advice outlives the slab")
		}
	}
}
