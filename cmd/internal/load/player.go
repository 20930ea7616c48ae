package load

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/internal/probe"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// players is what the light clients of a real-time run share.
type players struct {
	*run
	url string
	// host is nil for a server elsewhere.
	host                         *host
	down, up, snapshots, updates atomic.Uint64
}

// A player moves one entity, and decodes every update but draws none. The one
// player of a run with no clients only listens, to time the snapshots.
type player struct {
	*players
	conn    *probe.Client
	closing sync.Once

	walker bots.Walker
	vars   []wire.Var

	// offset is from a tick to when this player's snapshot of it is due.
	offset  time.Duration
	tick    float64
	counted uint64
	note    func(*wire.Message)
}

func (s *Scenario) header() http.Header {
	if s.Token == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + s.Token}}
}

// adopt takes the rates and the precision from the server at the URL.
func (s *Scenario) adopt(ctx context.Context) error {
	conn, err := probe.Dial(ctx, s.URL, s.header(), nil)
	if err != nil {
		return fmt.Errorf("cannot join --url: %w", err)
	}
	stream := conn.Config.Interp
	s.TickRate = cmp.Or(stream.TickRate, 20)
	s.SendRate, s.Precision = cmp.Or(stream.SendRate, s.TickRate), conn.Welcome.Welcome.Precision.Step()
	err = conn.Close()
	if s.SendRate < 1 {
		return fmt.Errorf("the server at --url sends %v updates a second: a run needs at least 1", s.SendRate)
	}
	return err
}

func (ps *players) dial(ctx context.Context, n int) (socket, error) {
	if ps.Predict && n < ps.Clients {
		return ps.dialSailor(ctx, n)
	}
	conn, err := probe.Dial(ctx, ps.url, ps.header(), ps.Link.Dialer(ps.Seed*MaxClients+uint64(n)))
	if err != nil {
		return nil, err
	}
	p := &player{players: ps, conn: conn, offset: math.MaxInt64}
	p.note = func(m *wire.Message) {
		if m.Type == wire.TypeTick {
			p.tick = m.Tick
		}
	}
	conn.Tally = &p.counted
	if n < ps.Clients {
		p.walker.Bot = ps.bot(groupPlayers, n)
		ps.truth.add(conn.Welcome.ID, truePath{Bot: p.walker.Bot, player: n + 1})
	}
	return p, nil
}

func (p *player) send(step int64) error {
	if p.walker.Bot == nil {
		return nil
	}
	at := float64(step) / p.SendRate
	teleported := p.walker.Advance(at)
	waypoint := interp.Waypoint{Tick: at * p.TickRate, Position: p.walker.Place.Position, Rotation: p.walker.Place.Rotation}
	if teleported {
		waypoint.Marks = interp.Teleport
	}
	if gait := &p.walker.Gait; p.Variables {
		p.vars = append(p.vars[:0],
			wire.Var{Name: bots.SpeedName, Value: interp.NumberValue(gait.Speed)},
			wire.Var{Name: bots.DirectionName, Value: interp.NumberValue(gait.Direction)},
			wire.Var{Name: bots.SprintingName, Value: interp.BoolValue(gait.Sprinting)},
			wire.Var{Name: bots.CycleName, Value: interp.NumberValue(gait.Cycle)})
	}
	size, err := p.conn.Move(&waypoint, p.vars)
	p.up.Add(uint64(size))
	return err
}

func (p *player) receive() error {
	p.counted = 0
	size, err := p.conn.Read(p.note)
	if err != nil {
		return err
	}
	sinceTick := p.now() - seconds(p.tick/p.TickRate)
	if p.host == nil {
		// A server elsewhere keeps its own time, so the quickest snapshot so far
		// stands for one that took only the link's latency.
		p.offset = min(p.offset, sinceTick-p.Link.Latency)
	} else if p.offset == math.MaxInt64 {
		p.offset = p.host.offsetOf(p.conn.Welcome.ID)
	}
	if p.counting() && p.offset != math.MaxInt64 {
		p.latency.record(sinceTick - p.offset)
	}
	if p.walker.Bot != nil {
		p.down.Add(uint64(size))
		p.snapshots.Add(1)
		p.updates.Add(p.counted)
	}
	return nil
}

func (p *player) close() {
	p.closing.Do(func() {
		p.conn.Close()
		p.truth.retire(p.conn.Welcome.ID, p.now())
	})
}

func (ps *players) traffic() traffic {
	return traffic{ps.down.Load(), ps.up.Load(), ps.snapshots.Load(), ps.updates.Load()}
}
