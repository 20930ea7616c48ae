package interp

import (
	"math"
	"slices"
)

// key is a variable's value at a tick.
type key struct {
	tick  float64
	value Value
	marks Marks
}

// series is one entity's values of one variable, by tick. Those before first
// are consumed, and make room when the slice is full.
type series struct {
	keys  []key
	first int
	// begun says that the entity had a value before keys[first].
	begun bool
	// own says that the only key came from Set, and is on no timeline.
	own bool
}

// seek returns the index of the last key at or before a tick, or first − 1.
func (s *series) seek(tick float64) int {
	low, high := s.first, len(s.keys)
	for low < high {
		if middle := (low + high) / 2; s.keys[middle].tick <= tick {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low - 1
}

func (s *series) push(k key, renderTick float64, stats *Stats) {
	if s.own {
		s.own = false
		s.keys[0].marks = Rest
		s.keys[0].tick = min(s.keys[0].tick, k.tick)
	}
	current := s.seek(renderTick)
	started := current >= s.first
	if current > s.first {
		s.first = current
		s.begun = true
	}
	i := s.seek(k.tick)
	switch {
	case i < s.first && (started || s.begun):
		stats.Late++
		return
	case i >= s.first && s.keys[i].tick == k.tick:
		s.keys[i] = k
		return
	}
	if len(s.keys) == cap(s.keys) && s.first > 0 && s.first >= len(s.keys)/4 {
		s.keys = slices.Delete(s.keys, 0, s.first)
		i -= s.first
		s.first = 0
	}
	s.keys = slices.Insert(s.keys, i+1, k)
	if len(s.keys)-s.first > MaxWaypoints+1 {
		s.first++
		s.begun = true
		stats.Overflowed++
	}
}

// between returns the value a share t of the way from a to b.
func (k Kind) between(a, b Value, t float64) Value {
	switch k {
	case Angle:
		return NumberValue(around(a.parts[0], b.parts[0], t, 2*math.Pi))
	case Loop:
		return NumberValue(around(a.parts[0], b.parts[0], t, 1))
	}
	from := vecOf(&a.parts)
	from.along(vecOf(&b.parts).sub(from), t).store(&a.parts)
	return a
}

// around goes the short way round a circle. Where that crosses the seam, the
// result is wrapped as the ends are: about zero if one is negative, and
// otherwise up from zero.
func around(a, b, t, period float64) float64 {
	if math.Abs(b-a) <= period/2 {
		return a + (b-a)*t
	}
	v := math.Remainder(a+math.Remainder(b-a, period)*t, period)
	if v < 0 && a >= 0 && b >= 0 {
		return math.Mod(v+period, period)
	}
	return v
}
