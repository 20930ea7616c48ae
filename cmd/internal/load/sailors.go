package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// maxPushRate is the most pushes a second. Faster ones could share a replay.
const maxPushRate = 10

// PredictionResult is what a run with predicted players adds. Its counts are from the start, over all clients.
type PredictionResult struct {
	Commands       uint64 `json:"commands"`
	Mispredictions uint64 `json:"mispredictions"`
	// Unexplained leaves out those that a push caused, or a stall past the grace.
	Unexplained uint64 `json:"unexplained_mispredictions"`
	// BytesPerCommand is all that the players sent while the run counted, acknowledgements too.
	BytesPerCommand float64 `json:"up_bytes_per_command"`
}

func (s *Scenario) validatePrediction() error {
	most := int(maxPushRate * s.Duration.Seconds())
	switch {
	case s.Pushes < 0 || s.Pushes > max(most, 0):
		return fmt.Errorf("--pushes is %d: it must be from 0 to %d, which is %d for each second of --duration", s.Pushes, most, maxPushRate)
	case !s.Predict && s.Pushes > 0:
		return errors.New("--pushes shoves predicted players, so it needs --predict")
	case !s.Predict:
	case s.URL != "":
		return errors.New("--predict needs its own game on the server, so it cannot go with --url")
	case s.Visible > 0:
		return errors.New("with --predict the players gather at the ships, so it cannot go with --visible")
	case s.Clients == 0 || s.Ships == 0:
		return errors.New("--predict needs at least one of --clients, and one of --ships")
	}
	return nil
}

// A pusher spreads a run's pushes evenly over the time that counts, on one server.
type pusher struct {
	*run
	marina *bots.Marina
	server *netsync.Server
	pushed int
}

func (p *pusher) push() {
	elapsed, counting := p.elapsed()
	if !counting || p.pushed == p.Pushes || elapsed.Seconds() < p.Duration.Seconds()*float64(p.pushed+1)/float64(p.Pushes+1) {
		return
	}
	p.pushed++
	for _, peer := range p.server.Peers() {
		p.marina.Shove(peer)
	}
}

// A logbook sums up what the predicted players report, from any goroutine.
type logbook struct {
	mutex sync.Mutex
	PredictionResult
	crossings int
	// These two are of the time that counts.
	commands, bytes uint64
	firstOddity     string
	err             error
}

// sail makes the nth client a predicted player, and schedules it.
func (r *run) sail(n int, world *ecs.World, client *netsync.Client) error {
	hand, err := bots.NewDeckhand(world, client, rand.New(rand.NewPCG(r.Seed, uint64(n))))
	var last netsync.ClientStats
	world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		now := client.Stats()
		r.logbook.add(hand, &last, &now, r.counting())
		last = now
	}))
	return err
}

// add takes one frame of one player.
func (l *logbook) add(hand *bots.Deckhand, last, now *netsync.ClientStats, counting bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Commands += now.Commands - last.Commands
	l.crossings += hand.Crossings
	hand.Crossings, l.err = 0, cmp.Or(l.err, hand.Err())
	if counting {
		l.commands += now.Commands - last.Commands
		l.bytes += now.BytesSent - last.BytesSent
	}
	replays, cause := now.Mispredictions-last.Mispredictions, now.LastMisprediction.Cause
	l.Mispredictions += replays
	if replays > 0 && (now.Unexplained > last.Unexplained || cause != "server" && cause != "stall") {
		l.Unexplained += replays
		l.firstOddity = cmp.Or(l.firstOddity, now.LastMisprediction.String())
	}
}

func (l *logbook) sumUp(result *Result) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.BytesPerCommand = ratio(float64(l.bytes), float64(l.commands))
	result.PredictionResult, result.Crossings = new(l.PredictionResult), l.crossings
	if l.firstOddity != "" {
		result.Notes = append(result.Notes, fmt.Sprintf("The first unexplained misprediction: %s.", l.firstOddity))
	}
	return l.err
}

// A sailor is a predicted player on a socket. It is a whole client, which receive steps a frame at a time.
type sailor struct {
	*players
	world   *ecs.World
	client  *netsync.Client
	frames  *time.Ticker
	counted traffic
	leaving context.Context
	leave   context.CancelFunc
}

func (ps *players) dialSailor(ctx context.Context, n int) (socket, error) {
	s := &sailor{players: ps, world: ecs.NewWorld(frameRate)}
	var err error
	s.client, err = netsync.NewClient(s.world, &netsync.ClientConfig{Dialer: ps.Link.Dialer(ps.Seed*MaxClients + uint64(n))})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(ps.sail(n, s.world, s.client), s.client.Dial(ctx, ps.url)); err != nil {
		return nil, err
	}
	s.world.AddSystem(ps.dropWatcher(s.client, func() {})) // it reconnects by itself
	s.frames = time.NewTicker(time.Second / frameRate)
	s.leaving, s.leave = context.WithCancel(context.Background())
	return s, nil
}

func (*sailor) send(int64) error { return nil }

func (s *sailor) receive() error {
	select {
	case <-s.leaving.Done():
		s.frames.Stop()
		return cmp.Or(s.client.Close(), s.leaving.Err())
	case <-s.frames.C:
	}
	s.world.Step()
	fresh := trafficOf(s.client).minus(s.counted)
	s.counted = s.counted.plus(fresh)
	s.down.Add(fresh.down)
	s.up.Add(fresh.up)
	s.snapshots.Add(fresh.snapshots)
	s.updates.Add(fresh.updates)
	return nil
}

func (s *sailor) close() { s.leave() }
