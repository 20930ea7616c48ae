package ecs

import (
	"time"

	arche "github.com/mlange-42/arche/ecs"
)

// Time is the resource that tells systems where the world's schedule stands.
type Time struct {
	// Tick is the step being run, counted from 0. Between steps it is the next step.
	Tick int64
	// TickRate is steps per second.
	TickRate float64
	// Elapsed is Tick ÷ TickRate.
	Elapsed time.Duration

	stepping bool
	pending  []func()
}

// TimeOf returns the world's time, or nil if no [World] drives it.
func TimeOf(w *Arche) *Time {
	t, _ := need(w).Resources().Get(arche.ResourceID[Time](w)).(*Time)
	return t
}

// Between runs f when the running system has returned, or at once if none is
// running. It is for changes that no system should see half of.
func (t *Time) Between(f func()) {
	if f == nil {
		panic("ecs: the function for Between is nil")
	}
	if t == nil || !t.stepping {
		f()
		return
	}
	t.pending = append(t.pending, f)
}

func (t *Time) flush() {
	for i := 0; i < len(t.pending); i++ {
		t.pending[i]()
	}
	clear(t.pending)
	t.pending = t.pending[:0]
}

// at returns the time of a tick. It computes that from the tick count each time,
// so rounding errors do not add up.
func (t *Time) at(tick int64) time.Duration {
	return time.Duration(float64(tick) * float64(time.Second) / t.TickRate)
}
