package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

func TestAWheelThatTurnsOnceASendIsNotAtRest(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	wheel, id := r.spawn(vec{}, nil)
	ecs.Set(r.Arche, wheel, components.Velocity{Angular: vec{0, 0, 40 * math.Pi}})
	p, frames := r.joinClean(), 0
	r.run(time.Second)
	e, _ := p.client.Entity(id)
	p.drawn = func(tick float64) {
		frames++
		if got := p.transform(e).Rotation; math.Abs(got.Dot(interp.ZUp.Yaw(2*math.Pi*tick))) < 0.9999 {
			t.Fatalf("at tick %v it is %v and faces %v", tick, p.state(e), got)
		}
	}
	r.run(time.Second)
	if frames == 0 {
		t.Error("no frame was drawn")
	}
}

func TestALowerRateIsNoTeleportOnTheScreenOrInRewind(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{SnapDistance: 3})
	runner, id := r.spawn(vec{}, nil)
	r.game = func() { r.transform(runner).Position[0] = 2 * r.tick() }
	p := r.join(netsync.ClientConfig{Playback: netsync.Playback{SendRate: 5}}, 0, 0)
	r.run(5 * time.Second)
	p.drawn = func(tick float64) {
		if at, _ := p.at(id); math.Abs(at[0]-2*tick) > 0.01 {
			t.Fatalf("at tick %v it is drawn at %v", tick, at)
		}
		must(p.client.Input(nil))
	}
	shots := 0
	r.heard = func(m netsync.Message) {
		shots++
		if seen, _ := m.Peer.Rewind(m.RenderTick).Sample(runner); math.Abs(seen.Transform.Position[0]-2*m.RenderTick) > 0.01 {
			t.Fatalf("at tick %v it rewinds to %v", m.RenderTick, seen.Transform.Position)
		}
	}
	r.run(time.Second)
	if shots == 0 {
		t.Error("no input came")
	}
}
