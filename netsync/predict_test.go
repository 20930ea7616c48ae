package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

var namedLinks = []string{"clean", "wifi", "mobile", "lossy"}

// farOut is 10,000 km from the absolute origin.
var farOut = vec{1e7, -1e7, 0}

// shiftNowAndThen moves the server's origin and the clients', each at times of its own.
func (s *sea) shiftNowAndThen() {
	s.game = func() {
		switch tick := ecs.TimeOf(s.Arche).Tick; {
		case tick%97 == 0:
			check(s.Server.Interpolation().Shift(ecs.Get[components.Transform](s.Arche, s.ship).Position.Mul(-1)))
		case tick%41 == 0:
			for _, p := range s.Server.Peers() {
				check(p.Shift(vec{1000.5, -333.3, 0}))
			}
		}
	}
}

func TestAThousandBoardingsOfATurningShipAreAllPredicted(t *testing.T) {
	cycles := 1000
	if testing.Short() {
		cycles = 30
	}
	for n, name := range namedLinks {
		t.Run(name, func(t *testing.T) {
			s := newSea(t, netsync.ServerConfig{Curve: interp.Curve(n % 2)}, farOut, *seeds+uint64(n))
			s.shiftNowAndThen()
			var hoppers []*hopper
			for n := range 8 {
				config := &netsync.ClientConfig{Protocol: netsync.Protocol(n / 7), Playback: netsync.Playback{SendRate: float64(20 - n/6*10)}}
				hoppers = append(hoppers, s.join(linkNamed(name), []float64{60, 30, 144, 60}[n%4], config).hop())
			}
			landings, onLift := 0, 0
			for minutes := 0.0; landings < cycles && minutes < 10; minutes += 0.1 {
				s.run(6 * time.Second)
				landings, onLift = 0, 0
				for _, p := range hoppers {
					landings, onLift, p.events = landings+p.landings, onLift+p.onLift, nil
				}
			}
			stats := s.Server.Stats()
			t.Logf("%d landings, %d on the lift, in %d commands and %d idle steps", landings, onLift, stats.Commands, stats.IdleSteps)
			if landings < cycles || onLift < cycles/10 {
				t.Error("those are too few")
			}
			for _, p := range hoppers {
				p.faultless()
			}
		})
	}
}

func TestAPressShowsInTheNextFrameAndCountsOnce(t *testing.T) {
	skipIfShort(t)
	for _, rate := range []float64{30, 60, 75, 144, 240} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 1)
		s.ashore = true
		h := s.join(linkNamed("wifi"), rate, nil)
		s.run(time.Second)
		frames, presses, jumps, height := 0, 0, 0, h.place(h.me())[2]
		fired, firedIn := false, 0
		h.before = func() {
			frames++
			h.orders.Fire = frames%7 == 0 || frames%31 > 27 // for one frame, or for several
			h.orders.Jump = frames%(int(rate)*3/2+1) == 0
			if h.orders.Fire && !fired {
				presses, firedIn = presses+1, frames
			}
			fired = h.orders.Fire
		}
		h.after = func() {
			if h.orders.Jump {
				jumps++
				// A command that another press has made already cannot take this one.
				if taken := firedIn < frames && float64(frames-firedIn) < rate/60; !taken && h.place(h.me())[2] <= height {
					t.Errorf("at %v frames a second, a jump does not show in frame %d", rate, frames)
				}
			}
		}
		s.run(20 * time.Second)
		h.before, h.orders = nil, orders{}
		s.run(2 * time.Second)
		got := ecs.Get[sailor](s.Arche, s.sailors[0])
		if int(got.Shots) != presses || int(got.Jumps) != jumps || jumps < 10 || *got != *ecs.Get[sailor](h.Arche, h.me()) {
			t.Errorf("at %v frames a second, %d shots and %d jumps give %+v", rate, presses, jumps, *got)
		}
		h.faultless()
	}
}

func TestASteadyWalkIsDrawnAtOneSpeed(t *testing.T) {
	skipIfShort(t)
	for _, rate := range []float64{30, 50, 60, 75, 144, 240} {
		s := newSea(t, netsync.ServerConfig{}, farOut, 2)
		s.ashore = true
		h := s.join(linkNamed("mobile"), rate, nil)
		h.orders.Move[0] = 1
		s.run(2 * time.Second)
		last, least, most := h.place(h.me()), math.Inf(1), 0.0
		h.after = func() {
			speed := h.place(h.me()).Sub(last).Len() * rate
			last, least, most = h.place(h.me()), min(least, speed), max(most, speed)
		}
		s.run(time.Minute)
		t.Logf("%v frames a second: from %.4f to %.4f", rate, least, most)
		if most-least > 0.01*sailorSpeed || math.Abs(most-sailorSpeed) > 0.01*sailorSpeed {
			t.Error("that varies too much")
		}
	}
}

func TestAWalkStartsAndStopsInTheNextFrameWithNoJerk(t *testing.T) {
	for _, rate := range []float64{30, 50, 60, 75, 144, 240} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 2)
		s.ashore = true
		h := s.join(linkNamed("wifi"), rate, nil)
		s.run(time.Second)
		frames, last, period := 0, 0.0, int(rate/7)+3
		h.before = func() {
			frames++
			h.orders.Move[0] = float64(frames / period % 2)
		}
		h.after = func() {
			share := (h.place(h.me())[0] - last) * rate / sailorSpeed
			last = h.place(h.me())[0]
			if changed := frames%period == 0; share < -1e-6 || share > 1.005 || changed && math.Abs(share-h.orders.Move[0]) > 0.9999 {
				t.Fatalf("at %v frames a second, frame %d of %d moves at %v of the speed, for the input %v", rate, frames%period, period, share, h.orders.Move[0])
			}
		}
		s.run(20 * time.Second)
		if last < 40 {
			t.Errorf("it has walked %v", last)
		}
	}
}

