package nettest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
)

func TestWhenALoopSteps(t *testing.T) {
	type changes map[time.Duration]func(*loop)
	rate := func(r float64) func(*loop) { return func(l *loop) { l.setRate(r) } }
	pause := func(d time.Duration) func(*loop) { return func(l *loop) { l.pause(d * ms) } }
	for name, c := range map[string]struct {
		changes changes
		want    []time.Duration
	}{
		"as declared":          {changes{150: rate(0), 250: pause(0)}, []time.Duration{0, 100, 200, 300, 400, 500}},
		"slower midway":        {changes{150: rate(5)}, []time.Duration{0, 100, 250, 450}},
		"faster, and restored": {changes{150: rate(20), 250: rate(0)}, []time.Duration{0, 100, 175, 225, 300, 400, 500}},
		"paused":               {changes{150: pause(230)}, []time.Duration{0, 100, 430, 530}},
		"pauses that overlap":  {changes{150: pause(200), 200: pause(10), 300: pause(80)}, []time.Duration{0, 100, 430, 530}},
		"faster in a pause":    {changes{150: pause(300), 200: rate(20)}, []time.Duration{0, 100, 475, 525}},
	} {
		var s scheduler
		var got []time.Duration
		l := newLoop(&s, ecs.NewWorld(10), 0, func() bool {
			got = append(got, s.now.Round(time.Microsecond)/ms)
			return true
		})
		for at, change := range c.changes {
			s.schedule(&task{run: func() { change(l) }}, at*ms)
		}
		s.runUntil(540 * ms)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: it stepped at %d ms, want %d", name, got, c.want)
		}
	}
}

func TestASystemCanPauseItsOwnWorld(t *testing.T) {
	r := newRelay(t, 1)
	r.world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		if ecs.TimeOf(w).Tick == 10 {
			r.Pause(time.Second)
		}
	}))
	r.Run(2990 * ms)
	if ecs.TimeOf(r.world.Arche).Tick != 40 {
		t.Errorf("%d ticks in two seconds of running", ecs.TimeOf(r.world.Arche).Tick)
	}
}

func TestEitherEndCanLeaveItsRate(t *testing.T) {
	r := newRelay(t, 1)
	c, world, _ := r.join(Link{Latency: 40 * ms})
	r.SetStepRate(16)
	c.SetStepRate(144)
	c.Pause(time.Second)
	r.Run(10 * time.Second)
	if server, client := ecs.TimeOf(r.world.Arche).Tick, ecs.TimeOf(world.Arche).Tick; server != 160 || client != 9*144 {
		t.Errorf("%d ticks and %d frames", server, client)
	}
}

func TestABadRateOrPausePanicsWithASentence(t *testing.T) {
	r := newRelay(t, 1)
	c, _, _ := r.join(Link{})
	for want, misuse := range map[string]func(){
		"rate is -1":   func() { r.SetStepRate(-1) },
		"rate is NaN":  func() { r.SetStepRate(math.NaN()) },
		"rate is +Inf": func() { c.SetStepRate(math.Inf(1)) },
		"for -1s":      func() { r.Pause(-time.Second) },
		"for -2s":      func() { c.Pause(-2 * time.Second) },
		"for -3s":      func() { c.Freeze(-3 * time.Second) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic is %q, want %q", got, want)
				}
			}()
			misuse()
		}()
	}
}
