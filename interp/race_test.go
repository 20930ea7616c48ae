package interp_test

import (
	"runtime/debug"
	"slices"
	"testing"
)

// skipIfRacing is for a long test with one goroutine, in which the race detector has nothing to find.
func skipIfRacing(t *testing.T) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("it has one goroutine")
	}
}
