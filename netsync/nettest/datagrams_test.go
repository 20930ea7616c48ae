package nettest_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

var linkSeeds = flag.Uint64("linkseeds", 4, "on how many random links datagrams are held against a websocket")

// swarm is a game whose entities circle. It emits a count at each tick, now and then with a long tail.
type swarm struct {
	*nettest.Harness
	t      *testing.T
	ticks  int
	inputs map[byte][]string
	joined byte
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSwarm(t *testing.T, entities, tail int, config *netsync.ServerConfig, seed uint64) *swarm {
	world := ecs.NewWorld(20)
	harness, err := nettest.NewHarness(world, config, seed)
	noError(t, err)
	s, all := &swarm{Harness: harness, t: t, inputs: map[byte][]string{}}, make([]ecs.Entity, entities)
	for n := range all {
		all[n] = world.NewEntity()
		ecs.Set(world.Arche, all[n], components.Transform{Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1}})
		_, err := s.Server.Replicate(all[n], nil)
		noError(t, err)
	}
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		s.ticks++
		for n, e := range all {
			sin, cos := math.Sincos(float64(s.ticks)/10 + float64(n))
			ecs.Get[components.Transform](w, e).Position = mgl64.Vec3{float64(n) + 5*cos, 5 * sin, 0}
		}
		count := strconv.Itoa(s.ticks)
		if s.ticks%50 == 0 {
			count += strings.Repeat(" ", tail)
		}
		noError(t, s.Server.Emit(all[0], "count", []byte(count)))
		for _, m := range s.Server.Poll() {
			if m.Type == netsync.Input {
				s.inputs[m.Data[0]] = append(s.inputs[m.Data[0]], string(m.Data[1:]))
			}
		}
	}), s.Server)
	return s
}

// watcher records all that it gets, and sends a count in every sixth frame.
type watcher struct {
	*nettest.Connection
	recording bytes.Buffer
	counts    []string
	sent      int
	number    byte
	transits  []time.Duration
}

func (s *swarm) watch(link nettest.Link, protocol netsync.Protocol) *watcher {
	s.joined++
	w, world := &watcher{number: s.joined}, ecs.NewWorld(60)
	var err error
	w.Connection, err = s.Join(world, &netsync.ClientConfig{Protocol: protocol, Record: &w.recording}, link)
	noError(s.t, err)
	w.Delivered = func(transit time.Duration) { w.transits = append(w.transits, transit) }
	world.AddSystem(w.Client, ecs.SystemFunc(func(a *ecs.Arche) {
		for _, e := range w.Client.Events() {
			if e.Type == systems.Emitted {
				w.counts = append(w.counts, strings.TrimSpace(string(e.Data)))
			}
		}
		if ecs.TimeOf(a).Tick%6 == 0 && w.Client.Err() == nil {
			w.sent++
			_, err := w.Client.Input(strconv.AppendInt([]byte{w.number}, int64(w.sent), 10))
			noError(s.t, err)
		}
	}))
	return w
}

