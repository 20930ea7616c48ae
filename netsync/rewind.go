package netsync

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// claimSlack is how far a claimed render tick may be from the one that the
// client's latency and delay suggest. It covers jitter and a frame or two.
const claimSlack = 200 * time.Millisecond

// View is the world as one client drew it at a render tick: the entities that
// it saw and did not own, from the waypoints that it was sent, on its own curve.
// It never extrapolates and leaves out correction. It is valid until the next
// step, and reading it changes nothing.
type View struct {
	// Tick is the render tick, after clamping.
	Tick float64
	// Clamped says that the claim was beyond the history, or more than 200 ms
	// from what the client's round trip and delay suggest.
	Clamped bool
	// Skipped says that the client had missed snapshots around Tick, or was
	// changing its rate, so it may have drawn something else.
	Skipped bool

	peer    *Peer
	history *systems.History
}

// Rewind returns the world as the client drew it at the render tick of an input
// that has just been polled. With [ServerConfig.History] off it is empty.
func (p *Peer) Rewind(renderTick float64) View {
	s := p.server
	// The input has waited for up to a tick, and then this one has begun.
	expected := s.present() - 0.5 - s.ticks(p.roundTrip()+p.offset+p.delay())
	slack := s.ticks(claimSlack) + 0.5
	v := View{Tick: expected, peer: p, history: p.lane.history}
	if !math.IsNaN(renderTick) {
		v.Tick = min(max(renderTick, expected-slack), expected+slack)
	}
	if p.before != nil && v.Tick < p.switchedAt {
		v.history = p.before.history
	}
	if v.history != nil {
		v.Tick = v.history.Clamp(v.Tick)
	}
	v.Clamped = v.Tick != renderTick
	// Around a change the client has waypoints of both rates: a keyframe reaches
	// two intervals back, and a segment's shape depends on as many.
	switching := p.before != nil && math.Abs(v.Tick-p.switchedAt) < 2*float64(max(p.lane.every, p.before.every))
	v.Skipped = switching || p.behind && v.Tick > p.sentTick ||
		slices.ContainsFunc(p.gaps, func(gap span) bool { return gap.from < v.Tick && v.Tick < gap.until })
	return v
}

func (p *Peer) roundTrip() time.Duration {
	if p.conn == nil {
		return 0
	}
	return p.conn.roundTrip.Smoothed()
}

// delay is what the client reports, within the server's bounds. One that
// reports none is taken to keep two send intervals.
func (p *Peer) delay() time.Duration {
	c, interval := &p.server.config, 1/p.sendRate()
	delay := 2 * interval
	if p.playback.Delay > 0 {
		delay = p.playback.Delay.Seconds()
	}
	if delay = max(delay, c.MinRatio*interval); c.MaxRatio > 0 {
		delay = min(delay, c.MaxRatio*interval)
	}
	return seconds(delay)
}

// Sample returns an entity's pose, relative to today's origin. It is false if
// the client did not draw the entity. One that has since been removed can still
// be asked for.
func (v View) Sample(e ecs.Entity) (interp.Sample, bool) {
	if !v.saw(e) {
		return interp.Sample{}, false
	}
	return v.history.Sample(e, v.Tick)
}

// Value returns an entity's variable. [systems.Var.From] gives it its type.
func (v View) Value(e ecs.Entity, variable *interp.Variable) (interp.Value, bool) {
	if !v.saw(e) {
		return interp.Value{}, false
	}
	return v.history.Value(e, variable, v.Tick)
}

// All yields every entity that the client drew at a pose.
func (v View) All() iter.Seq2[ecs.Entity, interp.Sample] {
	return func(yield func(ecs.Entity, interp.Sample) bool) {
		for e := range v.seen {
			if sample, ok := v.history.Sample(e, v.Tick); ok && sample.State != interp.Hidden && !yield(e, sample) {
				return
			}
		}
	}
}

func (v View) saw(e ecs.Entity) bool {
	for seen := range v.seen {
		if seen == e {
			return true
		}
	}
	return false
}

func (v View) seen(yield func(ecs.Entity) bool) {
	if v.history == nil {
		return
	}
	p := v.peer
	for i, slot := range p.slots {
		if slot.state == vacant || p.notes[i].from > v.Tick {
			continue
		}
		r := p.server.replicas[slot.index]
		if owned := r.owner == p && r.ownedFrom <= v.Tick || v.moved(r.entity); !owned && !yield(r.entity) {
			return
		}
	}
	for _, d := range p.departed {
		if d.holds(v.Tick) && !v.moved(d.entity) && !yield(d.entity) {
			return
		}
	}
}

// moved reports whether the client owned the entity then, and has since lost it.
func (v View) moved(e ecs.Entity) bool {
	return slices.ContainsFunc(v.peer.moved, func(d departure) bool { return d.entity == e && d.holds(v.Tick) })
}
