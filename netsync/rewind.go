package netsync

import (
	"cmp"
	"iter"
	"math"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// jitterSlack is how much later a claimed render tick may be than the client's
	// round trip and delay suggest, unless RewindSlack is more. It covers jitter and a
	// frame or two.
	jitterSlack = 200 * time.Millisecond
	// resendSlack is the default for how much earlier it may be, beside a round trip.
	// Linux sends a lost packet again after a round trip and 200 ms.
	resendSlack = 300 * time.Millisecond
)

// View is the world as one client drew it at a render tick: the entities that
// it saw and did not own or control, from the waypoints that it was sent, on its own curve.
// It never extrapolates and leaves out correction. It is valid until the next
// step, and reading it changes nothing.
type View struct {
	// Tick is the render tick, after clamping.
	Tick float64
	// Clamped says that the claim was beyond the history, or too far from what the
	// client's round trip and delay suggest. See [ServerConfig.RewindSlack].
	Clamped bool
	// Skipped says that the client had missed snapshots around Tick, had just joined, or was
	// changing its rate. It may then have been guessing, or have drawn other values.
	Skipped bool

	peer *Peer
	view send.View
}

// Rewind returns the world as the client drew it at the render tick of an input
// that has just been polled. With [ServerConfig.History] off it is empty.
func (p *Peer) Rewind(renderTick float64) View {
	s := p.server
	// The input has waited for up to a tick, and then this one has begun.
	tick := s.present().Tick().Plus(-0.5).Plus(-s.replicas.Passing(p.roundTrip() + p.offset + p.delay()))
	if !math.IsNaN(renderTick) {
		slack := max(cmp.Or(s.config.RewindSlack, resendSlack+p.roundTrip()), 0)
		earliest, latest := tick.Plus(-s.replicas.Passing(slack)-0.5), tick.Plus(s.replicas.Passing(max(s.config.RewindSlack, jitterSlack))+0.5)
		tick = min(max(timeline.Tick(renderTick), earliest), latest)
	}
	curve := s.config.Curve
	if p.playback.HasCurve {
		curve = p.playback.Curve
	}
	view := p.reader.Rewind(tick, curve)
	clamped := float64(view.Tick) != renderTick
	if clamped {
		p.count(Traffic{ClampedRewinds: 1})
	}
	return View{Tick: float64(view.Tick), Clamped: clamped, Skipped: view.Skipped(), peer: p, view: view}
}

// delay is what the client reports, within the server's bounds. One that
// reports none is taken to keep two send intervals.
func (p *Peer) delay() time.Duration {
	c, interval := &p.server.config, 1/p.sendRate()
	delay := 2 * interval
	if p.playback.Delay > 0 {
		delay = p.playback.Delay.Seconds()
	}
	delay = max(delay, c.MinRatio*interval)
	if c.MaxRatio > 0 {
		delay = min(delay, c.MaxRatio*interval)
	}
	return seconds(delay)
}

// Sample returns an entity's pose, relative to today's origin. It is false if
// the client did not draw the entity. One that has since been removed can still
// be asked for. One that was replicated again may have been drawn twice, if its older
// life was slowed: this is the newer, and [View.All] yields both.
func (v View) Sample(e ecs.Entity) (interp.Sample, bool) {
	if i := v.drawn(e); i != send.None {
		return v.sample(i)
	}
	return interp.Sample{}, false
}

// Value returns an entity's variable. [systems.Var.From] gives it its type.
func (v View) Value(e ecs.Entity, variable *interp.Variable) (interp.Value, bool) {
	if variable == nil {
		panic("netsync: View.Value was given a nil variable: pass Var.Variable()")
	}
	i := v.drawn(e)
	if i == send.None {
		return interp.Value{}, false
	}
	index := wire.Index(v.peer.server.streamConfig.Vars, variable.Name())
	if index < 0 {
		return interp.Value{}, false
	}
	return v.at().Value(i, index)
}

// All yields every entity that the client drew at a pose.
func (v View) All() iter.Seq2[ecs.Entity, interp.Sample] {
	return func(yield func(ecs.Entity, interp.Sample) bool) {
		if v.peer == nil {
			return
		}
		replicas := v.peer.server.replicas
		replicas.Ready()
		for i := range v.at().Seen() {
			// An entity from before a reset of the world has no handle.
			if v.owned(i) || replicas.Entity(i).IsZero() {
				continue
			}
			if sample, ok := v.sample(i); ok && sample.State != interp.Hidden && !yield(replicas.Entity(i), sample) {
				return
			}
		}
	}
}

// at returns the sender's view at Tick, which the game may have changed.
func (v *View) at() *send.View {
	v.view.MoveTo(timeline.Tick(v.Tick))
	return &v.view
}

// drawn returns the life of an entity that the client drew, or None.
func (v *View) drawn(e ecs.Entity) send.Index {
	if v.peer == nil {
		return send.None
	}
	v.peer.server.replicas.Ready()
	for i := range v.peer.server.replicas.Lives(e) {
		if v.at().Saw(i) && !v.owned(i) {
			return i
		}
	}
	return send.None
}

func (v *View) owned(i send.Index) bool {
	return v.peer.controls(i) || v.peer.server.replicas.OwnedAt(i, v.peer.owner, timeline.Tick(v.Tick))
}

func (v *View) sample(i send.Index) (interp.Sample, bool) {
	s := v.peer.server
	sample, container, ok := v.at().Sample(i)
	if sample.State == interp.Hidden {
		return sample, ok
	}
	sample.Transform.Position = sample.Transform.Position.Add(s.system.Origin())
	sample.Container = systems.ID(s.replicas.Entity(container))
	if container == send.None {
		sample.Local = sample.Transform.Pose()
	}
	return sample, true
}
