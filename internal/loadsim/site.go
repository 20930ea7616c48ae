package loadsim

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

// Site is where a server listens. For one in this process, it also keeps the times of its ticks.
type Site struct {
	URL string
	// Tally belongs to the goroutine that calls Ticked.
	Tally measure.Tally
	// Others are the sites to which its clients may move. They are set before any client comes.
	Others []*Site

	run         *Run
	http        *http.Server
	served      chan struct{}
	datagrams   io.Closer
	offsets     atomic.Pointer[offsets]
	connections uint64
	// observed says that the observer plays there.
	observed atomic.Bool
}

// offsets has, by peer, how long after the run's clock reaches a tick that peer's snapshot is due.
type offsets struct {
	byPeer  map[uint64]time.Duration
	notedAt time.Duration
}

// OpenSite serves a handler on a free loopback port.
func (r *Run) OpenSite(handler http.Handler) (*Site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Site{
		URL: "ws://" + listener.Addr().String() + "/ws", run: r,
		http: &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second}, served: make(chan struct{}),
	}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // clients will report it if this ends early
	}()
	return s, nil
}

// Ticked takes a tick that was due at one time, began at another, and took a while.
func (s *Site) Ticked(due, began, took time.Duration) {
	if elapsed, counting := s.run.Elapsed(began); counting {
		s.Tally.Ticks.Record(elapsed, took)
	}
	if s.observed.Load() {
		s.run.server.add(due, began+took)
	}
}

// Schedule notes when each client's snapshots are due, given when those of tick 0 were. Call it after a tick.
func (s *Site) Schedule(server *netsync.Server, zero time.Duration) {
	stats := server.Stats()
	if stats.Joined+stats.Resumed == s.connections {
		return
	}
	s.connections = stats.Joined + stats.Resumed
	noted := &offsets{make(map[uint64]time.Duration, stats.Clients), s.run.Now()}
	for _, peer := range server.Peers() {
		noted.byPeer[peer.ID()] = zero + peer.Stats().SendOffset
	}
	s.offsets.Store(noted)
}

// offsetOf returns what was last noted of a peer that joined here.
func (s *Site) offsetOf(peer uint64) (offset time.Duration, found bool) {
	var notedAt time.Duration
	ask := func(site *Site) {
		noted := site.offsets.Load()
		if noted == nil || found && noted.notedAt < notedAt {
			return
		}
		if there, ok := noted.byPeer[peer]; ok {
			offset, found, notedAt = there, true, noted.notedAt
		}
	}
	ask(s)
	for _, other := range s.Others {
		ask(other)
	}
	return offset, found
}

// Close stops listening.
func (s *Site) Close() error {
	defer func() { <-s.served }()
	if s.datagrams != nil {
		return errors.Join(s.datagrams.Close(), s.http.Close())
	}
	return s.http.Close()
}
