package replica

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// locator tells the interest map where entities are, and who may see them.
type locator struct {
	world     *access.World
	system    *systems.InterpolationSystem
	directory *Directory
	sender    *send.Sender
	places    *interest.Map[send.Index]
	up        interp.Axis

	always, passengers sparse.Set[send.Index]
	crossings          sparse.Table[send.Index, crossing]
}

// crossing is the container that an entity has left. Clients need it until they
// have drawn the crossing.
type crossing struct {
	from send.Index
	at   timeline.Tick
}

func (l *locator) crossed(i, from send.Index, at timeline.Tick) {
	*l.crossings.Ensure(i) = crossing{from, at}
}

func (l *locator) remove(i send.Index) {
	l.always.Remove(i)
	l.passengers.Remove(i)
	l.crossings.Delete(i)
	l.places.Remove(i)
}

// locate brings the map up to date with an entity. It reports whether the scanner
// can keep it so from here on.
func (l *locator) locate(i send.Index, present timeline.Present, hidden bool) (settled bool) {
	entities, log := &l.sender.Entities, &l.sender.Log
	previous := send.None
	if c := l.crossings.Find(i); c != nil {
		if entities.Alive(c.from) && present.Tick() <= c.at.Plus(l.sender.Schedule().Second) {
			previous = c.from
		} else {
			l.crossings.Delete(i)
		}
	}
	container := l.sender.Container(i)
	l.places.Need(i, container, previous)
	if container == send.None {
		l.passengers.Remove(i)
	} else {
		l.passengers.Add(i)
	}
	var x, y float64
	presence := interest.Anywhere
	if log.Has(i) {
		presence = interest.Placed
		x, y = l.whereIs(i)
	}
	if hidden || !l.sender.Has(i) {
		presence = interest.Hidden
	} else if l.always.Has(i) {
		presence = interest.Always
	}
	l.places.Show(i, presence, x, y)
	// The scanner finds no entity that has no Transform.
	return previous == send.None && log.Has(i) && l.world.Transform(l.directory.Entity(i)) != nil
}

// whereIs returns an entity's absolute place on the ground.
func (l *locator) whereIs(i send.Index) (x, y float64) {
	// A forwarded passenger that is not drawn yet is as near as its container.
	for depth := 0; l.sender.Entities.Alive(l.sender.Container(i)) && depth < interp.MaxDepth; depth++ {
		if x, y, ok := l.ground(l.directory.Entity(i)); ok {
			return x, y
		}
		i = l.sender.Container(i)
	}
	position, step := l.sender.Log.Position(i), l.sender.Precision().Step()
	return float64(position[0]) * step, float64(position[l.forward()]) * step
}

// ground returns where a living entity's Transform is. It is false if the entity
// has none, or is not drawn yet.
func (l *locator) ground(e ecs.Entity) (x, y float64, ok bool) {
	t, drawn := l.world.Transform(e), l.world.Interpolated(e)
	if t == nil || drawn != nil && drawn.State == interp.Hidden {
		return 0, 0, false
	}
	absolute := t.Position.Sub(l.system.Origin())
	return absolute[0], absolute[l.forward()], true
}

// forward returns the axis that is neither x nor up.
func (l *locator) forward() int {
	if l.up == interp.YUp {
		return 2
	}
	return 1
}

// Ground returns the absolute place on the ground of any entity, replicated or
// not. It is false if the entity is dead, or has no finite place.
func (s *Set) Ground(e ecs.Entity) (x, y float64, ok bool) {
	if !s.world.Living(e) {
		return 0, 0, false
	}
	x, y, ok = s.locator.ground(e)
	return x, y, ok && x-x == 0 && y-y == 0
}
