package benchmark

import (
	"cmp"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// feeding uses driftless as a game with its own transport does.
type feeding struct {
	*workload
	world       *ecs.World
	system      *systems.InterpolationSystem
	transformID ecs.ID
	builder     *arche.Builder
	// entities is by slot.
	entities []ecs.Entity
	// batches are the updates that have been sent, and arrived how many of them
	// this frame gets.
	batches []interp.Batch
	arrived int
	err     error
}

// feed is the game's system that hands over the waypoints.
type feed struct{ *feeding }

func newFeeding(w *workload, config *interp.Config, extend func(*ecs.World)) (*feeding, error) {
	system, err := systems.NewInterpolationSystem(config)
	if err != nil {
		return nil, err
	}
	g := &feeding{workload: w, world: ecs.NewWorld(frameRate), system: system}
	g.transformID = ecs.ComponentID[components.Transform](g.world.Arche)
	ids := []ecs.ID{ecs.ComponentID[components.InterpolationComponent](g.world.Arche), g.transformID}
	if w.ships {
		ids = append(ids, ecs.ComponentID[components.Container](g.world.Arche))
	}
	g.builder = arche.NewBuilder(g.world.Arche, ids...)
	g.batches = make([]interp.Batch, max(w.burst, 1))
	g.entities = populate(g.builder, len(w.poses))
	g.world.AddSystem(feed{g}, system)
	if extend != nil {
		extend(g.world)
	}
	return g, nil
}

func populate(builder *arche.Builder, n int) []ecs.Entity {
	entities := make([]ecs.Entity, 0, n)
	for query := builder.NewBatchQ(n); query.Next(); {
		entities = append(entities, query.Entity())
	}
	return entities
}

func (g *feeding) prepare() error {
	g.arrived = 0
	if len(g.senders) == 0 {
		return nil
	}
	n := int(g.tick) % len(g.batches)
	if n == len(g.batches)-1 {
		g.arrived = len(g.batches)
	}
	b := &g.batches[n]
	*b = interp.Batch{Tick: g.tick, IDs: b.IDs[:0], Poses: g.updates[n], Marks: g.marks, Containers: b.Containers[:0]}
	for _, slot := range g.senders {
		b.IDs = append(b.IDs, systems.ID(g.entities[slot]))
		if ship := g.shipOf(slot); ship >= 0 {
			b.Containers = append(b.Containers, systems.ID(g.entities[ship]))
		} else if g.ships {
			b.Containers = append(b.Containers, interp.ID{})
		}
	}
	return nil
}

func (g *feeding) step() error {
	if delta, ok := g.shifting(); ok {
		return g.system.Shift(delta)
	}
	g.world.Step()
	return g.err
}

func (feed) Initialize(*ecs.Arche) {}
func (feed) Finalize(*ecs.Arche)   {}

func (f feed) Update(world *ecs.Arche) {
	for _, slot := range f.replaced {
		world.RemoveEntity(f.entities[slot])
		f.entities[slot] = f.builder.New()
	}
	f.system.SetRenderTick(f.renderTick)
	for i := range f.arrived {
		if f.shuffled {
			f.oneByOne(&f.batches[i])
		} else {
			f.err = cmp.Or(f.err, f.system.AddWaypoints(&f.batches[i]))
		}
	}
}

func (f feed) oneByOne(b *interp.Batch) {
	w := interp.Waypoint{Tick: b.Tick}
	for i, id := range b.IDs {
		w.Position, w.Rotation = b.Poses[i].Position, b.Poses[i].Rotation
		if err := f.system.AddWaypoint(systems.Entity(id), &w); err != nil {
			f.err = err
		}
	}
}

func (g *feeding) transform(slot int32) interp.Transform {
	return *(*components.Transform)(g.world.Get(g.entities[slot], g.transformID))
}

func (g *feeding) schedule() *ecs.World { return g.world }
