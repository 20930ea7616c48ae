package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

func TestASpawnThatIsLostWithAConnectionComesAgainWithItsComponents(t *testing.T) {
	for _, moveRate := range []float64{0, 2} {
		r := newComponentRig(t, netsync.ServerConfig{SendRate: 10})
		p := r.joinReceiving(netsync.ClientConfig{}, 0)
		r.run(2 * time.Second)
		p.down.stalled = true
		e, id := r.spawn(vec{}, &netsync.Spawn{MoveRate: moveRate})
		r.game = func() {
			r.transform(e).Position[0]++
			ecs.Set(r.Arche, e, health{HP: int32(r.tick())})
		}
		r.run(150 * ms)
		p.cut()
		p.down.stalled = false
		p.connect()
		p.drawn = func(tick float64) {
			if p.sees(id) && seen[health](p.guest, id) == nil {
				t.Fatalf("with the move rate %v, it has no component at %v", moveRate, tick)
			}
		}
		r.run(time.Second)
		if !p.sees(id) {
			t.Error("it has not spawned")
		}
	}
}

func TestABlendedFieldKeepsUpWithASlowMoversPose(t *testing.T) {
	r := newComponentRig(t, netsync.ServerConfig{})
	p := r.joinReceiving(netsync.ClientConfig{}, 0)
	e, id := r.spawn(vec{}, &netsync.Spawn{MoveRate: 4})
	r.game = func() {
		if int(r.tick())%5 == 0 {
			r.transform(e).Position[0] = r.tick()
			ecs.Set(r.Arche, e, health{Shield: r.tick()})
		}
	}
	r.run(3 * time.Second)
	worst, frames := 0.0, 0
	p.drawn = func(float64) {
		worst, frames = max(worst, math.Abs(first(p.at(id))[0]-seen[health](p.guest, id).Shield)), frames+1
	}
	r.run(time.Second)
	if worst > 0.1 || frames == 0 {
		t.Errorf("in %d frames, the field is up to %.2f off the pose", frames, worst)
	}
}

func TestThreeLivesOfAnIDWithinASlowMoversLeadStayApart(t *testing.T) {
	for gap := 1; gap < 12; gap++ {
		r := newComponentRig(t, netsync.ServerConfig{SendRate: 10})
		p := r.joinReceiving(netsync.ClientConfig{}, 0)
		e, _ := r.spawn(vec{}, &netsync.Spawn{ID: 7, Kind: "0", MoveRate: 2})
		ecs.Set(r.Arche, e, health{})
		life := 0
		r.game = func() {
			if int(r.tick())%10 == 0 {
				r.transform(e).Position[1]++
			}
			if life < 2 && int(r.tick()) == 41+life*gap {
				life++
				r.server.Forget(e)
				must(r.server.Replicate(e, &netsync.Spawn{ID: 7, Kind: fmt.Sprint(life)}))
				ecs.Set(r.Arche, e, health{HP: int32(life)})
			}
		}
		kind := ""
		p.drawn = func(tick float64) {
			there, ok := p.client.Entity(7)
			kind = p.client.Kind(there)
			if c := seen[health](p.guest, 7); ok && (c == nil || fmt.Sprint(c.HP) != kind) {
				t.Fatalf("with lives %d ticks apart, life %q has %v at %v", gap, kind, c, tick)
			}
		}
		r.run(4 * time.Second)
		if kind != "2" {
			t.Errorf("with lives %d ticks apart, the last is %q", gap, kind)
		}
	}
}

func TestAnEntityUnderAnotherTypesNameIsStillAReference(t *testing.T) {
	type foe ecs.Entity
	type grudge struct{ Against foe }
	r := newRig(t, netsync.ServerConfig{})
	p := r.join(netsync.ClientConfig{}, 0, 0)
	check(netsync.SendComponent[grudge](r.server, nil))
	check(netsync.ReceiveComponent[grudge](p.client, nil))
	p.NewEntity() // so that the two worlds number their entities differently
	enemy, enemyID := r.spawn(vec{}, nil)
	e, id := r.spawn(vec{}, nil)
	ecs.Set(r.Arche, e, grudge{foe(enemy)})
	r.run(time.Second)
	if got := ecs.Entity(seen[grudge](p.guest, id).Against); got != first(p.client.Entity(enemyID)) {
		t.Errorf("the reference is to %v", got)
	}
}
