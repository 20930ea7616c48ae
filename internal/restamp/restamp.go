package restamp

import "math"

// Times are in seconds.
const (
	window = 128
	// margin is added to the lateness that the offset covers.
	margin = 0.002
	// slew bounds how fast the offset changes. A path is drawn that much too
	// fast or too slow meanwhile, and 2% cannot be seen.
	slew = 0.02
	// warmUp is for how many stamps the offset may jump up.
	warmUp = 10
	// A stamp this much later than usual met a stall, which is not jitter.
	stall = 0.25
	// A stamp this much earlier than usual is wrong.
	wild = 1.0
	// After patience of nothing but such stamps, they are the new usual.
	patience = 0.5
	// longestInterval is the slowest steady sending. A longer gap is a pause.
	longestInterval = 1.1
)

// Offset is what to add to one sender's stamps so that its newest waypoint is
// nearly always still in the future: its transit and jitter, and one of its
// send intervals.
type Offset struct {
	lateness [window]float32 // arrival − stamp − base
	gaps     [8]float32
	stamps   int
	gapCount int

	base     float64 // the first lateness, which keeps the others small
	usual    float64 // follows their median
	cover    float64 // what all but 2% of them stay under
	value    float64
	interval float64
	stamp    float64
	odd      bool
	oddSince float64
}

// Reset forgets everything, and assumes the interval until it has measured one.
func (o *Offset) Reset(interval float64) { *o = Offset{interval: interval} }

// Value returns the offset.
func (o *Offset) Value() float64 { return o.base + o.value }

// Interval returns the time between the sender's stamps.
func (o *Offset) Interval() float64 { return o.interval }

// Observe takes in a stamp and when it arrived. steady says that the sender was
// not resting since its last one. It returns false for a stamp so far ahead
// that its waypoint must be dropped.
func (o *Offset) Observe(stamp, arrival float64, steady bool) bool {
	late := arrival - stamp - o.base
	if o.stamps > 0 && (late > o.usual+stall || late < o.usual-wild) {
		if !o.odd {
			o.odd, o.oddSince = true, arrival
		}
		if arrival-o.oddSince < patience {
			return late > o.usual
		}
		o.Reset(o.interval)
	}
	o.odd = false
	if o.stamps == 0 {
		o.base, o.stamp, o.value, o.stamps = arrival-stamp, stamp, o.interval+margin, 1
		return true
	}
	gap := stamp - o.stamp
	if gap <= 0 {
		return true
	}
	o.stamp = stamp
	if steady && gap <= longestInterval {
		o.measure(gap)
	}
	o.lateness[o.stamps%window] = float32(late)
	o.stamps++
	o.usual += math.Copysign(min(math.Abs(late-o.usual), 2*slew*gap), late-o.usual)
	// The cover matters at once when it rises, and can wait when it falls.
	if seen := o.lateness[:min(o.stamps, window)]; late > o.cover || o.stamps%16 == 0 {
		o.cover = largest(seen, len(seen)/48)
	}
	miss := o.cover + o.interval + margin - o.value
	if miss > -stall && (miss < 0 || o.stamps > warmUp) {
		miss = math.Copysign(min(math.Abs(miss), slew*gap), miss)
	}
	o.value += miss
	return true
}

// measure takes the second longest of the last gaps as the interval, so that
// one pause does not count.
func (o *Offset) measure(gap float64) {
	o.gaps[o.gapCount%len(o.gaps)] = float32(gap)
	if o.gapCount++; o.gapCount < 2 {
		return
	}
	interval := largest(o.gaps[:min(o.gapCount, len(o.gaps))], 1)
	if interval > 1.9*o.interval {
		// The sender has slowed down. Until the offset follows, it is starved.
		o.value += interval - o.interval
	}
	o.interval = interval
}

// largest returns the value that has rank others above it, for a rank up to 2.
func largest(values []float32, rank int) float64 {
	top := [3]float32{-math.MaxFloat32, -math.MaxFloat32, -math.MaxFloat32}
	for _, v := range values {
		switch {
		case v <= top[2]:
		case v <= top[1]:
			top[2] = v
		case v <= top[0]:
			top[1], top[2] = v, top[1]
		default:
			top = [3]float32{v, top[0], top[1]}
		}
	}
	return float64(top[rank])
}
