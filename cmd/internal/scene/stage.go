package scene

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/netsync"
)

// shiftEvery is the seconds between two shifts of an origin. The observer's
// fall between the server's.
const shiftEvery = 4

// A stage is the game on the server: its bots, their turnover, and shifts.
type stage struct {
	*play
	server   *netsync.Server
	crowd    *bots.Crowd
	entities []*bots.Bot
	ids      map[*bots.Bot]uint64
	turnover loadsim.Turnover
	shifted  int
	// pusher is nil unless the run predicts.
	pusher *pusher
}

// openStage fills a server's world and schedules it.
func (p *play) openStage(_ string, world *ecs.World, server *netsync.Server) error {
	if p.Variables {
		if err := bots.Declare(server.Interpolation()); err != nil {
			return err
		}
	}
	s := &stage{play: p, server: server, crowd: bots.NewCrowd(world, server), ids: map[*bots.Bot]uint64{}}
	world.AddSystem(ecs.SystemFunc(s.update), s.crowd, server)
	if p.Predict {
		marina, err := bots.NewMarina(world, server)
		if err != nil {
			return err
		}
		s.pusher = &pusher{play: p, marina: marina, server: server}
	}
	if p.Cast {
		for _, b := range bots.Cast() {
			s.add(b, true)
		}
	}
	for n := range p.Ships {
		for _, b := range bots.Ferry(p.spot(groupShips, n)) {
			s.add(b, false)
		}
	}
	for n := range p.Entities {
		s.entities = append(s.entities, p.bot(groupEntities, n))
		s.add(s.entities[n], false)
	}
	return nil
}

func (s *stage) add(b *bots.Bot, always bool) {
	id, err := s.crowd.Add(b, always)
	s.run.Fail(err)
	s.ids[b] = id
	s.truth.add(id, &truePath{Bot: b})
}

func (s *stage) update(w *ecs.Arche) {
	s.run.Fail(s.crowd.Err())
	s.turnover.Pass(s.Churn/s.TickRate, len(s.entities), func(n int) {
		b := s.entities[n]
		s.crowd.Remove(b)
		s.truth.retire(s.ids[b], s.run.Now())
		s.add(b, false)
	})
	for _, m := range s.server.Poll() {
		if s.Predict {
			s.pusher.marina.Take(m)
		}
	}
	if s.Predict {
		s.pusher.push()
	}
	if (s.Cast || s.Predict) && ecs.TimeOf(w).Elapsed.Seconds() >= float64(s.shifted*shiftEvery+1) {
		s.shifted++
		s.shifts.Add(1)
		s.run.Fail(s.server.Interpolation().Shift(shiftDelta(s.shifted)))
	}
}

// shiftDelta is the nth shift, which goes far out and back again.
func shiftDelta(n int) mgl64.Vec3 {
	return mgl64.Vec3{10_000, -2500.25, 40}.Mul(float64(n%2*2 - 1))
}
