package systems

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/driver"
)

// binding is a system's view of its world.
type binding struct {
	access.World
	// drawn matches the entities that waypoints move, own those that the game moves, ownPassengers
	// those of them that can ride, and placed everything that a shift moves.
	drawn, own, ownPassengers, placed ecs.Filter
	walker                            access.Walker
	// roster lists the interpolation systems that serve the world.
	roster *access.Roster[*InterpolationSystem]
}

func (s *InterpolationSystem) bind(w *ecs.Arche) {
	b := binding{World: access.Bind(w), roster: access.RosterOf[*InterpolationSystem](w)}
	ownPassengers := ecs.All(b.ContainerID, b.TransformID).Without(b.InterpolatedID)
	own := ecs.All(b.TransformID).Without(b.InterpolatedID)
	b.own = &own
	b.drawn = ecs.All(b.InterpolatedID)
	b.ownPassengers = &ownPassengers
	b.placed = ecs.All(b.TransformID)
	b.roster.Join(s)
	s.world = b
}

// ready notices that the world has been reset. Every method that takes an entity
// must call it first.
func (s *InterpolationSystem) ready() {
	if s.world.Arche == nil || s.world.WasReset() {
		s.rebind()
	}
}

// stale reports whether the system still holds the entities from before a reset.
func (s *InterpolationSystem) stale() bool { return s.world.Arche != nil && s.world.WasReset() }

// noticeReset is ready for a method that works before the system has a world.
func (s *InterpolationSystem) noticeReset() {
	if s.stale() {
		s.rebind()
	}
}

func (s *InterpolationSystem) rebind() {
	if s.world.Arche == nil {
		panic("systems: the InterpolationSystem has no world: add it to one, or call Initialize, first")
	}
	s.bind(s.world.Arche)
	s.resets++
	if salvage := driver.ControlsOf(s).BeforeForgetting; salvage != nil {
		salvage()
	}
	// The game may be yet to read this frame's list, or be in the middle of it.
	old := s.timeline
	s.timeline = timeline{}
	s.Reset()
	s.timeline.events, s.timeline.late, s.timeline.read = dropHandles(old.events), dropHandles(old.late), old.read
}

// dropHandles takes the old entities out of a list, and returns the events that
// still mean something.
func dropHandles(events []Event) (kept []Event) {
	for i := range events {
		events[i].Entity = ecs.Entity{}
		if t := events[i].Type; t != Spawned && t != Despawned && t != Granted && t != Updated {
			kept = append(kept, events[i])
		}
	}
	return kept
}
