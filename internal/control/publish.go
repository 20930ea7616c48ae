package control

import (
	"slices"
	"time"

	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
)

// This file is what other clients are sent of the entities that commands move.

// eased is an entity that the game moves, and that is still shown at an offset.
type eased struct {
	predict.Easer
	index send.Index
	id    uint64
}

// PlaceOf returns where clients will draw an entity for this tick.
func (s *Set) PlaceOf(id uint64) (predict.Place, bool) {
	i := s.Sender.Entities.Find(id)
	if !s.Replicas.Living(i) {
		return predict.Place{}, false
	}
	pose, container, ok := s.Replicas.Shown(i)
	return predict.Place{Pose: pose, Container: s.Sender.Entities.ID(container)}, ok
}

// Publish ends a tick. It comes before the poses are captured.
func (s *Set) Publish() {
	ticks := max(s.Replicas.Now().Since(s.publishedAt), 0)
	s.publishedAt = s.Replicas.Now()
	if len(s.controllers)+len(s.easing) == 0 {
		return
	}
	seconds := float64(ticks / s.Replicas.Passing(time.Second))
	s.easing = slices.DeleteFunc(s.easing, func(e *eased) bool { return !s.ease(e, seconds) })
	// A crossing needs this tick's poses of the containers, which may be controlled too.
	s.crossing = s.crossing[:0]
	for _, c := range s.controllers {
		c.Advance(seconds)
		for _, e := range c.entities {
			if place, teleports := s.played(e); e.Easer.Crosses(place) {
				s.crossing = append(s.crossing, e)
			} else {
				s.show(e, place, teleports, seconds)
			}
		}
	}
	for _, e := range s.crossing {
		place, teleports := s.played(e)
		s.show(e, place, teleports, seconds)
	}
	clear(s.crossing)
}

func (s *Set) played(e *controlled) (predict.Place, int64) {
	place, teleports := e.controller.Played(e.HostedPawn)
	if _, ok := s.entityOf(place.Container); !ok {
		e.controller.Rewrite(e.HostedPawn)
		return e.controller.Played(e.HostedPawn)
	}
	return place, teleports
}

func (s *Set) show(e *controlled, place predict.Place, teleports int64, seconds float64) {
	if !s.living(e.index, e.ID) {
		return
	}
	if teleports != e.shownTeleports {
		e.shownTeleports = teleports
		s.Replicas.Teleport(e.index)
	}
	place = predict.Ease(&e.Easer, place, teleports, seconds, s)
	s.Replicas.Substitute(e.index, s.Sender.Entities.Find(place.Container), place.Pose)
}

// easeBack is for an entity that the game moves from here on. It is ahead of where others see it.
func (s *Set) easeBack(e *controlled) {
	if e.teleports || predict.Teleports(e.State) != e.shownTeleports {
		s.Replicas.Reinstate(e.index)
		s.Replicas.Teleport(e.index)
		return
	}
	back := &eased{e.Easer, e.index, e.ID}
	back.Break(predict.SeamSeconds)
	back.Recount(0)
	s.easing = append(s.easing, back)
}

// Launch is for the new entity of a projectile. Others see it leave from where they see its pawn.
func (s *Set) Launch(i send.Index, effect *predict.Effect) {
	shooter, ok := s.PlaceOf(effect.ID)
	if ok {
		shooter, ok = shooter.Into(0, s)
	}
	if !ok {
		return
	}
	e := &eased{index: i, id: s.Sender.Entities.ID(i)}
	pose, _ := s.Replicas.OwnPose(i)
	e.Displace(predict.Place{Pose: pose}, shooter.Position.Sub(effect.From), predict.SeamSeconds)
	s.easing = append(s.easing, e)
}

// ease reports whether the entity still has an offset.
func (s *Set) ease(e *eased, seconds float64) bool {
	if !s.living(e.index, e.id) {
		return false
	}
	if s.Replicas.World().Transform(s.Replicas.Entity(e.index)) != nil {
		pose, container := s.Replicas.OwnPose(e.index)
		place := predict.Place{Pose: pose, Container: s.Sender.Entities.ID(container)}
		s.Replicas.Displace(e.index, predict.Ease(&e.Easer, place, 0, seconds, s).Pose)
		if !e.Settled() {
			return true
		}
	}
	s.Replicas.Reinstate(e.index)
	return false
}
