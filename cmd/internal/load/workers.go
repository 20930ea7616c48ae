package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/region"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

const (
	maxWorkers = 64
	// regionSize gives cells, and so a reach, of 12.5 units.
	regionSize = 100
	// longestDrain bounds the wait for the last handovers.
	longestDrain = 30 * time.Second
)

// MeshResult is what a run across workers adds.
type MeshResult struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
	// Handovers counts the entities that changed worker, from the start. Lost and
	// OwnedTwice are found by asking every worker at the end.
	Handovers  uint64 `json:"handovers"`
	Lost       int    `json:"lost_entities"`
	OwnedTwice int    `json:"owned_twice"`
	// Gaps and Malformed are summed over the workers.
	Gaps      uint64 `json:"gaps"`
	Malformed uint64 `json:"malformed"`
	// Inner is the traffic of the worker nearest to the middle.
	Inner WorkerTraffic `json:"inner_worker"`
}

// WorkerTraffic is one worker's frames and beats, a second, while the run counted.
type WorkerTraffic struct {
	Region      int     `json:"region"`
	Entities    int     `json:"entities"`
	Ghosts      int     `json:"ghosts"`
	UpdatesIn   float64 `json:"updates_in_per_second"`
	BytesIn     float64 `json:"bytes_in_per_second"`
	BytesOut    float64 `json:"bytes_out_per_second"`
	MessagesIn  float64 `json:"messages_in_per_second"`
	MessagesOut float64 `json:"messages_out_per_second"`
}

func (s *Scenario) validateWorkers() error {
	switch {
	case s.Workers < 0 || s.Workers > maxWorkers:
		return fmt.Errorf("--workers is %d: it must be from 1 to %d", s.Workers, maxWorkers)
	case s.Workers == 0:
	case s.Virtual || s.URL != "":
		return errors.New("--workers runs its own servers and NATS in real time, so it cannot go with --virtual or --url")
	case s.Motion != nil || s.Churn > 0 || s.Visible > 0 || s.Variables:
		return errors.New("--workers has a scene of its own, so it cannot go with --motion, --churn, --visible or --variables")
	}
	return nil
}

// grid is as near to a square as the number of workers allows.
func (s *Scenario) grid() mesh.Grid {
	rows := int(math.Sqrt(float64(s.Workers)))
	for s.Workers%rows != 0 {
		rows--
	}
	return mesh.Grid{Columns: s.Workers / rows, Rows: rows, Size: regionSize}
}

// A station is one worker of a run, with its clients.
type station struct {
	*region.Game
	players
	// first and last are its statistics at the ends of the time that counts.
	first, last mesh.Stats
	counted     int
	pusher      pusher
}

// acrossWorkers runs the workers in this process, on an embedded NATS server.
func (r *run) acrossWorkers(ctx context.Context, result *Result) (err error) {
	nats, err := broker.Start(nil)
	if err != nil {
		return err
	}
	defer nats.Close()
	ticks, stations := newStopwatch(), make([]*station, r.Workers)
	for n := range stations {
		stations[n], err = r.openStation(context.WithoutCancel(ctx), nats.URL(), n)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, stations[n].close()) }()
	}
	stepping, cancel := context.WithCancel(context.Background())
	var stepped sync.WaitGroup
	halt := func() { cancel(); stepped.Wait() }
	defer halt()
	for _, s := range stations {
		stepped.Go(func() { s.keepTicking(stepping, ticks) })
	}

	o, stopObserver, err := r.startObserver(ctx, stations[0].url)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, stopObserver()) }()
	f := &fleet{run: r, dial: func(ctx context.Context, n int) (socket, error) { return stations[n%r.Workers].dial(ctx, n) }}
	defer f.stop()
	if err := f.launch(ctx, r.sockets()); err != nil {
		return err
	}
	traffic := func() (sum traffic) {
		for _, s := range stations {
			sum = sum.plus(s.traffic())
		}
		return sum
	}
	firstMemory := r.settledMemory(ctx)
	first, before := r.readGauges(), traffic()
	result.Seconds = r.count(ctx)
	all, last, lastMemory := traffic(), r.readGauges(), memoryInUse()
	if err := stopObserver(); err != nil {
		return err
	}
	f.stop()
	halt()

	r.sumUp(result, o, all, all.minus(before))
	result.Players = nil // the observer does not know the ids of their entities
	result.TickP50, result.TickP99, result.TickMax = ticks.spread()
	result.MemoryStart, result.MemoryEnd = firstMemory/1e6, lastMemory/1e6
	result.Cores = ratio(last.cpu-first.cpu, (last.at - first.at).Seconds())
	result.Mesh = r.census(stations)
	return nil
}

