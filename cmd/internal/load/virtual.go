package load

import (
	"cmp"
	"context"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// A simulation is a run in virtual time. It reads no wall clock and no memory
// figures, so that a seed always gives the same result.
type simulation struct {
	*run
	harness  *nettest.Harness
	players  []*virtualPlayer
	departed traffic
	turnover turnover
	err      error
}

type virtualPlayer struct {
	*nettest.Connection
	pilot *bots.Pilot
	id    uint64
}

// err is the pilot's. A predicted player has none, and tells the logbook.
func (p *virtualPlayer) err() error {
	if p.pilot == nil {
		return nil
	}
	return p.pilot.Err()
}

func (r *run) inVirtualTime(ctx context.Context, result *Result) error {
	world := ecs.NewWorld(r.TickRate)
	defer world.Close()
	harness, err := nettest.NewHarness(world, r.serverConfig(), r.Seed)
	if err != nil {
		return err
	}
	start := harness.Now()
	r.now, r.heap = func() time.Duration { return harness.Now().Sub(start) }, func() float64 { return 0 }
	stage, err := newStage(r, world, harness.Server)
	if err != nil {
		return err
	}
	s := &simulation{run: r, harness: harness, players: make([]*virtualPlayer, r.Clients)}
	observerWorld := ecs.NewWorld(frameRate)
	connection, err := s.join(observerWorld, r.observerConfig())
	if err != nil {
		return err
	}
	o := newObserver(r, observerWorld, connection.Client)
	for n := range s.players {
		s.replace(n)
	}

	r.pass = s.advance
	r.settle(ctx)
	before := s.traffic()
	result.Seconds = r.count(ctx)
	result.Shifts = stage.shifts
	r.sumUp(result, o, s.traffic(), s.traffic().minus(before))
	for _, p := range s.players {
		if p != nil {
			s.err = cmp.Or(s.err, p.err())
		}
	}
	return cmp.Or(s.err, stage.failure(), o.err, connection.Leave())
}

// join connects a client that, like one on a socket, reconnects when dropped.
func (s *simulation) join(world *ecs.World, config *netsync.ClientConfig) (*nettest.Connection, error) {
	c, err := s.harness.Join(world, config, s.Link)
	if err != nil {
		return nil, err
	}
	c.Delivered = func(transit time.Duration) {
		if s.counting() {
			s.latency.record(transit)
		}
	}
	world.AddSystem(s.dropWatcher(c.Client, func() { s.err = cmp.Or(s.err, c.Reconnect()) }))
	return c, nil
}

// replace lets the nth player leave, if there is one, and a new one join.
func (s *simulation) replace(n int) {
	if p := s.players[n]; p != nil {
		s.departed = s.departed.plus(trafficOf(p.Client))
		s.truth.retire(p.id, s.now())
		s.players[n], s.err = nil, cmp.Or(s.err, p.err(), p.Leave())
	}
	world := ecs.NewWorld(s.SendRate)
	if s.Predict {
		world = ecs.NewWorld(frameRate)
	}
	connection, err := s.join(world, nil)
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return
	}
	if s.Predict {
		s.players[n], s.err = &virtualPlayer{Connection: connection}, cmp.Or(s.err, s.sail(n, world, connection.Client))
		return
	}
	path := truePath{Bot: s.bot(groupPlayers, n), player: n + 1, born: s.now()}
	p := &virtualPlayer{Connection: connection, pilot: bots.NewPilot(connection.Client, path.Bot)}
	world.AddSystem(p.pilot, p.Client, ecs.SystemFunc(func(*ecs.Arche) {
		if e, ok := p.Client.Player(); ok && p.id == 0 {
			p.id, _ = p.Client.ID(e)
			s.truth.add(p.id, path)
		}
	}))
	s.players[n] = p
}

func (s *simulation) advance(d time.Duration) {
	s.harness.Run(d)
	s.turnover.pass(s.Scenario, d.Seconds(), len(s.players), s.replace)
}

func (s *simulation) traffic() traffic {
	sum := s.departed
	for _, p := range s.players {
		if p != nil {
			sum = sum.plus(trafficOf(p.Client))
		}
	}
	return sum
}
