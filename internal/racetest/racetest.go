// Package racetest is what this module's tests need to know of the race detector.
package racetest

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

// Enabled says that the race detector is on. It makes everything thirty times as
// slow, and has nothing to find in a test with one goroutine.
func Enabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Skip skips a long test with one goroutine if the race detector is on.
func Skip(t *testing.T) {
	t.Helper()
	if Enabled() {
		t.Skip("it has one goroutine")
	}
}

// Bubble is synctest.Test, on one processor if the race detector is on.
//
// Go 1.26 runs all of a bubble's timers on one context of the detector, which
// crashes when two threads find a timer overdue at once. The detector still
// finds races on one processor, since it reasons about order and not timing.
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if Enabled() {
		bubbles.enter()
		defer bubbles.leave()
	}
	synctest.Test(t, test)
}

// narrowing keeps the program on one processor while anybody is in it.
type narrowing struct {
	mutex      sync.Mutex
	inside     int
	processors int
}

var bubbles narrowing

func (n *narrowing) enter() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.inside == 0 {
		n.processors = runtime.GOMAXPROCS(1)
	}
	n.inside++
}

func (n *narrowing) leave() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.inside--
	if n.inside == 0 {
		runtime.GOMAXPROCS(n.processors)
	}
}