// lines returns what it has recorded of some types, since it had recorded so many bytes.
func (w *watcher) lines(from int, types ...string) (lines []string) {
	for line := range strings.Lines(w.recording.String()[from:]) {
		if slices.ContainsFunc(types, func(name string) bool { return strings.HasPrefix(line, `{"type":"`+name+`"`) }) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (w *watcher) transit(share float64) time.Duration {
	return slices.Sorted(slices.Values(w.transits))[int(share*float64(len(w.transits)-1))]
}

// checkNothingLost allows for what is still on its way.
func (s *swarm) checkNothingLost(w *watcher) {
	s.t.Helper()
	for what, counts := range map[string][]string{"events": w.counts, "inputs": s.inputs[w.number]} {
		first, _ := strconv.Atoi(counts[0])
		for n, count := range counts {
			if count != strconv.Itoa(first+n) {
				s.t.Fatalf("of the %s, %s follows %s", what, count, counts[n-1])
			}
		}
	}
	if stats := w.Client.Stats(); len(w.counts) < s.ticks-60 || len(s.inputs[w.number]) < w.sent-30 || w.Client.Err() != nil {
		s.t.Errorf("it has %d events of %d, and the server %d inputs of %d: %+v", len(w.counts), s.ticks, len(s.inputs[w.number]), w.sent, stats)
	}
}

func TestDatagramsBringExactlyWhatAWebsocketDoes(t *testing.T) {
	bad := nettest.Link{Latency: 15 * time.Millisecond, Jitter: 3 * time.Millisecond, Loss: 0.05, Reorder: 0.1, Repeat: 0.1, Datagrams: true}
	var compared uint64
	for seed := range *linkSeeds {
		s := newSwarm(t, 100, 3000, nil, seed)
		protocol := netsync.Protocol(seed % 4 / 3)
		if protocol == netsync.JSON {
			s = newSwarm(t, 5, 0, nil, seed)
		}
		plain, lossy := s.watch(nettest.Link{}, protocol), s.watch(bad, protocol)
		// It starts on the websocket, whose stalls may have flow control lower its rates for a while.
		s.Run(20 * time.Second)
		plainFrom, lossyFrom := plain.recording.Len(), lossy.recording.Len()
		// On either transport, flow control skips a snapshot in a stall of over 100 ms. Here those are rare.
		skipped := s.Server.Stats().Skipped
		for tick := 0; tick < 1200 && s.Server.Stats().Skipped == skipped; tick++ {
			s.Run(50 * time.Millisecond)
			compared++
		}
		want, got := plain.lines(plainFrom, "waypoint", "event"), lossy.lines(lossyFrom, "waypoint", "event")
		got = got[max(slices.Index(got, want[0]), 0):]
		if both := min(len(got), len(want)); both < len(want)-1000 || !slices.Equal(got[:both], want[:both]) {
			t.Errorf("seed %d: its %d lines are not the first of the websocket's %d", seed, len(got), len(want))
		}
		if stats := lossy.Client.Stats(); !stats.Datagrams || stats.DroppedDatagrams == 0 || s.Server.Stats().DroppedDatagrams == 0 || s.Server.Stats().DatagramClients != 1 {
			t.Errorf("seed %d: it does not use datagrams, or has counted no repeats: %+v", seed, stats)
		}
		s.checkNothingLost(lossy)
	}
	if compared < 1200**linkSeeds/2 {
		t.Errorf("a snapshot was skipped every %d ticks", compared / *linkSeeds)
	}
}

func TestALostPacketCostsOneUpdateAndNotAStall(t *testing.T) {
	for _, loss := range []float64{0.01, 0.02, 0.05} {
		s, link := newSwarm(t, 100, 0, nil, 1), nettest.Link{Latency: 75 * time.Millisecond, Loss: loss}
		plain := s.watch(link, netsync.Binary)
		link.Datagrams = true
		quick := s.watch(link, netsync.Binary)
		s.Run(3 * time.Minute)
		if late, stalled := quick.transit(0.99)-link.Latency, plain.transit(0.99)-link.Latency; late > 60*time.Millisecond || stalled < 150*time.Millisecond {
			t.Errorf("at a loss of %v, 1%% of snapshots are %v late, and on the websocket %v", loss, late, stalled)
		}
	}
}

func TestACleanLinkCostsLittleMore(t *testing.T) {
	s := newSwarm(t, 100, 0, nil, 1)
	plain, quick := s.watch(nettest.Link{}, netsync.Binary), s.watch(nettest.Link{Datagrams: true}, netsync.Binary)
	s.Run(time.Minute)
	if more := float64(quick.Client.Stats().BytesReceived) / float64(plain.Client.Stats().BytesReceived); more <= 1 || more > 1.05 {
		t.Errorf("it gets %.3f times the bytes", more)
	}
}

func TestWithDatagramsBlockedAClientIsAsOnAWebsocket(t *testing.T) {
	s, link := newSwarm(t, 20, 0, nil, 1), nettest.Link{Latency: 30 * time.Millisecond}
	plain := s.watch(link, netsync.Binary)
	link.Datagrams = true
	blocked := s.watch(link, netsync.Binary)
	blocked.BlockDatagrams(time.Hour)
	s.Run(20 * time.Second)
	if blocked.Client.Stats().Datagrams || !slices.Equal(blocked.transits, plain.transits) {
		t.Error("its messages come at other times")
	}
}

func TestAClientMovesBackAndForthAndLosesNothing(t *testing.T) {
	troubles := map[string]func(*watcher){
		"a blackout of datagrams": func(w *watcher) { w.BlockDatagrams(10 * time.Second) },
		"a stall":                 func(w *watcher) { w.Stall(3 * time.Second) },
		"a long frame":            func(w *watcher) { w.Pause(5 * time.Second) },
		"a frozen tab":            func(w *watcher) { w.Freeze(5 * time.Second) },
		"a reconnect":             func(w *watcher) { noError(t, w.Reconnect()) },
	}
	for name, trouble := range troubles {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				s := newSwarm(t, 20, 5000, nil, seed)
				w := s.watch(nettest.Link{Latency: 40 * time.Millisecond, Loss: 0.02 * float64(seed), Reorder: 0.05, Datagrams: true}, netsync.Binary)
				s.Run(12 * time.Second)
				before := w.Client.Stats().Datagrams
				trouble(w)
				s.Run(2 * time.Second)
				if strings.Contains(name, "blackout") && (w.Client.Stats().Datagrams || s.Server.Peers()[0].Stats().Datagrams) {
					t.Error("it has not gone back to the websocket")
				}
				s.Run(40 * time.Second)
				s.checkNothingLost(w)
				if !before || !w.Client.Stats().Datagrams || !s.Server.Peers()[0].Stats().Datagrams {
					t.Errorf("it used datagrams before: %v, and afterwards: %v", before, w.Client.Stats().Datagrams)
				}
			})
		}
	}
}