func TestARiderWhoStandsStillStaysOnOneSpotOfTheDeck(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, farOut, 3)
	s.shiftNowAndThen()
	rider, watcher := s.join(linkNamed("mobile"), 144, nil), s.join(linkNamed("wifi"), 60, nil)
	s.run(time.Second)
	rider.orders.Jump = true
	s.run(4 * time.Second)
	for _, h := range []*hand{rider, watcher} {
		onDeck := func() vec {
			ship := ecs.Get[components.Transform](h.Arche, h.entity(s.shipID))
			return ship.Pose().Local(ecs.Get[components.Transform](h.Arche, h.entity(s.idOf(s.indexOf(rider)))).Pose()).Position
		}
		spot, slip := onDeck(), 0.0
		h.after = func() { slip = max(slip, onDeck().Sub(spot).Len()) }
		s.run(30 * time.Second)
		t.Logf("it slips %.2g", slip)
		if slip > 0.001 || spot.Len() < 0.5 {
			t.Errorf("at %v, that is too far", spot)
		}
	}
}

// indexOf returns the place of a client's sailor among the server's.
func (s *sea) indexOf(h *hand) int {
	for n := range s.sailors {
		if s.idOf(n) == first(h.Client.ID(h.me())) {
			return n
		}
	}
	return -1
}

// roughness returns a function that gives the largest change of an entity's step from one frame to the next.
func (h *hand) roughness(id uint64) func() float64 {
	var places []vec
	worst := 0.0
	h.after = func() {
		places = append(places[max(len(places)-2, 0):], h.place(h.entity(id)))
		if len(places) == 3 {
			before, now := places[1].Sub(places[0]), places[2].Sub(places[1])
			worst = max(worst, now.Sub(before).Len())
		}
	}
	return func() float64 { return worst }
}

func TestNoCrossingIsAJump(t *testing.T) {
	skipIfShort(t)
	for _, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{}, farOut, 4)
		p, watcher := s.join(linkNamed(name), 60, nil).hop(), s.join(linkNamed("clean"), 60, nil)
		s.run(time.Second)
		id := s.idOf(s.indexOf(p.hand))
		own, watched := p.roughness(id), watcher.roughness(id)
		s.run(2 * time.Minute)
		// A landing takes 6 units a second off the fall, and setting off adds 7: together 0.15 in a frame.
		t.Logf("%s: in %d landings, a frame's step changes by up to %.3f for the player and %.3f for a watcher", name, p.landings, own(), watched())
		if watched() > 0.25 || p.landings < 30 {
			t.Error("that is a jump")
		}
	}
}

func TestAWatcherSeesAnEvenWalkWhateverThePlayersLink(t *testing.T) {
	skipIfShort(t)
	for _, name := range namedLinks {
		frames, off := 0, 0
		for seed := range uint64(4) {
			s := newSea(t, netsync.ServerConfig{}, vec{}, seed)
			s.ashore = true
			walker, watcher := s.join(linkNamed(name), 60, nil), s.join(linkNamed("clean"), 60, nil)
			walker.before = func() {
				walker.orders.Move[1], walker.orders.Move[0] = math.Sincos(ecs.TimeOf(walker.Arche).Elapsed.Seconds())
			}
			s.run(3 * time.Second)
			e := watcher.entity(s.idOf(s.indexOf(walker)))
			last := watcher.place(e)
			watcher.after = func() {
				frames++
				if math.Abs(watcher.place(e).Sub(last).Len()*60-sailorSpeed) > sailorSpeed/4 {
					off++
				}
				last = watcher.place(e)
			}
			s.run(3 * time.Minute)
		}
		share := 100 * float64(off) / float64(frames)
		t.Logf("%s: %.2f%% of frames are a quarter off", name, share)
		if !(share < 1) {
			t.Error("those are too many")
		}
	}
}

func TestOneShoveCausesOneReplayThatSaysWhy(t *testing.T) {
	for _, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{}, farOut, 5)
		p := s.join(linkNamed(name), 60, nil)
		p.orders.Move[0] = 0.1
		s.run(2 * time.Second)
		rough := p.roughness(s.idOf(0))
		for range 5 {
			ecs.Get[components.Container](s.Arche, s.sailors[0]).Local.Position[1] += 0.5
			s.run(2 * time.Second)
		}
		got := p.Client.Stats().LastMisprediction
		if fmt.Sprint(p.causes) != "map[server:5]" || got.Field != "Body.Position[1]" || got.Predicted != 2 || got.Actual != 2.5 || got.ID != s.idOf(0) {
			t.Errorf("%s: five shoves give %v, the last %v", name, p.causes, got)
		}
		if y := p.seat(p.me()).Local.Position[1]; y != 2.5 || rough() > 0.2 {
			t.Errorf("%s: the sailor ends at %v, by steps that change by %v", name, y, rough())
		}
	}
}
