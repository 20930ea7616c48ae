package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Run runs a scenario. If the context ends first, the result covers the time
// so far. With a URL, the scenario takes on that server's rates and precision.
func Run(ctx context.Context, s *Scenario) (*Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.URL != "" {
		if err := s.adopt(ctx); err != nil {
			return nil, err
		}
	}
	r, play := newRun(s), (*run).inRealTime
	if s.Virtual {
		play = (*run).inVirtualTime
	} else if s.Workers > 0 {
		play = (*run).acrossWorkers
	}
	result := &Result{Clients: s.Clients, Entities: s.population()}
	if err := play(r, ctx, result); err != nil {
		return nil, err
	}
	if s.Predict {
		if err := r.logbook.sumUp(result); err != nil {
			return nil, err
		}
	}
	result.Interrupted = ctx.Err() != nil
	s.judge(result)
	return result, nil
}

// A run is what the parts of one run share. Any goroutine may use it.
type run struct {
	arena
	// now is the time since the run began, pass lets a little go by, and heap
	// is the megabytes in use.
	now  func() time.Duration
	pass func(time.Duration)
	heap func() float64

	truth   truth
	logbook logbook
	latency *stopwatch
	// began and ended bound the time that counts. They are zero until then.
	began, ended atomic.Int64

	dropped    atomic.Int64
	dropReason atomic.Pointer[error]
}

func newRun(s *Scenario) *run {
	start := time.Now()
	return &run{
		arena: newArena(s), now: func() time.Duration { return time.Since(start) }, heap: liveHeap,
		truth: truth{paths: map[uint64]truePath{}}, latency: newStopwatch(),
	}
}

func (r *run) counting() bool { return r.began.Load() != 0 && r.ended.Load() == 0 }

// elapsed returns the time counted so far, and whether it still counts.
func (r *run) elapsed() (time.Duration, bool) {
	counting := r.counting()
	return r.now() - time.Duration(r.began.Load()), counting
}

// wait lets time go by, in short stretches.
func (r *run) wait(ctx context.Context, doing string, d time.Duration) {
	for start := r.now(); r.now()-start < d && ctx.Err() == nil; {
		r.progress(doing, float64(r.now()-start)/float64(d))
		r.pass(min(d-(r.now()-start), 100*time.Millisecond))
	}
}

func (r *run) settle(ctx context.Context) { r.wait(ctx, "warming up", r.warmUp()) }

// count measures for the scenario's duration, and returns the seconds that it did.
func (r *run) count(ctx context.Context) float64 {
	r.began.Store(int64(r.now()) + 1)
	r.wait(ctx, "running", r.Duration)
	r.ended.Store(int64(r.now()) + 1)
	return time.Duration(r.ended.Load() - r.began.Load()).Seconds()
}

// drop counts a client that lost its connection, or got none.
func (r *run) drop(reason error) {
	if r.ended.Load() == 0 {
		r.dropped.Add(1)
		r.dropReason.CompareAndSwap(nil, &reason)
	}
}

// dropWatcher is a system that counts each connection that a whole client
// loses, and then calls lost.
func (r *run) dropWatcher(client *netsync.Client, lost func()) ecs.SystemFunc {
	connected := false
	return func(*ecs.Arche) {
		was := connected
		connected = client.Connected()
		if was && !connected {
			r.drop(cmp.Or(client.Err(), errors.New("its connection was closed")))
			lost()
		}
	}
}

// traffic is what some clients have received and sent.
type traffic struct{ down, up, snapshots, updates uint64 }

func trafficOf(c *netsync.Client) traffic {
	s := c.Stats()
	return traffic{s.BytesReceived, s.BytesSent, s.Snapshots, s.Updates}
}

func (t traffic) plus(u traffic) traffic {
	return traffic{t.down + u.down, t.up + u.up, t.snapshots + u.snapshots, t.updates + u.updates}
}

func (t traffic) minus(u traffic) traffic {
	return traffic{t.down - u.down, t.up - u.up, t.snapshots - u.snapshots, t.updates - u.updates}
}

// sumUp fills in what every kind of run measures, once all has stopped. players
// is their traffic from the start, and counted that during the time that counts.
func (r *run) sumUp(result *Result, o *observer, players, counted traffic) {
	own := trafficOf(o.client)
	all := own.plus(players)
	result.Updates, result.BytesPerUpdate = all.updates, ratio(float64(all.down), float64(all.updates))
	if r.Clients > 0 {
		result.BytesDown = ratio(float64(counted.down), result.Seconds*float64(r.Clients))
		result.BytesUp = ratio(float64(counted.up), result.Seconds*float64(r.Clients))
	} else {
		result.BytesDown = ratio(float64(own.down), float64(own.snapshots)) * r.SendRate
	}
	// The observer stands in the middle and sees more than a player at the edge.
	result.Visible = ratio(float64(o.sightSum), float64(o.frames))
	if r.limitsSight() && r.Clients > 0 {
		result.Visible = ratio(float64(counted.updates), float64(counted.snapshots))
	}
	if r.limitsSight() && r.URL != "" && result.Visible > 1.5*float64(r.Visible) {
		result.Notes = append(result.Notes, fmt.Sprintf("Each client saw %.0f entities, not %d: start the server with --radius %v.", result.Visible, r.Visible, r.Radius))
	}

	result.LatencyP50, result.LatencyP99, result.LatencyMax = r.latency.spread()
	result.Latencies = r.latency.bins(60)
	result.Accuracy, result.Plots = o.all.figures(), o.plots
	for _, a := range o.players {
		result.Players = append(result.Players, a.figures())
	}
	result.Moments, result.Delay, result.Depth = o.history.moments()
	result.Crossings, result.Shifts, result.Teleports = o.crossings, result.Shifts+o.shifts, o.teleports
	result.DroppedClients = int(r.dropped.Load())
	if result.DroppedClients > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The first client was dropped with: %v.", *r.dropReason.Load()))
	}
}
