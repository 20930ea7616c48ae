package ecs_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
)

type diarist struct {
	name string
	log  *[]string
}

func (d diarist) Initialize(*ecs.Arche) { *d.log = append(*d.log, "start "+d.name) }
func (d diarist) Update(*ecs.Arche)     { *d.log = append(*d.log, d.name) }
func (d diarist) Finalize(*ecs.Arche)   { *d.log = append(*d.log, "end "+d.name) }

func TestSystemsRunInOrderAndDeferredWorkBetweenThem(t *testing.T) {
	var log []string
	own := arche.NewWorld()
	w := ecs.Adopt(&own, 0)
	w.AddSystem(diarist{"a", &log}, ecs.SystemFunc(func(w *ecs.Arche) {
		ecs.TimeOf(w).Between(func() { log = append(log, "between") })
		log = append(log, "asked")
	}), diarist{"b", &log})
	w.Step()
	w.Close()
	w.Close()
	if want := []string{"start a", "start b", "a", "asked", "between", "b", "end b", "end a"}; !slices.Equal(log, want) {
		t.Errorf("got %q, want %q", log, want)
	}
}

func TestAdvanceKeepsTheRemainder(t *testing.T) {
	for _, frame := range []time.Duration{time.Second / 60, 7 * time.Millisecond, time.Second} {
		w, steps := ecs.NewWorld(60), 0
		frames := int(7 * time.Minute / frame)
		for range frames {
			steps += w.Advance(frame)
		}
		if now := ecs.TimeOf(w.Arche); steps != 25200 || now.Tick != 25200 || now.Elapsed != 7*time.Minute {
			t.Errorf("frames of %v gave %d steps and %+v", frame, steps, now)
		}
	}
}

func TestRunKeepsTimeAndMakesUpASecondAtMost(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		w := ecs.NewWorld(20)
		w.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
			if ecs.TimeOf(w).Tick == 10 {
				time.Sleep(5 * time.Second)
			}
		}))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second+time.Millisecond)
		defer cancel()
		// The stall ends at 5.5 s, a second is made up, and 4.5 s remain.
		if err := w.Run(ctx); !errors.Is(err, context.DeadlineExceeded) || ecs.TimeOf(w.Arche).Tick != 11+20+91 {
			t.Errorf("got %v at tick %d", err, ecs.TimeOf(w.Arche).Tick)
		}
	})
}

func TestMeasureTimesEachSystem(t *testing.T) {
	var now time.Time
	takes := func(d time.Duration) ecs.System {
		return ecs.SystemFunc(func(w *ecs.Arche) { now = now.Add(d * time.Duration(ecs.TimeOf(w).Tick)) })
	}
	w := ecs.NewWorld(20)
	w.AddSystem(takes(1), takes(10))
	w.Step()
	w.Measure(func() time.Time { return now })
	w.Advance(150 * time.Millisecond)
	for i, d := range []time.Duration{1, 10} {
		if got := w.Timings()[i]; got.Steps != 3 || got.Total != 6*d || got.Worst != 3*d {
			t.Errorf("system %d took %+v", i, got)
		}
	}
}
