package replica

import (
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

func TestARelayTakesOnlyThePosesThatMayStand(t *testing.T) {
	world, system := newWorld()
	s := newSet(world, system)
	relay := Relay{Set: s, Check: func(_ *Owner, _ ecs.Entity, w *interp.Waypoint) bool {
		w.Position[2] = 0
		return w.Position[0] < 100
	}}
	ann, bob := s.NewOwner(1, s.sender.NewReader()), s.NewOwner(2, s.sender.NewReader())
	e, unseenShip := world.NewEntity(), world.NewEntity()
	ecs.Set(world.Arche, e, components.At(mgl64.Vec3{}))
	ecs.Set(world.Arche, unseenShip, components.At(mgl64.Vec3{}))
	i := s.Add(e, Spawn{ID: 7})
	s.Add(unseenShip, Spawn{ID: 8})
	s.Connected(ann)
	s.Hand(i, ann)
	epoch, now := uint64(0), time.Unix(1e9, 0)
	for _, c := range []struct {
		name      string
		from      *Owner
		at        mgl64.Vec3
		container uint64
		taken     bool
		want      mgl64.Vec3
	}{
		{"the owner's, edited", ann, mgl64.Vec3{1, 2, 3}, 0, true, mgl64.Vec3{1, 2, 0}},
		{"another client's", bob, mgl64.Vec3{5}, 0, false, mgl64.Vec3{1, 2, 0}},
		{"one that the check refuses", ann, mgl64.Vec3{500}, 0, false, mgl64.Vec3{1, 2, 0}},
		{"one aboard what it cannot see", ann, mgl64.Vec3{5}, 8, false, mgl64.Vec3{1, 2, 0}},
		{"the next", ann, mgl64.Vec3{6}, 0, true, mgl64.Vec3{6}},
	} {
		s.Capture()
		s.Finish()
		world.Step()
		now = now.Add(50 * time.Millisecond)
		relay.Step(now)
		s.Answered(ann, 7, epoch)
		m := wire.Message{ID: 7, Tick: float64(s.Now()), HasPose: true, Container: c.container, Pose: interp.Waypoint{Position: c.at, Rotation: mgl64.QuatIdent()}}
		taken, err := relay.Take(c.from, &m, now)
		if got := ecs.Get[components.Transform](world.Arche, e).Position; err != nil || taken != c.taken || got != c.want {
			t.Fatalf("%s: taken: %v, with the error %v, and the entity is at %v", c.name, taken, err, got)
		}
		if !taken && c.from == ann {
			epoch++
		}
	}
	if _, err := relay.Take(ann, &wire.Message{ID: 7, Tick: 9, Vars: []wire.Var{{Name: "nope"}}}, now); err == nil {
		t.Error("a variable that is not declared is no error")
	}
	if !slices.Equal(ann.Owned(), []send.Index{i}) || !slices.Equal(s.Left(ann), []ecs.Entity{e}) || s.Owner(i) != nil {
		t.Error("an owner that leaves must give its entity back")
	}
}
