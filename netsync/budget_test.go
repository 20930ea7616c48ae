package netsync_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

func TestTheCapOnBandwidthHoldsAndCostsNothingAboveTheStream(t *testing.T) {
	racetest.Skip(t)
	for _, protocol := range []netsync.Protocol{netsync.Binary, netsync.JSON} {
		measure := func(limit int) (bytesPerSecond float64, o *onlooker) {
			s := newSquare(300, netsync.ServerConfig{Limits: netsync.Limits{Bandwidth: limit}}, nil, 1)
			o = s.join(netsync.ClientConfig{Protocol: protocol}, thirtyMilliseconds)
			s.Run(15 * time.Second)
			before := o.client.Stats().BytesReceived
			below(t, "seconds stale", o.worstFor(5*time.Second), 1)
			return float64(o.client.Stats().BytesReceived-before) / 5, o
		}
		stream, _ := measure(0)
		capped, _ := measure(int(stream / 2))
		below(t, "the share of the cap that was used", capped/(stream/2), 1)
		if _, o := measure(int(2 * stream)); o.peer.Stats().Slowed > 0 {
			t.Errorf("a cap of twice the stream slows %d entities", o.peer.Stats().Slowed)
		}
	}
}

func TestTheLeastCapOnBandwidth(t *testing.T) {
	for limit, allowed := range map[int]bool{-1: false, 999: false, 1000: true} {
		_, err := netsync.NewServer(newStage(20).World, &netsync.ServerConfig{Limits: netsync.Limits{Bandwidth: limit}})
		if (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), "Limits.Bandwidth") {
			t.Errorf("a cap of %d gave %v", limit, err)
		}
	}
}

func TestJitterAndLossAloneLowerNoRate(t *testing.T) {
	for _, name := range []string{"wifi", "mobile", "lossy"} {
		s := newSquare(100, netsync.ServerConfig{}, nil, 1)
		link := must(nettest.ParseLink(name))
		link.Bandwidth = 0
		o := s.join(netsync.ClientConfig{}, link)
		s.Run(time.Second)
		slowed := 0
		for range 600 {
			s.Run(100 * ms)
			if s.Server.Peers()[0].Stats().Slowed > 0 {
				slowed++
			}
		}
		if _, missing := o.staleness(); slowed > 0 || missing > 0 {
			t.Errorf("on %s, rates were lowered for %d tenths of a second, and %d walkers are missing", name, slowed, missing)
		}
	}
}

func TestABurstArrivesOrIsRefusedAndPosesStayFresh(t *testing.T) {
	const backlog, size = 200_000, 10_000
	s := newSquare(100, netsync.ServerConfig{Limits: netsync.Limits{Backlog: backlog}}, nil, 1)
	o := s.join(netsync.ClientConfig{}, narrowLink(500e3))
	s.Run(5 * time.Second)
	accepted := 0
	for range 40 {
		err := s.Server.Emit(ecs.Entity{}, "chunk", make([]byte, size))
		if err == nil {
			accepted++
		} else if !errors.Is(err, netsync.ErrTryLater) || !strings.Contains(err.Error(), "Limits.Backlog") {
			t.Fatal(err)
		}
	}
	// Each has a few bytes on top of its payload.
	if accepted != backlog/size-1 {
		t.Errorf("%d events were accepted", accepted)
	}
	below(t, "seconds stale", o.worstFor(15*time.Second), 1)
	if heard := len(o.listed(systems.Emitted)); heard != accepted {
		t.Errorf("%d of %d events arrived", heard, accepted)
	}
	check(s.Server.Emit(ecs.Entity{}, "chunk", make([]byte, size)))
}

func TestAFalseAcknowledgementHarmsOnlyItsSender(t *testing.T) {
	for name, tick := range map[string]string{"forged": "1e9", "repeated": "1", "withheld": ""} {
		t.Run(name, func(t *testing.T) {
			r, liar, observer := typed(t, netsync.ServerConfig{Limits: netsync.Limits{Backlog: 50_000}})
			liar.Put(text(`{"type":"playback","features":["acks"]}`), r.now)
			const events = 400
			for n := range events {
				check(r.server.Emit(ecs.Entity{}, fmt.Sprint(n), make([]byte, 400)))
				r.run(100 * ms)
				for p, ok := liar.Take(); ok; p, ok = liar.Take() {
					if p.Type == netsync.PingPacket {
						liar.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, r.now)
					}
				}
				if tick != "" {
					liar.Put(text(`{"type":"ack","tick":%s}`, tick), r.now)
				}
			}
			r.run(time.Second)
			if heard := len(observer.heard()); heard != events {
				t.Errorf("the honest client heard %d of %d events", heard, events)
			}
			// One that claims too much frees what it has not read. The others fill their backlog.
			left := r.messages(netsync.Left)
			if name == "forged" && len(left) > 0 || name != "forged" && (len(left) != 1 || left[0].Peer != r.peer(0) || !strings.Contains(left[0].Name, "too slow")) {
				t.Errorf("these left: %+v", left)
			}
		})
	}
}

func TestAClientThatReadsManySnapshotsAtOnceIsNotTakenToSleep(t *testing.T) {
	r, line, _ := typed(t, netsync.ServerConfig{})
	line.Put(text(`{"type":"playback","features":["acks"]}`), r.now)
	snapshotsIn := func(d time.Duration) (count int) {
		for range d / (50 * ms) {
			r.run(50 * ms)
			for p, ok := line.Take(); ok; p, ok = line.Take() {
				if p.Type == netsync.PingPacket {
					line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, r.now)
				} else {
					count++
				}
			}
		}
		return count
	}
	// It has sent no receipt for a bunch, and will send one only for a further snapshot.
	snapshotsIn(3100 * ms)
	if count := snapshotsIn(10 * time.Second); count < 3 || count > 5 {
		t.Fatalf("it was sent %d snapshots in 10 s", count)
	}
	line.Put(text(`{"type":"ack","tick":%v}`, r.tick()), r.now)
	if count := snapshotsIn(time.Second); count != 20 {
		t.Errorf("it was sent %d snapshots in the second after its receipt", count)
	}
}

func TestAStallOfTwoSecondsLeavesNoTrace(t *testing.T) {
	for _, data := range []int{0, 400} {
		s := newSquare(300, netsync.ServerConfig{}, &netsync.Spawn{Kind: "walker", Data: make([]byte, data)}, 1)
		o := s.join(netsync.ClientConfig{}, narrowLink(2e6))
		s.Run(5 * time.Second)
		before := o.bitsFor(2 * time.Second)
		o.link.Stall(2 * time.Second)
		s.Run(3 * time.Second)
		soon := o.worstFor(2 * time.Second)
		s.Run(5 * time.Second)
		after, stale := o.bitsFor(2*time.Second), o.worstFor(time.Second)
		t.Logf("%.0f then %.0f kbit/s; stale %.2f s soon after, then %.2f s; slowed %d", before/1e3, after/1e3, soon, stale, o.peer.Stats().Slowed)
		below(t, "the growth of the stream", after/before, 1.1)
		below(t, "seconds stale", soon, 1)
	}
}
