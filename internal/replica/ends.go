package replica

import (
	"slices"

	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// A send reads the world only every few ticks, and cannot read an entity that has
// been removed. The two ends of a life therefore have a path of their own:
//
//  1. An entity is watched from when it is replicated, or has an event, until the
//     next send.
//  2. A watched entity is noted at the end of each tick, and at each event.
//  3. A newborn's first note becomes its first point.
//  4. If the entity is removed, its last note becomes its last point.

// ends holds what is known of the watched entities since the last send.
type ends struct {
	watched sparse.Set[send.Index]
	notes   sparse.Table[send.Index, note]
	// values holds each note's, side by side.
	values  []notedValue
	removed []Whereabouts
}

// note is an entity as it was at a tick of the world.
type note struct {
	Whereabouts
	at timeline.Tick
	// pose is absolute, or in Container. It counts if hasPose is set.
	pose    interp.Waypoint
	hasPose bool
	// Its values are ends.values[firstValue:][:valueCount].
	firstValue, valueCount int
}

type notedValue struct {
	value interp.Value
	set   bool
}

// Whereabouts is what decides who sees an entity that is not on the interest map.
type Whereabouts struct {
	Entity, Container send.Index
	// X and Y are its absolute place on the ground, if Placed is set.
	X, Y           float64
	Placed, Always bool
}

func (e *ends) watch(i send.Index) { e.watched.Add(i) }

func (e *ends) forget(i send.Index) {
	e.watched.Remove(i)
	e.notes.Delete(i)
}

func (e *ends) clear() {
	for i := range e.watched.All() {
		e.forget(i)
	}
	clear(e.values)
	e.values, e.removed = e.values[:0], e.removed[:0]
}

// Removed lists the entities that have ended with a note since the last send, in the
// order of their removal. A client may be due one that it has never seen.
func (s *Set) Removed() []Whereabouts { return s.ends.removed }

// Noted returns where an entity was at its last note since the last send. It does not
// read the world.
func (s *Set) Noted(i send.Index) (Whereabouts, bool) {
	if n := s.ends.notes.Find(i); n != nil {
		return n.Whereabouts, true
	}
	if n := slices.IndexFunc(s.ends.removed, func(w Whereabouts) bool { return w.Entity == i }); n >= 0 {
		return s.ends.removed[n], true
	}
	return Whereabouts{}, false
}

// Observe ends a tick that has no send. It calls born with each entity that it has
// given its first point.
func (s *Set) Observe(born func(Whereabouts)) {
	for i := range s.ends.watched.All() {
		if !s.Living(i) {
			s.Drop(i)
			continue
		}
		where, ok := s.Note(i)
		if !ok || !s.takesPose(i) || s.sender.Log.Has(i) || s.sender.Values.Has(i) || s.Owner(i) != nil {
			continue
		}
		s.commit(i, max(s.Now(), s.sender.Entities.IDFreeFrom(i)))
		born(where)
	}
}

// Note remembers an entity as it is now, in case it is removed before the next send.
// It is false for one that has been removed already, or that nobody may see yet.
func (s *Set) Note(i send.Index) (Whereabouts, bool) {
	if a := s.authorities.Find(i); !s.Living(i) || a != nil && a.StandIn() {
		return Whereabouts{}, false
	}
	s.ends.watch(i)
	e, n := s.Entity(i), s.ends.notes.Ensure(i)
	n.at, n.Entity, n.Always = s.Now(), i, s.locator.always.Has(i)
	n.Container = s.Directory.Find(s.world.Carrier(e))
	n.X, n.Y, n.Placed = s.locator.ground(e)
	n.hasPose = s.world.Transform(e) != nil && s.takesPose(i)
	if n.hasPose {
		n.pose = interp.Waypoint{}
		n.Container = s.readPose(i, &n.pose)
	}
	s.noteValues(i, n)
	s.Components.note(i)
	return n.Whereabouts, true
}

// takesPose reports whether an entity's Transform is what clients are to get.
func (s *Set) takesPose(i send.Index) bool {
	if s.flags[i]&forwarded != 0 || !s.sender.Log.Has(i) && s.world.Interpolated(s.Entity(i)) != nil {
		return false
	}
	a := s.authorities.Find(i)
	return a == nil || a.State() == authority.ServerMoves || a.State() == authority.Reclaiming || a.State() == authority.Granting
}

func (s *Set) noteValues(i send.Index, n *note) {
	if n.valueCount != len(s.variables) {
		n.firstValue, n.valueCount = len(s.ends.values), len(s.variables)
		s.ends.values = append(s.ends.values, make([]notedValue, n.valueCount)...)
	}
	for index := range s.variables {
		v := &s.variables[index]
		value, _, set := v.Newest(systems.ID(s.Entity(i)))
		s.ends.values[n.firstValue+index] = notedValue{wire.Narrow(v.Kind(), value), set}
	}
}

// commit offers an entity's note to the sender, for a tick.
func (s *Set) commit(i send.Index, tick timeline.Tick) {
	n, c := s.ends.notes.Find(i), s.cadenceOf(i)
	reading, delayed := send.Reading{Tick: tick, WithPose: true}, c != nil && s.sender.Log.Has(i)
	if n.hasPose {
		pose := n.pose
		pose.Tick = float64(tick)
		_ = s.takeFromGame(i, &pose, n.Container) // a bad pose is left out, and a send reports it
	}
	if delayed {
		reading = s.slowReading(i, c)
	}
	for index, v := range s.ends.values[n.firstValue:][:n.valueCount] {
		if v.set {
			reading.Value = v.value
			s.sender.Values.Offer(index, i, &reading)
		}
	}
}

// conclude gives an entity that is being dropped its last point, if it has a note,
// and returns the tick of its despawn.
func (s *Set) conclude(i send.Index) timeline.Tick {
	defer s.ends.forget(i)
	n, log := s.ends.notes.Find(i), &s.sender.Log
	if n == nil {
		return s.Now()
	}
	// An entity is gone at the tick of its despawn, so its last point is just before.
	tick := min(n.at, s.Now().Plus(-timeline.Step)).Plus(s.sender.Lead(i))
	switch {
	case !log.Has(i):
	case s.cadenceOf(i) != nil:
		tick = log.NewestTick(i) // its cadence stamps any last move
	case n.hasPose:
		tick = max(tick, log.NewestTick(i).Plus(timeline.Step))
	default:
		tick = max(n.at.Plus(-timeline.Step), log.NewestTick(i))
	}
	tick = max(tick, s.sender.Entities.IDFreeFrom(i))
	s.commit(i, tick)
	s.ends.removed = append(s.ends.removed, n.Whereabouts)
	return max(s.Now(), max(tick, log.NewestTick(i)).Plus(timeline.Step))
}
