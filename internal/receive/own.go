package receive

import (
	"errors"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Own hands an entity to the game, or takes it back. An owned entity starts at
// its newest waypoint and ignores any more: the game writes its Transform, or
// aboard a container its local pose. It can still carry passengers and be
// despawned. One that is taken back moves on from where the game left it.
func (r *Receiver) Own(e ecs.Entity, owned bool) error {
	r.Restore()
	l := r.lives.of(e)
	if l == nil || !r.present(l) {
		return errors.New("the entity is not one that was received, or it has gone")
	}
	if l.owned == owned {
		return nil
	}
	r.shortcut.drop(l)
	l.owned = owned
	if owned {
		r.owned.add(l)
		r.grant(e)
		return nil
	}
	r.owned.remove(l)
	r.world.Add(e, r.interpolation)
	if !r.pin(l, &r.row) {
		return nil
	}
	r.row.Pose.Marks &^= interp.Rest
	return r.Apply(&r.row)
}

// ownedList holds the lives that [Receiver.Own] has handed to the game, whose
// poses a recording needs.
type ownedList []*life

func (o *ownedList) add(l *life) {
	l.ownedIndex = len(*o)
	*o = append(*o, l)
}

// remove moves the last life into the gap. It ignores a life that is not listed.
func (o *ownedList) remove(l *life) {
	list, i := *o, l.ownedIndex
	if i >= len(list) || list[i] != l {
		return
	}
	last := len(list) - 1
	list[i] = list[last]
	list[i].ownedIndex = i
	list[last] = nil
	*o = list[:last]
}

func (r *Receiver) grant(e ecs.Entity) {
	transform, aboard := components.At([3]float64{}), components.Container{}
	lacking := make([]ecs.ID, 0, 2)
	if t := r.transformOf(e); t != nil {
		transform = *t
	} else {
		lacking = append(lacking, r.transform)
	}
	if c := r.containerIn(e); c != nil {
		aboard = *c
	} else {
		lacking = append(lacking, r.container)
	}
	store := r.system.Store()
	if w, ok := store.Newest(systems.ID(e)); ok {
		aboard = components.Container{Entity: systems.Entity(w.Container), Local: interp.Pose{Position: w.Position, Rotation: w.Rotation}}
		if pose, ok := store.NewestWorld(systems.ID(e)); ok {
			transform = components.Transform{Position: pose.Position, Rotation: pose.Rotation, Scale: w.Scale}
		}
	}
	// arche calls the function before its listeners, which so see the pose.
	r.world.ExchangeFn(e, lacking, []ecs.ID{r.interpolation}, func(ecs.Entity) {
		*r.transformOf(e), *r.containerIn(e) = transform, aboard
	})
}

func (r *Receiver) transformOf(e ecs.Entity) *components.Transform {
	return (*components.Transform)(r.world.Get(e, r.transform))
}

func (r *Receiver) containerIn(e ecs.Entity) *components.Container {
	return (*components.Container)(r.world.Get(e, r.container))
}

// pin fills m with a waypoint that holds the entity where the game has it, at
// the render tick.
func (r *Receiver) pin(l *life, m *wire.Message) bool {
	if !r.present(l) || l.stage != shown || !r.world.Has(l.entity, r.transform) {
		return false
	}
	t := r.transformOf(l.entity)
	m.Reset(wire.TypeWaypoint)
	m.ID = l.id
	m.Tick = r.system.RenderTick()
	m.HasPose = true
	m.Pose = interp.Waypoint{
		Position: t.Position.Sub(r.system.Origin()), Rotation: t.Rotation, Scale: t.Scale,
		Marks: interp.Teleport | interp.Rest,
	}
	if c := r.containerIn(l.entity); c != nil && r.lives.of(c.Entity) != nil {
		m.Container, _ = r.ID(c.Entity)
		m.Pose.Position, m.Pose.Rotation = c.Local.Position, c.Local.Rotation
	}
	if m.Pose.Rotation.Dot(m.Pose.Rotation) == 0 {
		m.Pose.Rotation.W = 1
	}
	return m.Tick < l.end && m.Pose.Validate() == nil
}
