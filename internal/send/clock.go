package send

import (
	"slices"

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

	// runs holds the recent stretches of evenly spaced sends, the oldest first. There
	// is one, unless the world's tick has jumped.
	runs []evenRun

	// subticks and intervalSubticks are now and the interval in the wire's units.
	subticks, intervalSubticks int64
}

// evenRun starts with a send at a tick.
type evenRun struct {
	send timeline.Send
	tick timeline.Tick
}

// newClock numbers the sends so that the first one at tick 0 would be send 0.
func newClock(schedule timeline.Schedule, now timeline.Tick) clock {
	c := clock{Schedule: schedule, previous: timeline.NoSnapshot, intervalSubticks: wire.Subticks(float64(schedule.Interval))}
	c.send = c.Sends(now.Since(0))
	c.runs = []evenRun{{}}
	c.begin(c.worldTickOf(c.send))
	return c
}

func (c *clock) begin(now timeline.Tick) {
	if now != c.worldTickOf(c.send) {
		c.runs = append(c.runs, evenRun{c.send, now})
	}
	c.now, c.subticks = now, wire.Subticks(float64(now))
}

// finish ends a send, and forgets the ticks of the sends before oldest.
func (c *clock) finish(oldest timeline.Send) {
	c.runs = slices.Delete(c.runs, 0, leading(c.runs[1:], func(next evenRun) bool { return next.send <= oldest }))
	c.previous = c.present()
	c.send++
	c.begin(c.now.Plus(c.Interval))
}

func (c *clock) present() timeline.Present { return c.Present(c.now) }

// worldTickOf returns the world's tick at a send. For one that has been forgotten it
// is a tick before all that are remembered.
func (c *clock) worldTickOf(send timeline.Send) timeline.Tick {
	i := len(c.runs) - 1
	for i > 0 && c.runs[i].send > send {
		i--
	}
	return c.runs[i].tick.Plus(timeline.Ticks(send-c.runs[i].send) * c.Interval)
}

// announcedIn returns the latest tick that a client could draw with a send.
func (c *clock) announcedIn(send timeline.Send) timeline.Tick {
	return c.Present(c.worldTickOf(send)).Tick()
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
