package interp

import (
	"math"
	"slices"
)

// key is a variable's value at a tick. It has no pointer, and no room for a vector or a text.
type key struct {
	tick, number float64
	typ          ValueType
	marks        Marks
}

// series is one entity's values of one variable, by tick. Those before first
// are consumed, and make room when the slice is full.
type series struct {
	keys []key
	// wide has the whole value of each key, once any has been a vector or a text.
	wide  *[]Value
	first int32
	// generation is the entity's, while it has keys.
	generation uint32
	// begun says that the entity had a value before keys[first].
	begun bool
	// own says that the only key came from Set, and is on no timeline.
	own bool
}

// keptKeys is how many keys' memory is worth keeping for the next entity that has the index.
const keptKeys = 16

func (s *series) clear() {
	keys := s.keys[:0]
	if cap(keys) > keptKeys {
		keys = nil
	}
	*s = series{keys: keys}
}

func (s *series) value(i int) Value {
	if s.wide != nil {
		return (*s.wide)[i]
	}
	return Value{parts: [3]float64{s.keys[i].number}, typ: s.keys[i].typ}
}

func (s *series) write(i int, tick float64, value *Value, marks Marks) {
	if s.wide == nil && (value.typ == VectorType || value.typ == TextType) {
		wide := make([]Value, len(s.keys), cap(s.keys))
		for n := range wide {
			wide[n] = s.value(n)
		}
		s.wide = &wide
	}
	s.keys[i] = key{tick, value.parts[0], value.typ, marks}
	if s.wide != nil {
		(*s.wide)[i] = *value
	}
}

// open makes a place for a key.
func (s *series) open(i int) {
	s.keys = slices.Insert(s.keys, i, key{})
	if s.wide != nil {
		*s.wide = slices.Insert(*s.wide, i, Value{})
	}
}

// drop removes so many of the oldest keys.
func (s *series) drop(count int) {
	s.keys = s.keys[:copy(s.keys, s.keys[count:])]
	if s.wide != nil {
		*s.wide = slices.Delete(*s.wide, 0, count)
	}
	s.first = 0
}

// set leaves one value, which holds at every tick.
func (s *series) set(tick float64, value *Value) {
	if len(s.keys) != 1 {
		s.drop(len(s.keys))
		s.open(0)
	}
	s.write(0, tick, value, 0)
	s.begun, s.own = true, true
}

// seek returns the index of the last key at or before a tick, or first − 1.
func (s *series) seek(tick float64) int {
	low, high := int(s.first), len(s.keys)
	for low < high {
		if middle := (low + high) / 2; s.keys[middle].tick <= tick {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low - 1
}

func (s *series) push(tick float64, value *Value, marks Marks, renderTick float64, stats *Stats) {
	if s.own {
		s.own = false
		s.keys[0].marks = Rest
		s.keys[0].tick = min(s.keys[0].tick, tick)
	}
	current, first := s.seek(renderTick), int(s.first)
	started := current >= first
	if current > first {
		first, s.first, s.begun = current, int32(current), true
	}
	i := s.seek(tick)
	switch {
	case i < first && (started || s.begun):
		stats.Late++
		return
	case i >= first && s.keys[i].tick == tick:
		s.write(i, tick, value, marks)
		return
	}
	if len(s.keys) == cap(s.keys) && first > 0 && first >= len(s.keys)/4 {
		s.drop(first)
		i -= first
	}
	s.open(i + 1)
	s.write(i+1, tick, value, marks)
	if len(s.keys)-int(s.first) > MaxWaypoints+1 {
		s.first++
		s.begun = true
		stats.Overflowed++
	}
}

// follow is push for a number that is later than all the others, where there is room for that. It reports whether it was.
func (s *series) follow(tick, number float64, marks Marks, renderTick float64) bool {
	keys, first := s.keys, int(s.first)
	if len(keys) == 0 || len(keys) > MaxWaypoints || s.own || s.wide != nil || tick <= keys[len(keys)-1].tick {
		return false
	}
	for first+1 < len(keys) && keys[first+1].tick <= renderTick {
		first++
		s.begun = true
	}
	s.first = int32(first)
	if len(keys) == cap(keys) {
		if first == 0 || first < len(keys)/4 {
			return false
		}
		s.drop(first)
	}
	s.keys = s.keys[:len(s.keys)+1]
	s.keys[len(s.keys)-1] = key{tick, number, NumberType, marks}
	return true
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
