package netsync_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/netsync"
)

var soakFor = flag.Duration("soak", 2*time.Second, "how long to soak a server on loopback")

const (
	soakClients = 12
	// soakCap bounds the heap of the server and its clients together.
	soakCap = 128 << 20
)

// soak steps a real server and its clients from one goroutine, in real time.
type soak struct {
	*chaos
	t       *testing.T
	address string
	guests  []*soaked
	joined  int
	// others are the pests and the clients that are closing.
	others sync.WaitGroup
	frame  *time.Ticker
	last   time.Time
}

type soaked struct {
	*guest
	name string
	conn atomic.Pointer[faultyConn]
}

// In each round the clients, their sockets and the pests misbehave. Then all is
// calm until each client equals the server, and nothing else may be left.
func TestSoak(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(soakCap))
	s := &soak{t: t, frame: time.NewTicker(time.Second / 60), last: time.Now()}
	s.chaos = newChaos(newHost(netsync.ServerConfig{
		Relay: true, Radius: chaosRadius, RotationBits: 16,
		Authenticate: func(r *http.Request) (string, error) { return r.Header.Get("Name"), nil },
		Limits:       netsync.Limits{Idle: time.Second, Resume: min(*soakFor/4, 3*time.Second)},
	}), 1)
	web := httptest.NewUnstartedServer(s.server)
	web.Config.ReadHeaderTimeout = time.Second
	web.Start()
	s.address = web.Listener.Addr().String()
	defer s.close(web)
	idle := runtime.NumGoroutine()
	for range soakClients {
		s.guests = append(s.guests, s.join())
	}

	var settled uint64
	for round, end := 1, time.Now().Add(*soakFor); time.Now().Before(end); round++ {
		s.calm = false
		for began := time.Now(); time.Since(began) < min(*soakFor, 40*time.Second); s.step() {
			s.trouble()
		}
		s.calm = true
		// A connection has a reader at each end, and a writer only now and then.
		s.settle(idle + 2*soakClients)
		heap := liveHeap()
		t.Logf("round %d: %d kB live, %d goroutines, %+v", round, heap>>10, runtime.NumGoroutine(), s.server.Stats())
		if round <= 3 {
			settled = max(settled, heap) // buffers are still finding their sizes
		}
		if heap > soakCap/2 || heap > settled+settled/2 {
			t.Fatalf("%d bytes are live, where %d were in the first rounds", heap, settled)
		}
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (s *soak) join() *soaked {
	s.joined++
	g := &soaked{name: fmt.Sprint("client ", s.joined)}
	g.guest = newGuest(netsync.ClientConfig{
		Protocol: netsync.Protocol(s.joined % 2), PoseRate: float64(5 + s.IntN(25)), Header: http.Header{"Name": {g.name}},
		Dialer: &websocket.Dialer{NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			faulty := &faultyConn{TCPConn: conn.(*net.TCPConn)}
			g.conn.Store(faulty)
			return faulty, nil
		}},
	})
	s.play(g.guest)
	// A loaded machine can miss the second that the handshake has.
	until(s.t, "a client connects", func() bool { return g.client.Dial(s.t.Context(), "ws://"+s.address) == nil })
	return g
}

func (s *soak) step() {
	<-s.frame.C
	elapsed := time.Since(s.last)
	s.last = s.last.Add(elapsed)
	s.mail = nil
	s.Advance(elapsed)
	for _, g := range s.guests {
		g.events = nil
		g.Advance(elapsed)
		if g.client.Err() != nil {
			s.t.Fatalf("%s gave up: %v", g.name, g.client.Err())
		}
	}
}

func (s *soak) trouble() {
	// The first third are never replaced, so that what leaks in a client shows.
	i := s.IntN(len(s.guests))
	switch g, roll := s.guests[i], s.IntN(100); {
	case roll < 1:
		g.conn.Load().stall(time.Duration(s.Float64() * float64(min(*soakFor/2, 5*time.Second))))
	case roll < 3:
		g.conn.Load().reset()
	case roll < 4:
		conn := g.conn.Load()
		if conn.abandon() {
			s.others.Go(func() { s.awaitClose("a half-open socket", conn.TCPConn) })
		}
	case roll < 6 && i >= soakClients/3:
		s.others.Go(g.Close)
		s.guests[i] = s.join()
	case roll < 16:
		name, seed := pestNames[s.IntN(len(pestNames))], s.Uint64()
		s.others.Go(func() { s.pester(name, seed) })
	case roll < 30:
		_, _ = g.client.Input(make([]byte, s.IntN(2000))) // the outbox may be full
	}
}

// settle waits for as long as a loaded machine could need.
func (s *soak) settle(goroutines int) {
	for deadline := time.Now().Add(time.Minute); ; s.step() {
		err := s.unsettled(goroutines)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal("after a minute of calm, ", err)
		}
	}
}

func (s *soak) unsettled(goroutines int) error {
	peers := s.server.Peers()
	if stats := s.server.Stats(); len(peers) != len(s.guests) || stats.Clients != len(peers) || stats.Entities != len(peers)+len(s.entities) {
		return fmt.Errorf("there are %d peers for %d clients, and %+v", len(peers), len(s.guests), stats)
	}
	if n := runtime.NumGoroutine(); n > goroutines {
		return fmt.Errorf("there are %d goroutines, want %d", n, goroutines)
	}
	for _, g := range s.guests {
		i := slices.IndexFunc(peers, func(p *netsync.Peer) bool { return p.Identity() == g.name })
		if i < 0 {
			return fmt.Errorf("%s has no peer", g.name)
		}
		player, _ := s.server.Entity(peers[i].ID())
		if err := s.compare(peers[i], player, g.guest); err != nil {
			return err
		}
	}
	return nil
}

func (s *soak) close(web *httptest.Server) {
	s.Close()
	for _, g := range s.guests {
		s.others.Go(g.Close)
	}
	web.Close()
	s.others.Wait()
}
