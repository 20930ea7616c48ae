package schema

import "math"

// Value is a component as it is drawn: some words, whose blended parts may be a share of the
// way towards others.
type Value struct {
	Type    *Type
	Words   []int64
	Towards []int64
	Share   float64
}

// Approach blends a value that was reached at a tick towards the next, for a tick between
// them. The next sets off a span before its own tick.
func (v *Value) Approach(reachedAt float64, next []int64, nextAt, span, tick float64) {
	if start := max(reachedAt, nextAt-span); v.Type.Blends && tick > start {
		v.Towards, v.Share = next, (tick-start)/(nextAt-start)
	}
}

// Float returns a part that is a float.
func (v *Value) Float(n int) float64 {
	part := &v.Type.Parts[n]
	from := part.Float(v.Words[n])
	if v.Towards == nil || !part.Kind.Blends() {
		return from
	}
	if part.Kind == Rotation {
		return v.rotation(n - int(part.Axis))[part.Axis]
	}
	to, period := part.Float(v.Towards[n]), part.period()
	step := to - from
	if math.Abs(step) <= period/2 {
		return from + step*v.Share
	}
	// The short way crosses the seam. The result is wrapped as the ends are: about zero
	// if one is negative, and otherwise up from zero.
	value := from + (step-period*math.Floor(step/period+0.5))*v.Share
	value -= period * math.Floor(value/period+0.5)
	if value < 0 && from >= 0 && to >= 0 {
		return math.Mod(value+period, period)
	}
	return value
}

func (p *Part) period() float64 {
	switch p.Kind {
	case Angle:
		return 2 * math.Pi
	case Loop:
		return 1
	}
	return math.Inf(1)
}

// rotation blends the quaternion that starts at a part, the short way, and normalises it.
func (v *Value) rotation(first int) (q [4]float64) {
	var to [4]float64
	dot := 0.0
	for axis := range q {
		part := &v.Type.Parts[first+axis]
		q[axis], to[axis] = part.Float(v.Words[first+axis]), part.Float(v.Towards[first+axis])
		dot += q[axis] * to[axis]
	}
	if q == to {
		return q
	}
	size := 0.0
	for axis := range q {
		if dot < 0 {
			to[axis] = -to[axis]
		}
		q[axis] += (to[axis] - q[axis]) * v.Share
		size += q[axis] * q[axis]
	}
	for axis := 0; size > 0 && axis < len(q); axis++ {
		q[axis] /= math.Sqrt(size)
	}
	return q
}

// OnTheWay reports whether a blend from one value to another passes by a third. That one
// then differs from the first only in blended parts, and none of those turns round at it.
func (t *Type) OnTheWay(from, middle, to []int64) bool {
	for n := range t.Parts {
		if middle[n] == from[n] {
			continue
		}
		part := &t.Parts[n]
		a, b, c := part.Float(from[n]), part.Float(middle[n]), part.Float(to[n])
		farthest := part.period() / 4
		if part.Kind == Rotation {
			farthest = 0.25
		}
		if !part.Kind.Blends() || b < min(a, c) || b > max(a, c) || math.Abs(c-a) > farthest {
			return false
		}
	}
	return true
}