func (r *run) openStation(ctx context.Context, url string, n int) (*station, error) {
	config := mesh.Config{URL: url, Grid: r.grid(), Region: n, Server: *r.serverConfig()}
	config.Server.Relay = false
	if n == 0 || r.Predict { // the observer sees the whole of the neighbouring regions, and sailors roam them
		config.Reach = regionSize
	}
	game, err := region.Join(ctx, r.TickRate, config)
	if err != nil {
		return nil, err
	}
	s := &station{Game: game, players: players{run: r, host: &host{}}}
	share := func(total int) int { return (total + n) / r.Workers }
	paths, err := game.Populate(share(r.Entities), share(r.Ships), rand.New(rand.NewPCG(r.Seed, uint64(n))))
	if err == nil && r.Predict {
		err = s.openMarina()
	}
	if err == nil {
		s.host.site, err = openSite(game.Worker.Server())
	}
	if err != nil {
		game.Close()
		return nil, err
	}
	for id, bot := range paths {
		r.truth.add(id, truePath{Bot: bot})
	}
	s.url = s.host.url
	return s, nil
}

func (s *station) openMarina() error {
	marina, err := bots.NewMarina(s.World, s.Worker.Server())
	marina.Home, s.Marina = s.Anchorage(), marina
	s.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { s.pusher.push() }))
	s.pusher = pusher{run: s.run, marina: marina, server: s.Worker.Server()}
	return err
}

func (s *station) keepTicking(ctx context.Context, ticks *stopwatch) {
	// zero is when the mesh's tick 0 was due, on the run's clock.
	clock := ecs.TimeOf(s.Arche)
	var zero time.Duration
	var joined []*netsync.Peer
	s.Joined = func(p *netsync.Peer) { joined = append(joined, p) }
	for timer := time.NewTimer(0); ctx.Err() == nil; <-timer.C {
		start, tick := s.now(), clock.Tick
		wait := s.Worker.Advance()
		timer.Reset(wait)
		if wait > 0 {
			zero = s.now() + wait - clock.Elapsed
			for _, p := range joined {
				// A snapshot announces the tick of two sends ago.
				s.host.offsets.Store(p.ID(), zero+2*s.interval()+p.Stats().SendOffset)
			}
			joined = nil
		}
		if steps := clock.Tick - tick; steps > 0 && s.counting() {
			ticks.record((s.now() - start) / time.Duration(steps))
			s.last = s.Worker.Stats()
			if s.first == (mesh.Stats{}) {
				s.first = s.last
			} else {
				s.counted += int(steps)
			}
		}
	}
}

func (s *station) close() error {
	s.Close()
	return errors.Join(s.Err(), s.host.close())
}

// census lets the last handovers end, and then asks who has which bot.
func (r *run) census(stations []*station) *MeshResult {
	// A worker tells of a handover in the step after it, so one quiet step is not enough.
	for quiet, began := 0, r.now(); quiet < 3 && r.now()-began < longestDrain; quiet++ {
		time.Sleep(r.interval())
		for _, s := range stations {
			s.Halted = true
			before := s.Worker.Stats()
			s.Worker.Advance()
			if now := s.Worker.Stats(); now.Departing > 0 || now.Granted+now.Revoked > before.Granted+before.Revoked {
				quiet = 0
			}
		}
	}
	grid := r.grid()
	result, owners := &MeshResult{Columns: grid.Columns, Rows: grid.Rows}, map[uint64]int{}
	for _, s := range stations {
		stats := s.Worker.Stats()
		result.Handovers += stats.Granted
		result.Gaps, result.Malformed = result.Gaps+stats.Gaps, result.Malformed+stats.Malformed
		for _, id := range s.Bots() {
			owners[id]++
			if owners[id] == 2 {
				result.OwnedTwice++
			}
		}
	}
	result.Lost = r.population() - r.Clients - len(owners)

	inner := grid.Rows/2*grid.Columns + grid.Columns/2
	s := stations[inner]
	rate := func(first, last uint64) float64 { return ratio(float64(last-first)*r.TickRate, float64(s.counted)) }
	result.Inner = WorkerTraffic{
		Region: inner, Entities: s.last.Entities, Ghosts: s.last.Ghosts, UpdatesIn: rate(s.first.Updates, s.last.Updates),
		BytesIn: rate(s.first.BytesReceived, s.last.BytesReceived), BytesOut: rate(s.first.BytesSent, s.last.BytesSent),
		MessagesIn: rate(s.first.MessagesReceived, s.last.MessagesReceived), MessagesOut: rate(s.first.MessagesSent, s.last.MessagesSent),
	}
	return result
}