func TestWhatIsEmittedBeforeAKickArrives(t *testing.T) {
	s := newSwarm(t, 20, 0, nil, 1)
	w := s.watch(nettest.Link{Latency: 40 * time.Millisecond, Datagrams: true}, netsync.Binary)
	s.Run(3 * time.Second)
	w.BlockDatagrams(time.Hour)
	s.Run(100 * time.Millisecond)
	last := strconv.Itoa(s.ticks)
	s.Server.Peers()[0].Kick("enough")
	s.Run(time.Second)
	if !slices.Contains(w.counts, last) || w.Client.Err() == nil {
		t.Errorf("it has not heard the count %s, or is still there: %v", last, w.Client.Err())
	}
}

func TestTheBudgetFollowsTheCongestionWindow(t *testing.T) {
	s := newSwarm(t, 3000, 0, nil, 1)
	w := s.watch(nettest.Link{Latency: 75 * time.Millisecond, Loss: 0.05, Datagrams: true}, netsync.Binary)
	s.Run(10 * time.Second)
	before := w.Client.Stats().BytesReceived
	s.Run(20 * time.Second)
	// QUIC keeps 8 packets there, for a round trip and the delay of an acknowledgement.
	const fits = 8 * 1252 / 0.175
	if rate, peer := float64(w.Client.Stats().BytesReceived-before)/20, s.Server.Peers()[0].Stats(); rate > 1.05*fits || rate < fits/3 || peer.Slowed == 0 {
		t.Errorf("it gets %.0f bytes a second where %.0f fit, and %d entities are slowed", rate, fits, peer.Slowed)
	}
}

func TestCopiesStayWithinTheCapAndCostNoUpdates(t *testing.T) {
	const limit = 10_000 // the stream takes 5,800
	s := newSwarm(t, 100, 0, &netsync.ServerConfig{Limits: netsync.Limits{Bandwidth: limit}}, 1)
	w := s.watch(nettest.Link{Latency: 20 * time.Millisecond, Loss: 0.05, Datagrams: true}, netsync.Binary)
	s.Run(time.Minute)
	if peer := s.Server.Peers()[0].Stats(); peer.BytesSent > 60*limit || peer.Slowed > 0 || !w.Client.Stats().Datagrams {
		t.Errorf("it is sent %d bytes a second, and %d entities are slowed", peer.BytesSent/60, peer.Slowed)
	}
}

func TestBlackoutsThatOverlapEndWithTheLastToEnd(t *testing.T) {
	s := newSwarm(t, 1, 0, nil, 1)
	w := s.watch(nettest.Link{Latency: 40 * time.Millisecond, Datagrams: true}, netsync.Binary)
	s.Run(3 * time.Second)
	before := w.Client.Stats().Datagrams
	w.BlockDatagrams(time.Minute)
	w.BlockDatagrams(time.Millisecond)
	s.Run(10 * time.Second)
	if !before || w.Client.Stats().Datagrams {
		t.Errorf("it used datagrams before: %v, and in the longer blackout: %v", before, w.Client.Stats().Datagrams)
	}
}
