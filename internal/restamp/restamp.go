package restamp

import "math"

// Times are in seconds.
const (
	// window is how many of the latest stamps the offset is worked out from.
	window = 128
	// margin is added to the lateness that the offset covers.
	margin = 0.002
	// slew bounds how fast the offset changes. A path is drawn that much too
	// fast or too slow meanwhile, and 2% cannot be seen.
	slew = 0.02
	// During the first warmUp stamps, the offset may rise faster than slew.
	warmUp = 10
	// A stamp that comes maxLate later than the median is an outlier: it met a
	// stall, which is not jitter.
	maxLate = 0.25
	// A stamp that comes maxEarly earlier than the median is an outlier too: its
	// value is wrong.
	maxEarly = 1.0
	// After outlierTimeout of nothing but outliers, the offset starts afresh.
	outlierTimeout = 0.5
	// longestInterval is the slowest steady sending. A longer gap is a pause.
	longestInterval = 1.1
)

// Offset is what to add to one sender's stamps so that its newest waypoint is
// nearly always still in the future. The offset covers the sender's transit time
// and jitter, and one of its send intervals.
type Offset struct {
	lateness [window]float32 // arrival − stamp − base
	gaps     [8]float32
	stamps   int
	gapCount int

	base          float64 // the first lateness, which keeps the others small
	median        float64 // follows the median lateness
	highLateness  float64 // what all but 2% of the latenesses stay under
	value         float64
	interval      float64
	lastStamp     float64
	inOutliers    bool
	outliersSince float64
}

// Reset forgets everything, and assumes the interval until it has measured one.
func (o *Offset) Reset(interval float64) { *o = Offset{interval: interval} }

// Value returns the offset.
func (o *Offset) Value() float64 { return o.base + o.value }

// Interval returns the time between the sender's stamps.
func (o *Offset) Interval() float64 { return o.interval }

// usualLateness returns the median of arrival − stamp.
func (o *Offset) usualLateness() float64 { return o.base + o.median }

// jitter returns how far from that the latest stamps come.
func (o *Offset) jitter() float64 { return math.Abs(o.highLateness - o.median) }

// Observe takes in a stamp and when it arrived. steady says that the sender was
// not resting since its last stamp. Observe returns false for a stamp so far ahead
// that its waypoint must be dropped.
func (o *Offset) Observe(stamp, arrival float64, steady bool) bool {
	late := arrival - stamp - o.base
	if o.stamps > 0 && (late > o.median+maxLate || late < o.median-maxEarly) {
		if !o.inOutliers {
			o.inOutliers = true
			o.outliersSince = arrival
		}
		if arrival-o.outliersSince < outlierTimeout {
			return late > o.median
		}
		o.Reset(o.interval)
	}
	o.inOutliers = false
	if o.stamps == 0 {
		o.base = arrival - stamp
		o.lastStamp = stamp
		o.value = o.interval + margin
		o.stamps = 1
		return true
	}
	gap := stamp - o.lastStamp
	if gap <= 0 {
		return true
	}
	o.lastStamp = stamp
	if steady && gap <= longestInterval {
		o.measure(gap)
	}
	o.lateness[o.stamps%window] = float32(late)
	o.stamps++
	o.median += math.Copysign(min(math.Abs(late-o.median), 2*slew*gap), late-o.median)
	// A rise in highLateness must count at once. A fall can wait for every 16th stamp.
	if seen := o.lateness[:min(o.stamps, window)]; late > o.highLateness || o.stamps%16 == 0 {
		o.highLateness = largest(seen, len(seen)/48)
	}
	miss := o.highLateness + o.interval + margin - o.value
	if miss > -maxLate && (miss < 0 || o.stamps > warmUp) {
		miss = math.Copysign(min(math.Abs(miss), slew*gap), miss)
	}
	o.value += miss
	return true
}

// measure takes the second longest of the last gaps as the interval, so that
// one pause does not count.
func (o *Offset) measure(gap float64) {
	o.gaps[o.gapCount%len(o.gaps)] = float32(gap)
	o.gapCount++
	if o.gapCount < 2 {
		return
	}
	interval := largest(o.gaps[:min(o.gapCount, len(o.gaps))], 1)
	if interval > 1.9*o.interval {
		// The sender has slowed down. Receivers would starve while the offset
		// slewed, so the offset jumps.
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
