package replica

import (
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// bleed is the share of an interval by which an entity that the server has
	// taken over gives up its lead at each send.
	bleed = 0.02
	// silenceSeconds is how long an owner may say nothing before its entity rests.
	silenceSeconds = 0.5
)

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
	s.captureValues()
	s.scanner.findContainers(s.carry)
	s.scanner.scan()
	for i := range s.attention.all() {
		s.attend(i)
	}
	// A passenger's place may be its container's, so every pose comes first.
	present := s.sender.Schedule().Present(s.Now())
	for i := range s.attention.all() {
		a := s.authorities.Find(i)
		settled := s.locator.locate(i, present, a != nil && a.StandIn())
		if settled && s.flags[i] == 0 && !s.sender.Entities.Carries(i) && (a == nil || a.State() == authority.ServerMoves) {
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
	if !s.sender.Log.Has(i) {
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
	stranded := s.sender.Aboard(i) && !s.sender.Entities.Alive(s.sender.Container(i))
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
		s.capturePose(i, tick, 0)
		a.Captured()
	case authority.Granting:
		// The entity waits here until the new owner's poses come.
		s.capturePose(i, tick, interp.Rest)
		a.Captured()
	case authority.AwaitingAnswer, authority.ClientMoves:
		log := &s.sender.Log
		silence := max(s.sender.Schedule().Seconds(silenceSeconds), 2*a.Owner().interval())
		if log.Moving(i) && tick.Since(log.NewestTick(i)) > silence {
			log.Stop(i, tick)
		}
	case authority.Draining:
	}
}

// capturePose takes the pose that the entity has in the world.
func (s *Set) capturePose(i send.Index, tick timeline.Tick, marks interp.Marks) {
	e := s.Entity(i)
	if s.world.Transform(e) == nil {
		return
	}
	container := s.byID(s.world.Carrier(e))
	w := interp.Waypoint{Tick: float64(tick), Marks: marks}
	s.world.ReadPose(e, s.system.Origin(), container != send.None, s.sender.Log.Scaled(i), &w)
	err := s.take(i, &w, container)
	if err == nil {
		s.flags[i] &^= faulty
	} else if s.flags[i]&faulty == 0 {
		s.flags[i] |= faulty
		s.logger.Error("a pose cannot be sent", "entity", systems.ID(e), "id", s.sender.Entities.ID(i), "error", err)
	}
}
