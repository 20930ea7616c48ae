package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// clock says which send the sender's parts are working on.
type clock struct {
	timeline.Schedule
	// send is the one under way or, between two, the next.
	send timeline.Send
	// now is the world's tick at that send. Until it begins, now is an estimate.
	now timeline.Tick
	// previous is what the send before announced.
	previous timeline.Present

	// subticks and intervalSubticks are now and the interval in the wire's units.
	subticks, intervalSubticks int64
}

// newClock numbers the sends so that the first one at tick 0 would be send 0.
func newClock(schedule timeline.Schedule, now timeline.Tick) clock {
	c := clock{Schedule: schedule, previous: timeline.NoSnapshot, intervalSubticks: wire.Subticks(float64(schedule.Interval))}
	c.send = c.Sends(now.Since(0))
	c.begin(timeline.Tick(c.send) * timeline.Tick(c.Interval))
	return c
}

func (c *clock) begin(now timeline.Tick) {
	c.now, c.subticks = now, wire.Subticks(float64(now))
}

func (c *clock) finish() {
	c.previous = c.present()
	c.send++
	c.begin(c.now.Plus(c.Interval))
}

func (c *clock) present() timeline.Present { return c.Present(c.now) }

// tickOf returns the world's tick at a recent send.
func (c *clock) tickOf(send timeline.Send) timeline.Tick {
	return c.now.Plus(-timeline.Ticks(c.send-send) * c.Interval)
}

// outlast returns for how many sends more than usual a point or a value is needed
// once the next, at the given tick, has replaced it. One that is stamped ahead is
// drawn that much later. Where they come gap apart, a keyframe and the smooth
// curve reach two such gaps back.
func (c *clock) outlast(next timeline.Tick, gap timeline.Ticks) timeline.Send {
	// A slow owner sends about once a second, and its offset is as long.
	longest := c.Seconds(2.5)
	ahead := min(max(next.Since(c.now), 0), longest)
	return c.Sends(ahead + 2*max(min(gap, longest)-c.Interval, 0))
}
