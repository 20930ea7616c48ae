package netsync

import (
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// maxSnapshot is the largest message that a client reads, in bytes.
const maxSnapshot = 64 << 20

// chooseRate moves the client towards the rate that it asks for.
func (p *Peer) chooseRate() {
	c, divisor := &p.server.config, 1
	if asked := p.playback.SendRate; asked > 0 {
		most := min(math.Floor(c.SendRate/c.MinSendRate+1e-9), maxDivisor)
		divisor = int(min(max(math.Ceil(c.SendRate/asked-1e-9), 1), most))
	}
	if p.reader.ChooseRate(divisor) {
		p.tellRate()
	}
}

func (p *Peer) sendRate() float64 { return p.server.config.SendRate / float64(p.reader.Divisor()) }

func (p *Peer) tellRate() {
	p.reader.Tell(&wire.Message{Type: wire.TypePlayback, Playback: &wire.Playback{SendRate: p.sendRate()}})
}

// sendLastEvents queues the events that a client would lose if it were closed now,
// whatever its rate and its link. It does not touch the world.
func (p *Peer) sendLastEvents() {
	if p.conn == nil || p.conn.closed() != nil {
		return
	}
	s := p.server
	frame, tick := &p.conn.frame, max(s.schedule.Present(s.ticks.last), p.reader.Sent())
	frame.Begin(nil, float64(tick), p.sequence.Acked())
	if p.reader.PackLast(frame, p.wouldSee) {
		p.conn.line.Send(ws.Packet{Type: ws.Binary, Data: frame.End()})
	}
}

// sendSnapshot queues the client's snapshot if one is due and its link has room. It reports whether one went that left nothing waiting.
func (p *Peer) sendSnapshot(began time.Time) (caughtUp bool) {
	if !p.checkBacklog(began) || !p.reader.Due() || p.conn == nil {
		return false
	}
	s, conn, interval := p.server, p.conn, 1/p.sendRate()
	budget, ok := conn.plan(began, interval)
	if !ok {
		p.reader.Skip()
		p.count(Traffic{Skipped: 1})
		return false
	}
	p.rate()
	budget.Narrow, budget.Overloaded = conn.demand.Pressed(), conn.demand.Overloaded()
	budget.Undrawn = p.journey.stage == visiting
	tick := float64(s.present())
	conn.frame.Begin(s.buffer, tick, p.sequence.Acked())
	if p.controller != nil && conn.features.Has(wire.Prediction) {
		p.controller.Report(&conn.frame, tick) // first, so that a projectile is known before its keyframe
	} else if p.controller != nil {
		p.reportNoPrediction()
	}
	packed := p.reader.Pack(&conn.frame, &budget)
	s.buffer = conn.frame.End()
	p.count(Traffic{Snapshots: 1, Updates: uint64(packed.Waypoints)})
	conn.demand.Observe(packed.Updates, packed.Steady, packed.Short, packed.BulkWaits, interval)
	conn.sendSnapshot(s.buffer, tick, began.Add(p.offset), &packed)
	return !packed.BulkWaits
}
