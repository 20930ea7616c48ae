package mesh_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// newRound resets the world, and fills the old handles with entities that are never replicated.
func (n *node) newRound() (strangers []ecs.Entity) {
	n.Reset()
	clear(n.orbits)
	for range 8 {
		e := n.NewEntity()
		ecs.Set(n.Arche, e, components.At(vec{-3, 17}))
		strangers = append(strangers, e)
	}
	return strangers
}

func TestAResetDespawnsAWorkersEntitiesAndItsGhostsComeBack(t *testing.T) {
	for _, sendRate := range []float64{tickRate, tickRate / 2} {
		for _, inAStep := range []bool{false, true} {
			t.Run(fmt.Sprintf("%v Hz, in a step: %v", sendRate, inAStep), func(t *testing.T) {
				var now atomic.Int64
				config := mesh.Config{Grid: pair}
				config.Server.SendRate, config.Server.Now = sendRate, virtual(&now)
				r := newRig(t, config, nil)
				west, east := r.join(0), r.join(1)
				client := observe(west, &now)
				run := func(steps int) {
					for range steps {
						r.run(1)
						client.draw()
					}
				}
				old, oldID := west.place(vec{-3})
				_, resting := east.place(vec{3})
				ship, moving := east.spawn(orbit{Center: vec{5, 5}, Radius: 2, Turn: 0.1}, ecs.Entity{}, nil)
				_, passenger := east.spawn(orbit{Center: vec{1}}, ship, nil)
				run(21)

				var strangers []ecs.Entity
				var newID uint64
				reset := func() {
					check(west.worker.Emit(old, "last", nil))
					strangers = west.newRound()
					_, newID = west.place(vec{-4})
					west.game = nil
				}
				if inAStep {
					west.game = reset
				} else {
					reset()
				}
				for range 20 {
					run(1)
					if at, ok := east.at(oldID); ok {
						near(t, "the old entity's ghost", at, vec{-3}, 1e-3)
					}
				}

				if east.sees(oldID) || len(east.listed(systems.Emitted, oldID)) != 1 || len(east.listed(systems.Faulted, oldID)) != 0 {
					t.Errorf("the old entity did not end with its event: %v", east.events)
				}
				if _, drawn := client.at(oldID); drawn || !east.sees(newID) {
					t.Errorf("the client draws the old entity: %v; the neighbour sees the new one: %v", drawn, east.sees(newID))
				}
				for _, id := range []uint64{resting, moving, passenger} {
					if _, drawn := client.at(id); !drawn || !west.sees(id) || len(west.listed(systems.Spawned, id)) != 2 {
						t.Errorf("ghost %d is drawn: %v, and was spawned %d times", id, drawn, len(west.listed(systems.Spawned, id)))
					}
				}
				for _, e := range strangers {
					near(t, "an entity with an old handle", transformOf(west.World, e).Position, vec{-3, 17}, 0)
					if west.id(e) != 0 || west.worker.Pin(e, true) == nil {
						t.Errorf("entity %v counts as replicated", e)
					}
				}
				if s := west.worker.Stats(); s.Entities != 1 || s.Ghosts != 3 || s.Malformed+s.Gaps != 0 {
					t.Errorf("the stats are %+v", s)
				}
			})
		}
	}
}

func TestAResetAtAnyStepOfAHandoverLeavesOneOwnerOrNone(t *testing.T) {
	for _, c := range []struct {
		name     string
		receiver bool
		// steps is how long after the sender's last step the reset comes. inAStep has
		// it come after the takeover, and before the receiver has published anything.
		steps             int
		inAStep, survives bool
	}{
		{"the sender, once it has offered", false, 0, false, true},
		{"the sender, after the takeover", false, 1, false, true},
		{"the receiver, before the takeover", true, 0, false, true},
		{"the receiver, in the step of the takeover", true, 0, true, false},
		{"the receiver, after the takeover", true, 1, false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, west, east := newPair(t)
			e, id := west.place(vec{-2})
			r.run(5)
			west.orbits[e].Center = vec{2}
			r.run(1 + c.steps)
			resets := west
			if c.receiver {
				resets = east
			}
			if c.inAStep {
				resets.game = func() { resets.newRound(); resets.game = nil }
			} else {
				resets.newRound()
			}
			r.run(10) // well within the timeout
			if west.owns(id) || east.owns(id) != c.survives || west.sees(id) != c.survives || east.sees(id) != c.survives {
				t.Errorf("west owns it: %v, and sees it: %v; east: %v and %v", west.owns(id), west.sees(id), east.owns(id), east.sees(id))
			}
			if c.survives {
				at, _ := west.at(id)
				near(t, "its ghost", at, vec{2}, 1e-3)
			}
			if c.steps == 0 && !c.receiver && len(west.listed(systems.Revoked, id)) != 0 {
				t.Error("the game was told of a handle from before the reset")
			}
		})
	}
}

func TestAWorkerThatIsScheduledTwicePublishesOnce(t *testing.T) {
	r, west, east := newPair(t)
	west.AddSystem(west.worker)
	_, id := west.spawn(orbit{Center: vec{-5, 5}, Radius: 1, Turn: 0.1}, ecs.Entity{}, nil)
	east.spawn(orbit{Center: vec{5, 5}, Radius: 1, Turn: 0.1}, ecs.Entity{}, nil)
	r.run(20)
	if twice, once := west.worker.Stats(), east.worker.Stats(); !east.sees(id) || twice.MessagesSent != once.MessagesSent || once.Gaps != 0 {
		t.Errorf("scheduled twice: %+v; once: %+v", twice, once)
	}
}

func TestMisuseOfAWorkerIsNamed(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	west, world := r.join(0), ecs.NewWorld(tickRate)
	defer world.Close()
	says := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	join := func(ctx context.Context, w *ecs.World) error {
		_, err := mesh.Join(ctx, w, &r.config)
		return err
	}
	var none context.Context
	says(join(none, world), "context is nil")
	says(join(t.Context(), nil), "world is nil")
	says(join(t.Context(), west.World), "a worker brings its own")
	says(join(t.Context(), world), "has a worker already: stop it")
	says(west.worker.Run(none), "context is nil")
	var foreign ecs.Entity
	for range 500 {
		foreign = world.NewEntity()
	}
	_, err := west.worker.Replicate(foreign, nil)
	says(err, "must be alive")

	// The join that failed has left the world free.
	r.config.Region = 1
	unscheduled := must(mesh.Join(t.Context(), world, &r.config))
	defer unscheduled.Finalize(nil)
	for range 4 * tickRate {
		world.Step()
	}
	says(unscheduled.Err(), "AddSystem")

	defer func() { says(fmt.Errorf("%v", recover()), "another world") }()
	world.AddSystem(west.worker)
}
