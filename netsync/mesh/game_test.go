package mesh_test

import (
	"context"
	"encoding/json"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

const (
	tickRate = 20
	// firstTick is that of a mesh which has run for a year.
	firstTick = 630_720_000
)

type vec = mgl64.Vec3

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// orbit is an entity's whole state: it goes round a circle, facing the way that
// it goes, in the world or in its container.
type orbit struct {
	Center        vec
	Radius, Angle float64
	// Turn is radians a tick.
	Turn float64
	// Steps counts the ticks that it has been simulated for.
	Steps int
}

// after returns its pose some ticks on.
func (o orbit) after(ticks float64) interp.Pose {
	angle := o.Angle + o.Turn*ticks
	sin, cos := math.Sincos(angle)
	return interp.Pose{Position: o.Center.Add(vec{cos, sin, 0}.Mul(o.Radius)), Rotation: interp.ZUp.Yaw(angle + math.Pi/2)}
}

// node is a worker with a game.
type node struct {
	*ecs.World
	worker *mesh.Worker
	orbits map[ecs.Entity]*orbit
	// events is all that the worker has listed.
	events []systems.Event
	// simulated, if set, is told of each entity that a step moves.
	simulated func(id uint64, o *orbit)
	// game, if set, runs after the orbits have moved.
	game func()
}

func join(config mesh.Config) (*node, error) {
	n := &node{World: ecs.NewWorld(tickRate), orbits: map[ecs.Entity]*orbit{}}
	if config.Save == nil {
		config.Save = func(e ecs.Entity) []byte { return must(json.Marshal(n.orbits[e])) }
	}
	var err error
	if n.worker, err = mesh.Join(context.Background(), n.World, &config); err != nil {
		return nil, err
	}
	n.AddSystem(ecs.SystemFunc(n.update), n.worker)
	return n, nil
}

func (n *node) update(*ecs.Arche) {
	for _, event := range n.worker.Events() {
		n.events = append(n.events, event)
		switch event.Type {
		case systems.Granted:
			var o *orbit
			if json.Unmarshal(event.Data, &o) == nil && o != nil {
				o.Angle += o.Turn * (n.tick() - event.Tick - 1)
				n.orbits[event.Entity] = o
			}
		case systems.Revoked:
			delete(n.orbits, event.Entity)
		}
	}
	for e, o := range n.orbits {
		o.Angle, o.Steps = o.Angle+o.Turn, o.Steps+1
		n.put(e, o.after(0))
		if n.simulated != nil {
			n.simulated(n.id(e), o)
		}
	}
	if n.game != nil {
		n.game()
	}
}

func (n *node) tick() float64 { return float64(ecs.TimeOf(n.Arche).Tick) }

func (n *node) id(e ecs.Entity) uint64 {
	id, _ := n.worker.Server().ID(e)
	return id
}

func transformOf(w *ecs.World, e ecs.Entity) *components.Transform {
	return (*components.Transform)(w.Get(e, ecs.ComponentID[components.Transform](w.Arche)))
}

func (n *node) seat(e ecs.Entity) *components.Container {
	return (*components.Container)(n.Get(e, ecs.ComponentID[components.Container](n.Arche)))
}

// put takes a pose that is absolute, or local aboard a container.
func (n *node) put(e ecs.Entity, p interp.Pose) {
	if seat := n.seat(e); !seat.Entity.IsZero() {
		seat.Local = p
		return
	}
	t := transformOf(n.World, e)
	t.Position, t.Rotation = p.Position.Add(n.worker.Interpolation().Origin()), p.Rotation
}

func (n *node) spawn(o orbit, container ecs.Entity, spawn *netsync.Spawn) (ecs.Entity, uint64) {
	e := n.NewEntity(ecs.ComponentID[components.Transform](n.Arche), ecs.ComponentID[components.Container](n.Arche))
	transformOf(n.World, e).Scale, n.seat(e).Entity = vec{1, 1, 1}, container
	n.put(e, o.after(0))
	n.orbits[e] = &o
	return e, must(n.worker.Replicate(e, spawn))
}

// place spawns an entity that stands still.
func (n *node) place(at vec) (ecs.Entity, uint64) {
	return n.spawn(orbit{Center: at}, ecs.Entity{}, nil)
}

func (n *node) entity(id uint64) ecs.Entity {
	e, _ := n.worker.Server().Entity(id)
	return e
}

func (n *node) owns(id uint64) bool { return n.orbits[n.entity(id)] != nil }

// at returns the absolute position of an entity or a ghost.
func (n *node) at(id uint64) (vec, bool) {
	if e := n.entity(id); !e.IsZero() && transformOf(n.World, e) != nil {
		return transformOf(n.World, e).Position.Sub(n.worker.Interpolation().Origin()), true
	}
	return vec{}, false
}

func (n *node) sees(id uint64) bool {
	_, ok := n.at(id)
	return ok
}

func (n *node) listed(t systems.EventType, id uint64) (list []systems.Event) {
	for _, e := range n.events {
		if e.Type == t && e.ID == id {
			list = append(list, e)
		}
	}
	return list
}
