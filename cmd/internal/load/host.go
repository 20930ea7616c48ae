package load

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// A host is the server of a real-time run, in this process.
type host struct {
	*stage
	*site
	world *ecs.World
	ticks *stopwatch
	// offsets holds, by client, how long after the run's clock reaches a tick
	// that client's snapshot is due, until the client has fetched it.
	offsets sync.Map

	stopping chan struct{}
	stopped  sync.WaitGroup
}

func startHost(r *run) (*host, error) {
	h := &host{world: ecs.NewWorld(r.TickRate), ticks: newStopwatch(), stopping: make(chan struct{})}
	server, err := netsync.NewServer(h.world, r.serverConfig())
	if err != nil {
		return nil, err
	}
	h.stage, err = newStage(r, h.world, server)
	if err != nil {
		return nil, err
	}
	h.site, err = openSite(server)
	if err != nil {
		return nil, err
	}
	h.stopped.Go(h.keepTicking)
	return h, nil
}

func (h *host) keepTicking() {
	first, joined := h.now(), uint64(0)
	var fresh []*netsync.Peer
	h.joined = func(p *netsync.Peer) { fresh = append(fresh, p) }
	timer := time.NewTimer(0)
	defer timer.Stop()
	for tick := 1.0; ; tick++ {
		select {
		case <-h.stopping:
			return
		case <-timer.C:
		}
		start := h.now()
		h.world.Step()
		if h.counting() {
			h.ticks.record(h.now() - start)
		}
		if stats := h.server.Stats(); stats.Joined > joined {
			joined = stats.Joined
			h.poll()
		}
		for _, p := range fresh {
			h.offsets.Store(p.ID(), first+p.Stats().SendOffset)
		}
		fresh = nil
		timer.Reset(first + seconds(tick/h.TickRate) - h.now())
	}
}

// offsetOf returns a client's offset, or the greatest duration if it has none yet.
func (h *host) offsetOf(id uint64) time.Duration {
	if offset, ok := h.offsets.LoadAndDelete(id); ok {
		return offset.(time.Duration)
	}
	return math.MaxInt64
}

func (h *host) stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	err := h.server.Shutdown(ctx)
	close(h.stopping)
	h.stopped.Wait()
	h.world.Close()
	return errors.Join(h.failure(), err, h.close())
}

// A site is an HTTP server on a free loopback port.
type site struct {
	url    string
	http   *http.Server
	served chan struct{}
}

func openSite(handler http.Handler) (*site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &site{
		url:    "ws://" + listener.Addr().String() + "/ws",
		http:   &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second},
		served: make(chan struct{}),
	}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // clients will report it if this ends early
	}()
	return s, nil
}

func (s *site) close() error {
	defer func() { <-s.served }()
	return s.http.Close()
}
