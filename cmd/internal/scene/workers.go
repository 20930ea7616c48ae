package scene

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/region"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync/mesh"
)

const (
	maxWorkers = 64
	// regionSize gives cells, and so a reach, of 12.5 units.
	regionSize = 100
	// longestDrain bounds the wait for the last handovers.
	longestDrain = 30 * time.Second
)

func (s *Scene) validateWorkers() error {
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
func (s *Scene) grid() mesh.Grid {
	rows := int(math.Sqrt(float64(s.Workers)))
	for s.Workers%rows != 0 {
		rows--
	}
	return mesh.Grid{Columns: s.Workers / rows, Rows: rows, Size: regionSize}
}

// workers are the hosts of a run across a mesh. They run in this process, on an embedded NATS server.
type workers struct {
	*play
	nats     *broker.Broker
	stations []*station
	halt     context.CancelFunc
	ticking  sync.WaitGroup
	// census is taken as they halt.
	census *measure.Mesh
}

// A station is one worker.
type station struct {
	*region.Game
	site *loadsim.Site
	// first and last are its statistics at the ends of the time that counts.
	first, last mesh.Stats
	counted     int
}

func (p *play) startWorkers(ctx context.Context) (loadsim.Hosts, error) {
	nats, err := broker.Start(nil)
	if err != nil {
		return nil, err
	}
	w := &workers{play: p, nats: nats}
	for n := range p.Workers {
		s, err := w.openStation(context.WithoutCancel(ctx), n)
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
		w.stations = append(w.stations, s)
	}
	for _, s := range w.stations {
		for _, other := range w.stations {
			if other != s {
				s.site.Others = append(s.site.Others, other.site)
			}
		}
	}
	ticking, halt := context.WithCancel(context.Background())
	for _, s := range w.stations {
		w.ticking.Go(func() { s.keepTicking(ticking, p.run) })
	}
	w.halt, p.mesh = halt, w
	return w, nil
}

func (w *workers) openStation(ctx context.Context, n int) (*station, error) {
	config := mesh.Config{URL: w.nats.URL(), Grid: w.grid(), Region: n, Server: w.serverConfig()}
	config.Server.Relay = false
	if n == 0 || w.Predict { // the observer sees the whole of the neighbouring regions, and sailors roam them
		config.Reach = regionSize
	}
	// The worker tells others its address, so it listens first. No client comes until all have joined.
	s := &station{}
	var err error
	s.site, err = w.run.OpenSite(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { s.Worker.Server().ServeHTTP(out, r) }))
	if err != nil {
		return nil, err
	}
	if w.Predict {
		config.Address = s.site.URL
	}
	game, err := region.Join(ctx, w.TickRate, config)
	if err != nil {
		return nil, errors.Join(err, s.site.Close())
	}
	s.Game = game
	share := func(total int) int { return (total + n) / w.Workers }
	paths, err := game.Populate(share(w.Entities), share(w.Ships), rand.New(rand.NewPCG(w.Seed, uint64(n))))
	if err == nil {
		err = s.site.OfferDatagrams(game.Worker.Server())
	}
	if err == nil && w.Predict {
		err = s.openMarina(w.play)
	}
	if err != nil {
		game.Close()
		return nil, errors.Join(err, s.site.Close())
	}
	for id, bot := range paths {
		w.truth.add(id, &truePath{Bot: bot})
	}
	return s, nil
}

func (s *station) openMarina(p *play) error {
	marina, err := bots.NewMarina(s.World, s.Worker.Server())
	marina.Home, s.Marina = s.Anchorage(), marina
	pusher := &pusher{play: p, marina: marina, server: s.Worker.Server()}
	s.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { pusher.push() }))
	return err
}

func (s *station) keepTicking(ctx context.Context, run *loadsim.Run) {
	clock, due := ecs.TimeOf(s.Arche), run.Now()
	interval := time.Duration(float64(time.Second) / run.Stream().SendRate)
	for timer := time.NewTimer(0); ctx.Err() == nil; <-timer.C {
		began, tick := run.Now(), clock.Tick
		wait := s.Worker.Advance()
		timer.Reset(wait)
		ended, steps := run.Now(), clock.Tick-tick
		if steps > 0 {
			s.site.Ticked(due, began, (ended-began)/time.Duration(steps))
		}
		due = ended + wait
		if wait > 0 {
			// A snapshot announces the tick of two sends ago.
			s.site.Schedule(s.Worker.Server(), due-clock.Elapsed+2*interval)
		}
		if _, counting := run.Elapsed(began); steps > 0 && counting {
			s.last = s.Worker.Stats()
			if s.first == (mesh.Stats{}) {
				s.first = s.last
			} else {
				s.counted += int(steps)
			}
		}
	}
}

// Site deals the clients out over the workers.
func (w *workers) Site(_ string, bot int) (*loadsim.Site, error) {
	return w.stations[bot%len(w.stations)].site, nil
}

// Halt also takes the census.
func (w *workers) Halt() (tallies []*measure.Tally) {
	w.halt()
	w.ticking.Wait()
	w.census = w.takeCensus()
	for _, s := range w.stations {
		tallies = append(tallies, &s.site.Tally)
	}
	return tallies
}

// Close leaves the mesh, and stops NATS.
func (w *workers) Close() (err error) {
	for _, s := range w.stations {
		s.Close()
		err = errors.Join(err, s.Err(), s.site.Close())
	}
	w.nats.Close()
	return err
}

// takeCensus lets the last handovers end, and then asks who has which bot.
func (w *workers) takeCensus() *measure.Mesh {
	// A worker tells of a handover in the step after it, so one quiet step is not enough.
	for quiet, began := 0, w.run.Now(); quiet < 3 && w.run.Now()-began < longestDrain; quiet++ {
		time.Sleep(time.Duration(float64(time.Second) / w.SendRate))
		for _, s := range w.stations {
			s.Halted = true
			before := s.Worker.Stats()
			s.Worker.Advance()
			if now := s.Worker.Stats(); now.Departing > 0 || now.Granted+now.Revoked > before.Granted+before.Revoked {
				quiet = 0
			}
		}
	}
	grid := w.grid()
	result, owners := &measure.Mesh{Columns: grid.Columns, Rows: grid.Rows}, map[uint64]int{}
	for _, s := range w.stations {
		stats := s.Worker.Stats()
		result.Handovers += stats.Granted
		result.Moves, result.MovesAboard = result.Moves+s.Arrivals, result.MovesAboard+s.ArrivalsAboard
		result.Gaps, result.Malformed = result.Gaps+stats.Gaps, result.Malformed+stats.Malformed
		for _, id := range s.Bots() {
			owners[id]++
			if owners[id] == 2 {
				result.OwnedTwice++
			}
		}
	}
	result.Lost = w.population() - w.Clients - len(owners)

	inner := grid.Rows/2*grid.Columns + grid.Columns/2
	s := w.stations[inner]
	rate := func(first, last uint64) float64 {
		return measure.Ratio(float64(last-first)*w.TickRate, float64(s.counted)).Value
	}
	result.Inner = measure.WorkerTraffic{
		Region: inner, Entities: s.last.Entities, Ghosts: s.last.Ghosts, UpdatesIn: rate(s.first.Updates, s.last.Updates),
		BytesIn: rate(s.first.BytesReceived, s.last.BytesReceived), BytesOut: rate(s.first.BytesSent, s.last.BytesSent),
		MessagesIn: rate(s.first.MessagesReceived, s.last.MessagesReceived), MessagesOut: rate(s.first.MessagesSent, s.last.MessagesSent),
	}
	return result
}
