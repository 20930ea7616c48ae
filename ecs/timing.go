package ecs

import (
	"slices"
	"time"
)

// Timing is what one system has cost since [World.Measure].
type Timing struct {
	System       System
	Steps        int
	Total, Worst time.Duration
}

// Measure starts to time every system, from zero, by a clock such as time.Now.
// A nil clock stops the timing.
func (w *World) Measure(now func() time.Time) {
	w.now = now
	if now == nil {
		return
	}
	for i := range w.systems {
		w.systems[i] = Timing{System: w.systems[i].System}
	}
}

// Timings returns each system's cost, in the order of the schedule.
func (w *World) Timings() []Timing { return slices.Clone(w.systems) }

func (w *World) runTimed(i int) {
	now := w.now
	start := now()
	w.run(i)
	took := now().Sub(start)
	if i < len(w.systems) {
		t := &w.systems[i]
		t.Steps++
		t.Total += took
		t.Worst = max(t.Worst, took)
	}
}
