package ecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/internal/driver"
)

// System is a step of the schedule. It has the shape that arche-model uses.
type System interface {
	Initialize(w *Arche)
	Update(w *Arche)
	Finalize(w *Arche)
}

// SystemFunc is a [System] that only updates.
type SystemFunc func(w *Arche)

// Initialize does nothing.
func (SystemFunc) Initialize(*Arche) {}

// Update calls f.
func (f SystemFunc) Update(w *Arche) { f(w) }

// Finalize does nothing.
func (SystemFunc) Finalize(*Arche) {}

// maxCatchUp bounds the time that Run makes up for after a stall. Without it a
// world that is slower than its tick rate would never stop catching up.
const maxCatchUp = time.Second

// World is an arche world with a schedule and fixed-step time. Only one
// goroutine may use it at a time.
type World struct {
	*Arche
	time    *Time
	timeID  arche.ResID
	systems []Timing
	// now is the clock that times the systems, or nil.
	now func() time.Time
	// leftover is the time given to Advance that is too short for a step, in ticks.
	leftover float64
}

// NewWorld returns an empty world that steps tickRate times a second, or 20
// times if that is zero.
func NewWorld(tickRate float64) *World {
	w := arche.NewWorld()
	return Adopt(&w, tickRate)
}

// Adopt puts a schedule on an arche world of your own. It panics if the tick
// rate is negative or not finite, or if the world has been adopted before.
func Adopt(w *Arche, tickRate float64) *World {
	if !(tickRate >= 0 && tickRate <= 1e9) {
		panic(fmt.Sprintf("ecs: tick rate is %v: pass the steps per second, such as 20", tickRate))
	}
	if TimeOf(w) != nil {
		panic("ecs: the arche world already has a schedule: use the World that adopted it")
	}
	t := &Time{TickRate: cmp.Or(tickRate, 20)}
	return &World{Arche: w, time: t, timeID: arche.AddResource(w, t)}
}

// AddSystem initialises the systems and appends them to the schedule. It panics
// for a nil system, and for one of driftless's own that is in the schedule already.
func (w *World) AddSystem(systems ...System) {
	for _, s := range systems {
		w.checkNew(s)
		s.Initialize(w.Arche)
		w.systems = append(w.systems, Timing{System: s})
	}
}

func (w *World) checkNew(s System) {
	if isNil(s) {
		panic("ecs: a system is nil: check the error of the call that made it")
	}
	seat := driver.SeatOf(s)
	for _, scheduled := range w.systems {
		if seat != nil && seat == driver.SeatOf(scheduled.System) {
			panic(fmt.Sprintf("ecs: this %T is in the schedule already: add it once", s))
		}
	}
}

// isNil is false for a nil pointer of the game's own type, whose methods may not mind.
func isNil(s System) bool {
	v := reflect.ValueOf(s)
	return s == nil || (v.Kind() == reflect.Func || v.Kind() == reflect.Pointer && driver.HasSeat(s)) && v.IsNil()
}

// Step runs every system once, in order, and moves on to the next tick.
func (w *World) Step() {
	t := w.time
	if t.stepping {
		panic("ecs: Step was called from inside a system: step the world from the game's loop")
	}
	t.stepping = true
	defer func() { t.stepping = false }()
	for i := 0; i < len(w.systems); i++ {
		if w.now != nil {
			w.runTimed(i)
		} else {
			w.run(i)
		}
	}
	t.Tick++
	t.Elapsed = t.at(t.Tick)
}

func (w *World) run(i int) {
	w.keepTime()
	w.systems[i].System.Update(w.Arche)
	w.time.flush()
}

// keepTime puts the time back after arche's own Reset has removed it.
func (w *World) keepTime() {
	if !w.Resources().Has(w.timeID) {
		w.Resources().Add(w.timeID, w.time)
	}
}

// Advance lets time pass and runs the steps that fall due, and returns how many
// did. What is left over counts towards the next call.
func (w *World) Advance(d time.Duration) int {
	// A duration is rounded to the nanosecond, so time.Second/60 is a little
	// short of a step at 60 Hz. The slack lets it count as one.
	const slack = 1e-6
	w.leftover += max(d, 0).Seconds() * w.time.TickRate
	steps := int(w.leftover + slack)
	w.leftover = max(w.leftover-float64(steps), 0)
	for range steps {
		w.Step()
	}
	return steps
}

// Run steps the world in real time until the context ends, and returns the
// context's error. After a stall it makes up at most a second of steps.
func (w *World) Run(ctx context.Context) error {
	if ctx == nil {
		return errors.New("the context is nil: to run for ever, pass context.Background()")
	}
	start := time.Now().Add(-w.time.Elapsed)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-timer.C:
			if behind := time.Since(start) - w.time.Elapsed; behind > maxCatchUp {
				start = start.Add(behind - maxCatchUp)
			}
			w.Step()
			timer.Reset(time.Until(start.Add(w.time.Elapsed)))
		}
	}
	return ctx.Err()
}

// Reset removes every entity and resource, as arche's does, but keeps the
// schedule and the time. arche then gives the same handles out again, so drop every
// entity that you hold.
func (w *World) Reset() {
	w.Arche.Reset()
	w.keepTime()
	for _, scheduled := range w.systems {
		driver.NoticeReset(scheduled.System)
	}
}

// Close finalises the systems, last first, and empties the schedule. It may be
// called twice.
func (w *World) Close() {
	for i := len(w.systems) - 1; i >= 0; i-- {
		w.systems[i].System.Finalize(w.Arche)
	}
	w.systems = nil
}
