package interp

// A drone that is guessed for long stays near its path, and a shooter's player runs
// into a wall. What tells them apart is that the player's path has had kinks that are
// large beside its speed. So the store notes each entity's kinks as its waypoints
// come, in the order in which they come. No frame has a part in that.

import (
	"math"
	"time"
)

const (
	// abruptReach is how long an entity that moves abruptly is guessed.
	abruptReach = 55 * time.Millisecond
	// quickPace is how many times as fast its corrections fade. It turns at once, which
	// hides that, and a slow correction would leave it far from where it is.
	quickPace = 1.5
	// kinkMemory is how long a kink takes to be forgotten. Its size fades evenly.
	kinkMemory = 20 * time.Second
	// The reach falls from the whole to abruptReach as the size of the kink rises from
	// one of these shares of the entity's speed to the other. Under the first are the
	// reversals of a drone that hovered.
	smallKink, largeKink = 0.3, 0.6
)

// stride is the step to an entity's newest waypoint, and how many ticks it took. The
// zero stride is none. The kernel loads it as one vector.
type stride struct{ x, y, z, span float32 }

func strideOf(step vec, span float64) stride {
	return stride{float32(step.x), float32(step.y), float32(step.z), float32(span)}
}

func (s *stride) step() vec { return vec{float64(s.x), float64(s.y), float64(s.z)} }

// kinksInto is leg.kinks for the step that follows, without a division.
func (s *stride) kinksInto(step vec, span float64) bool {
	this, last := step.times(float64(s.span)), s.step().times(span)
	change := this.sub(last).squared() * (1 / (kinkRatio * kinkRatio))
	return change > this.squared() && change > last.squared()
}

// kink is a change of velocity, per tick.
type kink struct{ size, tick float64 }

// sizeAt returns what is left of the kink at a later tick.
func (s *Store) sizeAt(k *kink, tick float64) float64 {
	return k.size * max(1-(tick-k.tick)/s.rules.kinkMemory, 0)
}

// fitStrides gives every track a stride.
func (s *Store) fitStrides() []stride {
	lengthen(&s.strides, len(s.tracks))
	return s.strides
}

// forgetHabit makes an entity one that has had no kink.
func (s *Store) forgetHabit(index uint32) {
	if int(index) < len(s.strides) {
		s.strides[index] = stride{}
	}
	if k := s.kinks.find(index); k != nil {
		*k = kink{}
	}
}

// learn notes the step to an entity's newest record, which has just been appended.
func (s *Store) learn(index uint32, t *track) {
	b := s.log.at(t.newest)
	a, last := s.log.at(b.prev), &s.fitStrides()[index]
	before, step, span := *last, b.position.sub(a.position), b.tick-s.departure(a, b)
	kinks := before.kinksInto(step, span)
	*last = strideOf(step, span)
	switch {
	case b.has(Teleport) || !a.sharesSpace(b) || kinks && s.breaks(b.prev):
		*last = stride{}
	case kinks:
		size := math.Sqrt(step.times(1 / span).sub(before.step().times(1 / float64(before.span))).squared())
		if k := s.kinks.ensure(index); k.size == 0 || size > s.sizeAt(k, b.tick) {
			*k = kink{size, b.tick}
		}
	}
	if b.has(Rest) {
		*last = stride{span: 1}
	}
}

// abruptness is from 0 for an entity that is steady to 1 for one that is abrupt, given
// the velocity, per tick, at which it moves on from its newest waypoint.
func (s *Store) abruptness(t *track, velocity vec) float64 {
	k := s.kinks.find(s.indexOf(t))
	if k == nil || k.size == 0 || !s.rules.learns {
		return 0
	}
	size, speed := s.sizeAt(k, t.newestTick), math.Sqrt(velocity.squared())
	if size <= smallKink*speed {
		return 0
	}
	return min((size/speed-smallKink)/(largeKink-smallKink), 1)
}
