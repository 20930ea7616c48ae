package flow

import (
	"slices"
	"time"
)

const (
	// assumedLeast stands in for the least round trip until one is measured.
	assumedLeast = 500 * time.Millisecond
	// A sender stops for an answer that is this much later than usual. The less, the
	// shorter the queue when a link narrows. The more, the fewer gaps after a lost packet.
	leastPatience, mostPatience = 100 * time.Millisecond, 500 * time.Millisecond
	// stallMemory is about how long a short stall raises the patience.
	stallMemory = 20 * time.Second
	// queueNoticed is the lateness above the usual that counts as a queue.
	queueNoticed = 30 * time.Millisecond
	// mostUsual bounds the lateness that a link can make usual.
	mostUsual = 100 * time.Millisecond
)

// delay knows how long an answer takes when nothing is queued on the link.
type delay struct {
	least    time.Duration
	measured bool
	// alone holds the last round trips of pings that had the link to themselves. They
	// tell a route that has grown longer from a queue.
	alone [3]time.Duration
	// usual is the mean lateness, and jitter the mean change from one answer's to the next's.
	usual, jitter, last time.Duration
	// stall is the longest recent lateness that was over at once, at stallAt.
	stall   time.Duration
	stallAt time.Time
}

func newDelay() delay { return delay{least: assumedLeast} }

// observe takes a round trip, and returns how late it was. A ping is light if hardly any
// bulk went before it, and alone if the sender had stopped and the link was empty.
func (d *delay) observe(trip time.Duration, light, alone bool) (late time.Duration) {
	if !d.measured {
		d.least, d.measured = trip, true
	}
	if light && alone {
		d.alone = [3]time.Duration{d.alone[1], d.alone[2], trip}
		d.least = max(d.least, slices.Min(d.alone[:]))
	}
	d.least = min(d.least, trip)
	late = trip - d.least
	if light {
		d.usual += (min(late, d.noticed(), mostUsual) - d.usual) / 16
		d.jitter += (min((late-d.last).Abs(), 2*d.jitter+queueNoticed) - d.jitter) / 16
	}
	d.last = late
	return late
}

// noticed returns the lateness that is unusual.
func (d *delay) noticed() time.Duration { return queueNoticed + 2*d.usual }

// onTime returns the lateness that jitter explains.
func (d *delay) onTime() time.Duration { return queueNoticed + 2*d.jitter }

// forgive notes a lateness that turned out to be no queue, as after a lost packet.
func (d *delay) forgive(late time.Duration, at time.Time) {
	if late < mostPatience && late >= d.stallLeft(at) {
		d.stall, d.stallAt = late, at
	}
}

func (d *delay) stallLeft(now time.Time) time.Duration {
	left := 1 - now.Sub(d.stallAt).Seconds()/stallMemory.Seconds()
	return time.Duration(float64(d.stall) * min(max(2*left, 0), 1))
}

// patience returns how late an answer may be before the sender stops.
func (d *delay) patience(now time.Time) time.Duration {
	if !d.measured {
		return mostPatience
	}
	return min(max(leastPatience+2*d.usual, d.stallLeft(now)*3/2), mostPatience)
}
