package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

// watchedSquare has one client, which looks from the middle and has had time to settle.
func watchedSquare(walkers int, config netsync.ServerConfig) *onlooker {
	s := newSquare(walkers, config, nil, 1)
	o := s.join(netsync.ClientConfig{}, thirtyMilliseconds)
	middle, _ := s.spawn(vec{}, nil)
	o.peer.SetFocus(middle)
	s.Run(6 * time.Second)
	return o
}

func TestRatesByDistanceHalveTheBytesAndLeaveTheNearestAlone(t *testing.T) {
	racetest.Skip(t)
	watch := func(radius float64) (bits float64, nearest []vec) {
		o := watchedSquare(2000, netsync.ServerConfig{FullRateRadius: radius})
		o.drawn = func(float64) {
			for _, id := range o.square.ids[:100] {
				at, _ := o.at(id)
				nearest = append(nearest, at)
			}
		}
		return o.bitsFor(3 * time.Second), nearest
	}
	fullBits, want := watch(0)
	// The hundredth walker keeps within 27 of the middle.
	bits, got := watch(27)
	t.Logf("%.0f kbit/s in place of %.0f", bits/1000, fullBits/1000)
	below(t, "the share of the bytes", bits/fullBits, 0.5)
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%d poses were drawn, and %d at the full rate", len(got), len(want))
	}
	for n := range got {
		if got[n] != want[n] {
			t.Fatalf("frame %d has walker %d at %v, and at %v at the full rate", n/100, n%100, got[n], want[n])
		}
	}
}

func TestAnEntityChangesItsRateWithNoJumpAndRewindsAsDrawn(t *testing.T) {
	rate := 20.0
	o := watchedSquare(3, netsync.ServerConfig{EntityRate: func(*netsync.Peer, ecs.Entity, float64) float64 { return rate }})
	s := o.square
	last, _ := o.at(s.ids[2])
	slowest, fastest := math.Inf(1), 0.0
	var drawnAt float64
	o.drawn = func(tick float64) {
		at, _ := o.at(s.ids[2])
		speed := at.Sub(last).Vec2().Len() * 60 / walkSpeed
		slowest, fastest, last, drawnAt = min(slowest, speed), max(fastest, speed), at, tick
	}
	for _, rate = range []float64{5, 20, 2.5, 10, 20} {
		for range 60 {
			s.Run(100 * ms)
			view := o.peer.Rewind(drawnAt)
			rewound, _ := view.Sample(s.walkers[2])
			near(t, "the rewound walker", rewound.Transform.Position, last, 0.001)
		}
		if slowed := o.peer.Stats().Slowed; (slowed > 0) != (rate < 20) {
			t.Errorf("%d entities are slowed at a rate of %v", slowed, rate)
		}
	}
	t.Logf("it was drawn at %.2f to %.2f of its speed", slowest, fastest)
	below(t, "the greatest error in speed", max(1-slowest, fastest-1), 0.25)
}
