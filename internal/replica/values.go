package replica

import (
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/written"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// variable is one that clients have been told of.
type variable struct {
	*interp.Variable
	writes written.Reader
}

// Declare takes the variables that clients are told of, and their declarations.
func (s *Set) Declare(variables []*interp.Variable, declared []wire.Declaration) {
	for _, v := range variables[len(s.variables):] {
		s.variables = append(s.variables, variable{v, written.NewReader(v)})
	}
	s.sender.Values.Declare(declared)
	// The game may have written the new ones already.
	for _, i := range s.indexes {
		if i != send.None {
			s.attention.attend(i)
		}
	}
}

// captureValues reads the values that have been written, and all those of the
// entities that are attended. It comes before the poses, whose new ticks it must not see.
func (s *Set) captureValues() {
	for index := range s.variables {
		for id := range s.variables[index].writes.Read() {
			if int(id) < len(s.indexes) && s.indexes[id] != send.None && !s.attention.attended.Has(s.indexes[id]) {
				s.captureValue(s.indexes[id], index)
			}
		}
		for i := range s.attention.all() {
			s.captureValue(i, index)
		}
	}
}

func (s *Set) captureValue(i send.Index, index int) {
	if s.cadenceOf(i) != nil && s.sender.Log.Has(i) {
		s.slow.unread = append(s.slow.unread, valueOf{i, index})
		return
	}
	v := &s.variables[index]
	value, setAt, ok := v.Newest(systems.ID(s.Entity(i)))
	if !ok {
		return
	}
	schedule, poseTick := s.sender.Schedule(), s.poseTickOf(i)
	reading := send.Reading{Value: wire.Narrow(v.Kind(), value), Tick: timeline.Tick(setAt)}
	switch owner := s.Owner(i); {
	case owner != nil:
		reading.OwnerInterval = owner.interval()
	case s.flags[i]&forwarded != 0:
		if s.sender.Values.Is(index, i, reading.Value) {
			// A change before the present would have come by now.
			reading.Tick = max(reading.Tick, schedule.Present(s.Now()).Tick())
		}
	case v.Latch() == interp.Simulation:
		reading.Tick, reading.WithPose = poseTick, true
	}
	// Whatever the store was told, a value is due neither far ahead nor at a tick
	// that the wire cannot hold.
	reading.Tick = min(max(reading.Tick, -wire.MaxTick), poseTick.Plus(2*schedule.Second)).Rounded()
	s.sender.Values.Offer(index, i, &reading)
}

// captureSlowValues reads the values of slow movers. It comes after the poses, since a
// value that changes with a move takes that move's stamp.
func (s *Set) captureSlowValues() {
	for _, unread := range s.slow.unread {
		i, v := unread.entity, &s.variables[unread.variable]
		value, setAt, ok := v.Newest(systems.ID(s.Entity(i)))
		if !ok {
			continue
		}
		c := s.cadenceOf(i)
		reading := s.slowReading(i, c)
		if v.Latch() == interp.Animation {
			tick := min(max(timeline.Tick(setAt), -wire.MaxTick), s.Now())
			reading = send.Reading{Tick: tick.Plus(c.lead).Rounded()}
		}
		reading.Value = wire.Narrow(v.Kind(), value)
		s.sender.Values.Offer(unread.variable, i, &reading)
	}
	s.slow.unread = s.slow.unread[:0]
}

// slowReading returns a reading, with no value yet, that goes with a slow mover's pose.
func (s *Set) slowReading(i send.Index, c *cadence) send.Reading {
	if c.seenAt == s.Now() {
		return send.Reading{Tick: c.stamp, OwnerInterval: c.period}
	}
	return send.Reading{Tick: s.presentOf(i, c), OwnerInterval: c.period}
}
