package replica

import (
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// bleed is the share of an interval by which an entity that the server has
// taken over gives up its lead at each send.
const bleed = 0.02

// Capture begins a send. It reads every replicated entity's pose and variables
// into the sender, and its place into the map.
func (s *Set) Capture() {
	s.sender.Begin(s.Now())
	s.dropRemoved()
	for i := range s.attention.all() {
		if s.flags[i]&forwarded != 0 && s.world.Interpolated(s.Entity(i)) == nil {
			s.flags[i] &^= forwarded
		}
	}
	s.attendOverdue()
	s.captureValues()
	s.scanner.findContainers(s.carry)
	s.scanner.scan()
	for i := range s.attention.all() {
		s.attend(i)
	}
	s.captureSlowValues()
	// A passenger's place may be its container's, so every pose comes first.
	present := s.sender.Schedule().Present(s.Now())
	for i := range s.attention.all() {
		a := s.authorities.Find(i)
		settled := s.locator.locate(i, present, a != nil && a.StandIn())
		mistakable := s.noteUnderWay(i)
		if settled && !mistakable && s.flags[i] == 0 && !s.sender.Entities.Carries(i) && (a == nil || a.State() == authority.ServerMoves) {
			s.attention.release(i)
		}
	}
}

// dropRemoved drops the entities that the game has removed from the world.
func (s *Set) dropRemoved() {
	for index, e := range s.entities {
		if i := send.Index(index); !s.world.Alive(e) && s.sender.Entities.Alive(i) {
			s.Drop(i)
		}
	}
}

// poseTickOf returns the tick of an entity's pose in this send. One that was relayed
// is ahead of the world's tick. It carries on from there, so that its speed does
// not jump.
func (s *Set) poseTickOf(i send.Index) timeline.Tick {
	// A newborn's first point may be from any tick since the last send.
	if log := &s.sender.Log; !log.Has(i) || log.NewestTick(i) < s.Now() && s.sender.Newborn(i) {
		return s.Now()
	}
	return max(s.Now(), s.sender.Log.NewestTick(i).Plus((1-bleed)*s.sender.Schedule().Interval).Rounded())
}

// attend is the definition of capturing an entity's pose.
func (s *Set) attend(i send.Index) {
	a := s.authorities.Find(i)
	if a == nil {
		a = &authority.Server[*Owner]{}
	}
	stranded := s.stranded(i)
	if stranded {
		a.Regrant()
	}
	a.Expire(s.Now())
	tick := s.poseTickOf(i)
	switch a.State() {
	case authority.ServerMoves:
		if s.flags[i]&forwarded == 0 || stranded {
			s.capturePose(i, tick, 0)
		}
	case authority.Reclaiming:
		s.reclaim(i, tick)
		a.Captured()
	case authority.Granting:
		// The entity waits here until the new owner's poses come.
		s.capturePose(i, tick, interp.Rest)
		s.trails.Delete(i)
		a.Captured()
	case authority.AwaitingAnswer, authority.ClientMoves:
		s.sender.Log.Thin(i)
		s.restIfSilent(a.Owner(), i, tick)
	case authority.Draining:
		s.sender.Log.Thin(i)
	}
}

// reclaim takes the pose that the server carries on from. The game may have had no turn
// to move the entity yet, so an unchanged pose is no rest: its former owner would go back to one.
func (s *Set) reclaim(i send.Index, tick timeline.Tick) {
	moving := s.sender.Log.Moving(i)
	s.capturePose(i, tick, 0)
	if moving {
		s.sender.Log.Unrest(i)
	}
	s.trails.Delete(i)
}

// capturePose takes the pose that the entity has in the world.
func (s *Set) capturePose(i send.Index, tick timeline.Tick, marks interp.Marks) {
	e := s.Entity(i)
	if s.world.Transform(e) == nil {
		s.stop(i, tick)
		return
	}
	w := interp.Waypoint{Tick: float64(tick), Marks: marks}
	container := s.readPose(i, &w)
	err := s.takeFromGame(i, &w, container)
	if err == nil {
		s.flags[i] &^= faulty
		return
	}
	s.stop(i, tick)
	if s.flags[i]&faulty == 0 {
		s.flags[i] |= faulty
		s.logger.Error("a pose cannot be sent", "entity", systems.ID(e), "id", s.sender.Entities.ID(i), "error", err)
	}
}

// stop rests an entity that has no pose where it last had one, or clients would guess on.
// They deal by themselves with a passenger whose container has gone.
func (s *Set) stop(i send.Index, tick timeline.Tick) {
	if s.cadenceOf(i) != nil {
		if !s.overdue(i) {
			return
		}
		tick = s.Now()
	}
	if s.sender.Log.Moving(i) && !s.stranded(i) {
		s.sender.Log.Stop(i, tick)
	}
}

// stranded reports whether an entity's newest point is in a container that has been removed.
func (s *Set) stranded(i send.Index) bool {
	return s.sender.Aboard(i) && !s.sender.Entities.Alive(s.sender.Container(i))
}
