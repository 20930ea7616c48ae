package netsync

import (
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// locate tells the interest where an entity is and who may see it.
func (s *Server) locate(r *replica) {
	if r.previous != nil && (r.previous.dead || s.present() > r.crossedAt+s.time.TickRate) {
		r.previous = nil
	}
	at := &s.interest.spots[r.index]
	shown := !r.dead && !r.unplaced && (r.version > 0 || len(r.values) > 0)
	s.interest.changed = s.interest.changed || shown != at.shown || r.dead
	at.shown, at.aboard, at.placeless = shown, r.container != nil || r.previous != nil, r.version == 0
	switch {
	case !shown:
	case r.always:
		s.interest.always = append(s.interest.always, r.index)
	case at.placeless || s.config.Radius == 0:
		s.interest.anywhere = append(s.interest.anywhere, r.index)
	default:
		at.x, at.y = s.whereIs(r)
		s.interest.grid.add(at.x, at.y, r.index)
	}
}

// whereIs returns an entity's absolute place on the ground.
func (s *Server) whereIs(r *replica) (x, y float64) {
	// A forwarded passenger that is not drawn yet is as near as its container.
	for depth := 0; r.container != nil && !r.container.dead && depth < interp.MaxDepth; depth++ {
		if x, y, ok := s.ground(r.entity); ok {
			return x, y
		}
		r = r.container
	}
	return across(s.precision.Position(&r.last), s.config.Up)
}

func (s *Server) ground(e ecs.Entity) (x, y float64, ok bool) {
	t := s.transform(e)
	drawn := (*components.InterpolationComponent)(s.world.GetUnchecked(e, s.interpolatedID))
	if t == nil || drawn != nil && drawn.State == interp.Hidden {
		return 0, 0, false
	}
	x, y = across(t.Position.Sub(s.system.Origin()), s.config.Up)
	return x, y, true
}

func across(position [3]float64, up interp.Axis) (x, y float64) {
	if up == interp.YUp {
		return position[0], position[2]
	}
	return position[0], position[1]
}
