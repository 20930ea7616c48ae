package control

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Config holds what a set works with.
type Config struct {
	Replicas *replica.Set
	Sender   *send.Sender
	System   *systems.InterpolationSystem
	// Stream holds the settings that clients draw with.
	Stream   interp.Config
	StepRate float64
	// Logger is told of the game's mistakes.
	Logger *slog.Logger
}

// Set is a server's controlled entities.
type Set struct {
	Config
	rules   Rules
	stepper predict.Stepper
	// controllers are those that have an entity.
	controllers []*Controller
	byIndex     sparse.Table[send.Index, *controlled]
	// easing holds the entities that are not controlled, and whose seams are still being eased out.
	easing      []*eased
	publishedAt timeline.Tick
	// The controllers take turns with these.
	sent, whole source
	sight       predict.Sight
	words       []int64
	crossing    []*controlled
}

// NewSet returns a set with no rules.
func NewSet(c *Config) *Set {
	s := &Set{Config: *c}
	s.stepper.Seconds, s.stepper.Misuse = 1/c.StepRate, s.reportMisuse
	s.sent.precision, s.whole.precision, s.whole.whole = c.Sender.Precision(), c.Sender.Precision(), true
	s.sight.Sent, s.sight.Truth = &s.sent, &s.whole
	return s
}

// AddRule registers a step function.
func (s *Set) AddRule(rule *Rule) error {
	s.Sender.Keep(s.Sender.Schedule().Seconds(predict.History))
	return s.rules.Add(rule)
}

func (s *Set) reportMisuse(pawn *predict.Pawn, err error) {
	if err := s.rules.firstMisuse(pawn, err); err != nil {
		s.Logger.Error(err.Error(), "id", pawn.ID)
	}
}

func (s *Set) reportImpure(d predict.Difference) {
	rule := d.Pawn.Rule
	s.reportMisuse(d.Pawn, fmt.Errorf("it is not pure: run twice for one command, it made %s %v and then %v. It may read only its arguments and constants",
		rule.Field(d.Part), rule.Value(d.Part, d.First), rule.Value(d.Part, d.Second)))
}

// Of returns the client that controls an entity, or nil.
func (s *Set) Of(i send.Index) *Controller {
	if c := s.find(i); c != nil {
		return c.controller
	}
	return nil
}

func (s *Set) find(i send.Index) *controlled {
	if c := s.byIndex.Find(i); c != nil && s.living(i, (*c).ID) {
		return *c
	}
	return nil
}

// living reports whether an index is still that of a living entity with an id.
func (s *Set) living(i send.Index, id uint64) bool {
	return s.Replicas.Living(i) && s.Sender.Entities.ID(i) == id
}

// RuleFor returns the step function that would move an entity.
func (s *Set) RuleFor(i send.Index) (*Rule, error) {
	world, e := s.Replicas.World(), s.Replicas.Entity(i)
	var found *Rule
	for _, rule := range s.rules {
		if !world.Has(e, rule.Component) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("it has the states of two step functions, %s and %s: remove one", found.State.Name, rule.State.Name)
		}
		found = rule
	}
	switch {
	case found == nil:
		return nil, errors.New("it has no component that is the state of a step function: call Simulate, and give the entity that component")
	case world.Transform(e) == nil:
		return nil, errors.New("it has no Transform")
	case s.Replicas.Forwarded(i) || world.Interpolated(e) != nil:
		return nil, errors.New("it is interpolated, so another process moves it")
	}
	return found, nil
}

// Release gives an entity back to the game, if a client controls it.
func (s *Set) Release(i send.Index) {
	if c := s.find(i); c != nil {
		c.controller.remove(c)
	}
}

// Teleport says that the pose which the game gives an entity in this tick is a jump. It reports
// whether that is all that has to be done, as it is for a controlled entity.
func (s *Set) Teleport(i send.Index) bool {
	s.StopEasing(i)
	c := s.find(i)
	if c != nil {
		c.teleports = true
	}
	return c != nil
}

// StopEasing has clients sent an entity's own pose, if it is not controlled.
func (s *Set) StopEasing(i send.Index) {
	if n := slices.IndexFunc(s.easing, func(e *eased) bool { return e.index == i }); n >= 0 {
		s.easing = slices.Delete(s.easing, n, n+1)
		s.Replicas.Reinstate(i)
	}
}

// entityOf returns the living entity with a network id. The id 0 is the world, and the zero entity.
func (s *Set) entityOf(id uint64) (ecs.Entity, bool) {
	if i := s.Sender.Entities.Find(id); s.Replicas.Living(i) {
		return s.Replicas.Entity(i), true
	}
	return ecs.Entity{}, id == 0
}
