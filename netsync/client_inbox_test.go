package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// swarm is a world whose snapshots are large, and whose paths cannot be guessed.
type swarm struct {
	*rig
	entities []ecs.Entity
	ids      []uint64
}

const swarmSize = 12_000

// swarmAt is where an entity is at a whole tick.
func swarmAt(n int, tick float64) vec {
	phase := 2.1*tick*tick + float64(n)
	return vec{math.Sin(phase), math.Cos(3 * phase), math.Sin(7 * phase)}.Mul(40)
}

func newSwarm(t *testing.T) *swarm {
	racetest.Skip(t)
	s := &swarm{rig: newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Visible: swarmSize}, Spread: interp.Off})}
	for range swarmSize {
		e, id := s.spawn(vec{}, nil)
		s.entities, s.ids = append(s.entities, e), append(s.ids, id)
	}
	s.game = func() {
		for n, e := range s.entities {
			s.transform(e).Position = swarmAt(n, s.tick())
		}
	}
	return s
}

// follow fails if a frame is off the path, and returns the most updates that a frame took in.
func (s *swarm) follow(p *player, d time.Duration) (most uint64) {
	updates := p.client.Stats().Updates
	p.drawn = func(tick float64) {
		most, updates = max(most, p.client.Stats().Updates-updates), p.client.Stats().Updates
		from, share := math.Modf(tick)
		for n := 0; n < swarmSize; n += 97 {
			at, _ := p.at(s.ids[n])
			near(s.t, "an entity", at, swarmAt(n, from).Mul(1-share).Add(swarmAt(n, from+1).Mul(share)), 0.002)
		}
	}
	s.run(d)
	p.drawn = nil
	return most
}

func evenFrames(delay time.Duration) netsync.ClientConfig {
	clock := interp.ClockConfig{Delay: interp.Fixed, Interp: delay, Ratio: 1}
	return netsync.ClientConfig{EvenFrames: true, Playback: netsync.Playback{Clock: clock, Motion: &interp.Config{Correction: interp.Off}}}
}

func TestEvenFramesSpreadASnapshotAsFarAsTheDelayAllows(t *testing.T) {
	for _, c := range []struct {
		delay       time.Duration
		least, most uint64
	}{{120 * ms, swarmSize / 3, swarmSize / 2}, {58 * ms, swarmSize / 2, swarmSize * 2 / 3}, {50 * ms, swarmSize, swarmSize}} {
		s := newSwarm(t)
		p := s.join(evenFrames(c.delay), 0, 0)
		s.run(time.Second)
		if most := s.follow(p, time.Second/2); most < c.least || most > c.most {
			t.Errorf("with a delay of %v a frame took in %d updates, want %d to %d", c.delay, most, c.least, c.most)
		}
	}
}

func TestEvenFramesOutlastAStallAHitchAndALostConnection(t *testing.T) {
	s := newSwarm(t)
	p := s.join(evenFrames(200*ms), 0, 0)
	s.run(time.Second)

	p.down.stalled = true
	s.follow(p, 100*ms)
	p.down.stalled = false
	if most := s.follow(p, 200*ms); most >= 2*swarmSize {
		t.Errorf("after a stall one frame took in %d updates", most)
	}
	p.frozen = true
	s.run(250 * ms)
	p.frozen = false
	s.follow(p, 200*ms+time.Second/60) // this ends within a snapshot

	p.cut()
	s.run(time.Second / 60)
	if stats := p.client.Stats(); p.client.Connected() || stats.Tick != s.tick()-1 {
		t.Errorf("the connection ended at tick %v, and the client has read up to %v", s.tick()-1, stats.Tick)
	}
	p.connect()
	s.run(time.Second)
	s.follow(p, 200*ms)
}

func TestEvenFramesSpawnNoEntityWithoutItsComponents(t *testing.T) {
	racetest.Skip(t)
	const count = 30_000
	r := newComponentRig(t, netsync.ServerConfig{Limits: netsync.Limits{Visible: count}})
	for n := range count {
		e, _ := r.spawn(vec{float64(n % 170), float64(n / 170)}, nil)
		ecs.Set(r.Arche, e, health{HP: 100})
	}
	r.run(time.Second / 2)
	p := r.joinReceiving(netsync.ClientConfig{EvenFrames: true, Playback: netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed}}}, 10*ms)
	whole := 0
	p.drawn = func(float64) {
		for _, e := range p.client.Events() {
			if e.Type == systems.Spawned && ecs.Get[health](p.Arche, e.Entity) != nil {
				whole++
			}
		}
	}
	r.run(3 * time.Second)
	if whole != count {
		t.Errorf("%d of %d spawned with their component", whole, count)
	}
}
