package interp

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Explanation says why an entity is or is not moving, and what it has buffered.
type Explanation struct {
	ID         ID
	RenderTick float64
	State      State
	// Reason is a sentence for people. Its wording may change.
	Reason     string
	Correcting bool
	Waypoints  []Waypoint
	// Variables holds the buffered values of each variable, by name.
	Variables map[string][]TimedValue
	// Components holds those of each component that a client has received, as text. The
	// store knows of none, so it is nil unless the explanation is a system's.
	Components map[string][]TimedValue
}

// TimedValue is a variable's value at a tick.
type TimedValue struct {
	Tick  float64
	Value Value
}

// Explain describes an entity at the last update's render tick.
func (s *Store) Explain(id ID) Explanation {
	e := Explanation{ID: id, RenderTick: s.tick, Correcting: s.Correcting(id), Variables: map[string][]TimedValue{}}
	for _, v := range s.variables {
		if series := v.of(id); series != nil {
			for i := int(series.first); i < len(series.keys); i++ {
				e.Variables[v.name] = append(e.Variables[v.name], TimedValue{series.keys[i].tick, series.value(i)})
			}
		}
	}
	from, t := s.borrow(id)
	defer s.giveBack(from)
	if t == nil {
		e.Reason = "it has no waypoints"
		return e
	}
	for r := t.head; r != 0; r = from.log.at(r).next {
		e.Waypoints = append(e.Waypoints, from.waypoint(t, r))
	}
	switch {
	case t.mode == modePaused:
		e.State, e.Reason = Paused, "the game has paused it"
	case s.tick == math.Inf(-1):
		e.Reason = "there has been no update yet"
	default:
		sample := s.Sample(id, s.tick)
		e.State = sample.State
		if e.State == Hidden {
			e.Reason = s.whyHidden(sample.Container)
		} else {
			e.Reason = from.whyShown(t)
		}
	}
	return e
}

func (s *Store) whyHidden(container ID) string {
	missing, err := s.whyUnplaced(container)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("its container %v has no pose yet", missing)
}

func (s *Store) whyShown(t *track) string {
	r := s.seek(t, s.tick)
	a := s.log.at(r)
	var g segment
	p := s.newPlanner()
	p.plan(t, r, s.tick, &g)
	switch {
	case s.tick < a.tick:
		return fmt.Sprintf("the render tick is before its oldest waypoint, at tick %g", a.tick)
	case g.state == Resting:
		return fmt.Sprintf("it has been at rest since tick %g", a.tick)
	case g.leads:
		return fmt.Sprintf("it is between its waypoints at ticks %g and %g", a.tick, s.log.at(a.next).tick)
	case a.next != 0 && s.snaps(t, r):
		return fmt.Sprintf("it waits to teleport at tick %g", s.log.at(a.next).tick)
	case a.next != 0:
		return fmt.Sprintf("it waits to cross into container %v", s.log.at(a.next).container())
	case !g.starved:
		return "it is on its newest waypoint"
	}
	starved := fmt.Sprintf("it is starved, %.3g ticks past its newest waypoint, and ", s.tick-a.tick)
	switch {
	case g.state == Extrapolated:
		return starved + "moves on by its velocity"
	case s.config.Extrapolation == NoExtrapolation:
		return starved + "extrapolation is off"
	case p.moves(t, r):
		return starved + "past the limit of extrapolation"
	}
	return starved + "has no velocity to move on by"
}

// String lays the explanation out on several lines.
func (e Explanation) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "entity %v at render tick %g is %v: %s", e.ID, e.RenderTick, e.State, e.Reason)
	if e.Correcting {
		b.WriteString("; a wrong guess is fading")
	}
	for _, w := range e.Waypoints {
		fmt.Fprintf(&b, "\n  tick %g: position %.6g", w.Tick, [3]float64(w.Position))
		if w.Container != (ID{}) {
			fmt.Fprintf(&b, " in container %v", w.Container)
		}
		if w.Marks&HasVelocity != 0 {
			fmt.Fprintf(&b, ", velocity %.6g", [3]float64(w.Velocity))
		}
		if w.Marks&WorldVelocity != 0 {
			b.WriteString(" in the world")
		}
		if w.Marks&Teleport != 0 {
			b.WriteString(", teleport")
		}
		if w.Marks&Rest != 0 {
			b.WriteString(", rest")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		fmt.Fprintf(&b, "\n  %q:", name)
		for _, k := range e.Variables[name] {
			fmt.Fprintf(&b, " %v at %g;", k.Value, k.Tick)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Components)) {
		for _, k := range e.Components[name] {
			fmt.Fprintf(&b, "\n  %s at %g: %s", name, k.Tick, k.Value.Text())
		}
	}
	return b.String()
}
