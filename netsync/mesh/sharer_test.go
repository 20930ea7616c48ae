package mesh_test

import (
	"sync/atomic"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

type gunner struct{ Shots int }

type trigger struct {
	Speed float64
	Fire  bool `net:"press"`
}

func stepGunner(step *netsync.Step, g *gunner, in trigger) {
	step.Body.Position[0] += in.Speed * step.Seconds
	for ship := range step.All("ship") {
		step.Body.Position[1] = ship.Transform.Position[1]
	}
	if in.Fire {
		g.Shots++
		step.Emit("bang", nil)
		step.Spawn(netsync.Projectile{Kind: "shell", Position: step.Body.Position})
	}
}

func TestAPredictedPlayerFollowsAGhostOverTheBorderAndItsShotsReachTheNeighbour(t *testing.T) {
	var now atomic.Int64
	r := newRig(t, mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: virtual(&now), Spread: interp.Off}}, nil)
	west, east := r.join(0), r.join(1)
	server := west.worker.Server()
	check(netsync.Simulate(server, stepGunner))
	o := observe(west, &now)
	check(netsync.Predict(o.client, stepGunner))
	east.spawn(orbit{Center: vec{5, 5, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
	play := func(ticks int) {
		for range ticks {
			r.run(1)
			o.draw()
		}
	}
	play(20)
	e, id := west.place(vec{-3, 0, 0})
	delete(west.orbits, e) // or the game would put it back at each tick
	ecs.Set(west.Arche, e, gunner{})
	check(server.SetController(e, server.Peers()[0]))
	play(10)
	me, _ := o.client.Player()
	check(netsync.SetInput(o.client, me, trigger{Speed: 4, Fire: true}))
	play(2 * tickRate)

	at, _ := east.at(id)
	if stats := o.client.Stats(); west.worker.Stats().Revoked > 0 || at[0] < 3 || at[1] < 3 || stats.Mispredictions > 0 {
		t.Errorf("the neighbour draws the player at %v. Its worker has %+v, and its client %+v", at, west.worker.Stats(), stats)
	}
	bangs, shells := len(east.listed(systems.Emitted, id)), 0
	for _, event := range east.events {
		if event.Type == systems.Spawned && event.Name == "shell" {
			shells++
		}
	}
	if bangs != 1 || shells != 1 {
		t.Errorf("the neighbour had %d effects and %d projectiles, want one of each", bangs, shells)
	}
}

// A command that comes between the game's Poll and the worker's Update is run in that Update.
func TestAProjectileIsNotHandedOverBeforeTheGameHasPolledIt(t *testing.T) {
	var now atomic.Int64
	r := newRig(t, mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: virtual(&now), Spread: interp.Off}}, nil)
	west, east := r.join(0), r.join(1)
	west.sendComponents()
	east.sendComponents()
	server := west.worker.Server()
	check(netsync.Simulate(server, stepGunner))
	o := observe(west, &now)
	check(netsync.Predict(o.client, stepGunner))
	var shell uint64
	west.game = func() {
		for _, m := range server.Poll() {
			if m.Type == netsync.StepSpawned {
				shell = west.id(m.Entity)
				ecs.Set(west.Arche, m.Entity, secret{Code: 7})
			}
		}
		o.draw()
	}
	r.run(20)
	e, _ := west.place(vec{3, 0, 0})
	delete(west.orbits, e)
	ecs.Set(west.Arche, e, gunner{})
	check(server.SetController(e, server.Peers()[0]))
	r.run(10)
	me, _ := o.client.Player()
	check(netsync.SetInput(o.client, me, trigger{Fire: true}))
	r.run(10)
	if len(east.listed(systems.Granted, shell)) != 1 {
		t.Fatalf("the shell %d has not been handed over", shell)
	}
	if state := ecs.Get[secret](east.Arche, east.entity(shell)); state == nil || state.Code != 7 {
		t.Errorf("it has come with the state %v", state)
	}
}
