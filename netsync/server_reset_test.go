package netsync_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestAResetEndsEveryEntityAndLeaksNoNewOne(t *testing.T) {
	for name, reset := range map[string]func(*rig){
		"the world's": func(r *rig) { r.Reset() },
		"arche's":     func(r *rig) { r.Arche.Reset() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, netsync.ServerConfig{Radius: 50})
			p := r.joinClean()
			r.run(200 * ms)
			ship, shipID := r.spawn(vec{1}, nil)
			owned, ownedID := r.spawn(vec{2}, &netsync.Spawn{Owner: r.peer(0)})
			check(r.server.Interpolation().Board(owned, ship))
			r.peer(0).SetFocus(ship)
			r.run(time.Second)
			check(r.server.Emit(ship, "round over", nil))

			reset(r)
			secret := r.NewEntity()
			ecs.Set(r.Arche, secret, components.At(vec{900}))
			if _, replicated := r.server.ID(secret); secret != ship || replicated || len(r.peer(0).Owned()) > 0 {
				t.Fatalf("%v is replicated: %v, and the peer owns %v", secret, replicated, r.peer(0).Owned())
			}
			if _, ok := r.peer(0).Rewind(21).Sample(secret); ok {
				t.Error("a view takes the new entity for the old")
			}
			_, nextID := r.spawn(vec{5}, nil)
			r.run(time.Second)
			if at, _ := p.at(nextID); p.sees(shipID) || p.sees(ownedID) || at[0] != 5 || len(p.placed()) != 1 || len(p.listed(systems.Emitted)) != 1 {
				t.Errorf("the client has %d entities, the new one at %v, after %v", len(p.placed()), at, p.events)
			}
		})
	}
}

func TestARelayGivesItsClientsNewPlayersAfterAReset(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	walker, watcher := r.joinClean(), r.joinClean()
	walker.walk(3)
	r.run(2 * time.Second)
	r.Reset()
	r.run(time.Second)
	steps := watcher.watch(r.peer(0).ID())
	r.run(time.Second)
	steps.within(t, "the new player", 0.045, 0.055)
	if at, _ := watcher.at(r.peer(0).ID()); at[0] > 6 {
		t.Errorf("the player is at %v, so it did not start again from the origin", at)
	}
}
