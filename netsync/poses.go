package netsync

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// stamper gives an owner's poses their times. A pose belongs to the world's
// fixed-step time, whenever the step happened to run, so that is what it uses,
// as long as it keeps pace with the clock.
type stamper struct {
	base time.Duration // the clock less the world's time
	// strayed is when the two parted, and strikes counts how often they have
	// lately. A world that is stepped at some other rate has a third soon.
	straying        bool
	strayed, struck time.Duration
	strikes         int
	started         bool
	last, due       time.Duration
}

const (
	strayBy, strayFor = 100 * time.Millisecond, time.Second
	strikesWithin     = time.Minute
	maxStrikes        = 3
)

func (s *stamper) stamp(now, elapsed time.Duration) time.Duration {
	switch gap := now - elapsed; {
	case !s.started || s.strikes == maxStrikes:
		s.base, s.started = gap, true
	case (gap - s.base).Abs() < strayBy:
		s.straying = false
	case !s.straying:
		s.straying, s.strayed = true, now
	case now-s.strayed > strayFor:
		if now-s.struck > strikesWithin {
			s.strikes = 0
		}
		s.base, s.straying, s.struck = gap, false, now
		s.strikes++
	}
	return elapsed + s.base
}

// next returns the time of the poses to send now, if any are due.
func (s *stamper) next(now, elapsed, interval time.Duration) (time.Duration, bool) {
	stamp := s.stamp(now, elapsed)
	if stamp < s.last {
		s.due = stamp
	}
	// The slack is for rounding, so that every third frame stays every third.
	if s.last = stamp; stamp < s.due-interval/100 {
		return 0, false
	}
	if s.due += interval; s.due <= stamp {
		s.due = stamp + interval
	}
	return stamp, true
}

func (c *Client) sendPoses(now time.Duration) {
	if len(c.holdings) == 0 {
		return
	}
	interval := seconds(1 / cmp.Or(c.config.PoseRate, min(cmp.Or(c.told.Interp.SendRate, 20), 120)))
	stamp, due := c.stamps.next(now, c.time.Elapsed, interval)
	// Poses that cannot leave now are worth less than the next ones.
	if !due || c.conn.line.Congested() {
		return
	}
	tick, begun := c.tickOf(stamp), false
	for _, h := range c.holdings {
		it := &c.item[0]
		if !c.holds(h) || h.placed || !c.news(h, tick, it) {
			continue
		}
		if !begun {
			c.conn.frame.Begin(c.buffer, tick, 0)
			begun = true
		}
		c.conn.frame.Keyframe(0, h.grant.ID, "", nil, c.item[:])
	}
	if begun {
		c.flush()
	}
}

func (c *Client) tickOf(stamp time.Duration) float64 {
	return wire.RoundTick(stamp.Seconds() * cmp.Or(c.told.Interp.TickRate, 20))
}

// sendLastPose tells the server where the next owner is to carry on from.
func (c *Client) sendLastPose(h *holding) {
	tick := c.tickOf(c.time.Elapsed + c.stamps.base)
	if h.sent = false; c.news(h, tick, &c.item[0]) {
		c.item[0].Stop()
		c.conn.frame.Begin(c.buffer, tick, 0)
		c.conn.frame.Keyframe(0, h.grant.ID, "", nil, c.item[:])
		c.flush()
	}
}

// news fills in what has changed of an owned entity, and reports whether
// anything has.
func (c *Client) news(h *holding, tick float64, it *wire.Item) bool {
	*it = wire.Item{Vars: it.Vars[:0]}
	it.SetTick(tick)
	c.noteValues(h)
	for i, v := range c.system.Store().Variables() {
		held := &h.values[i]
		if !held.due && (h.sent || !held.ours) {
			continue
		}
		if index := wire.Index(c.told.Vars, v.Name()); index >= 0 {
			it.Vars = append(it.Vars, wire.Setting{Index: index, Value: wire.Narrow(v.Kind(), held.value)})
		}
		held.due = false
	}
	slices.SortFunc(it.Vars, func(a, b wire.Setting) int { return a.Index - b.Index })
	if p, ok := c.pose(h, tick); ok {
		it.Point, it.HasPose, h.last, h.teleport = p, true, p, false
	}
	h.sent = true
	return it.HasPose || len(it.Vars) > 0
}

func (c *Client) noteValues(h *holding) {
	for i, v := range c.system.Store().Variables() {
		if i == len(h.values) {
			h.values = append(h.values, heldValue{})
		}
		if value, _, ok := v.Newest(systems.ID(h.entity)); ok && value != h.values[i].value {
			h.values[i] = heldValue{value: value, ours: true, due: true}
		}
	}
}

// pose marks the first unchanged pose as rest, and leaves out those after it.
func (c *Client) pose(h *holding, tick float64) (wire.Point, bool) {
	t := c.transform(h.entity)
	if t == nil {
		return wire.Point{}, false
	}
	container, aboard := c.ID(c.carrier(h.entity))
	w := interp.Waypoint{Tick: tick}
	c.read(h.entity, t, aboard, h.last.Marks&interp.HasScale != 0, &w)
	if h.teleport {
		w.Marks |= interp.Teleport
	}
	// The server rounds again, more coarsely unless the entity is a container.
	p, err := c.precision.Quantise(&w, container, true)
	if err != nil && !h.faulty {
		c.list(systems.Event{Type: systems.Faulted, Entity: h.entity, ID: h.grant.ID, Err: err})
	}
	if h.faulty = err != nil; h.faulty {
		return p, false
	}
	if h.sent && !h.teleport && p.SamePose(&h.last) {
		p.Stop()
		return p, h.last.Marks&interp.Rest == 0
	}
	return p, true
}
