package load

import (
	"cmp"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// shiftEvery is the seconds between two shifts of an origin. The observer's
// fall between the server's.
const shiftEvery = 4

// A stage is the game on the server: its bots, their turnover, and shifts.
type stage struct {
	*run
	server   *netsync.Server
	crowd    *bots.Crowd
	entities []*bots.Bot
	ids      map[*bots.Bot]uint64
	turnover turnover
	shifts   int
	// pusher is nil unless the run predicts, and joined unless it is in real time.
	pusher *pusher
	joined func(*netsync.Peer)
	err    error
}

func (s *Scenario) serverConfig() *netsync.ServerConfig {
	c := &netsync.ServerConfig{
		Relay: true, SendRate: s.SendRate, MinSendRate: s.SendRate, Precision: s.Precision, Curve: s.Curve,
		History: interp.Off, // nobody shoots
		Limits:  netsync.Limits{Clients: 2*s.Clients + 16, Visible: 2*s.population() + 16},
	}
	if s.limitsSight() {
		c.Radius = s.Radius
	}
	return c
}

// newStage fills a server's world and schedules it.
func newStage(r *run, world *ecs.World, server *netsync.Server) (*stage, error) {
	if r.Variables {
		if err := bots.Declare(server.Interpolation()); err != nil {
			return nil, err
		}
	}
	s := &stage{run: r, server: server, crowd: bots.NewCrowd(world, server), ids: map[*bots.Bot]uint64{}}
	world.AddSystem(ecs.SystemFunc(s.update), s.crowd, server)
	if r.Predict {
		marina, err := bots.NewMarina(world, server)
		if err != nil {
			return nil, err
		}
		s.pusher = &pusher{run: r, marina: marina, server: server}
	}
	if r.Cast {
		for _, b := range bots.Cast() {
			s.add(b, true)
		}
	}
	for n := range r.Ships {
		for _, b := range bots.Ferry(r.spot(groupShips, n)) {
			s.add(b, false)
		}
	}
	for n := range r.Entities {
		s.entities = append(s.entities, r.bot(groupEntities, n))
		s.add(s.entities[n], false)
	}
	return s, s.err
}

func (s *stage) add(b *bots.Bot, always bool) {
	id, err := s.crowd.Add(b, always)
	s.ids[b], s.err = id, cmp.Or(s.err, err)
	s.truth.add(id, truePath{Bot: b})
}

func (s *stage) update(w *ecs.Arche) {
	s.turnover.pass(s.Scenario, 1/s.TickRate, len(s.entities), func(n int) {
		b := s.entities[n]
		s.crowd.Remove(b)
		s.truth.retire(s.ids[b], s.now())
		s.add(b, false)
	})
	if s.Predict {
		s.poll()
		s.pusher.push()
	}
	if (s.Cast || s.Predict) && ecs.TimeOf(w).Elapsed.Seconds() >= float64(s.shifts*shiftEvery+1) {
		s.shifts++
		s.err = cmp.Or(s.err, s.server.Interpolation().Shift(shiftDelta(s.shifts)))
	}
}

func (s *stage) poll() {
	for _, m := range s.server.Poll() {
		if m.Type == netsync.Joined && s.joined != nil {
			s.joined(m.Peer)
		}
		if s.Predict {
			s.pusher.marina.Take(m)
		}
	}
}

// shiftDelta is the nth shift, which goes far out and back again.
func shiftDelta(n int) mgl64.Vec3 {
	return mgl64.Vec3{10_000, -2500.25, 40}.Mul(float64(n%2*2 - 1))
}

func (s *stage) failure() error { return cmp.Or(s.err, s.crowd.Err()) }
