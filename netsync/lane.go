package netsync

import (
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// switchEvery is the least seconds between a client's changes of lane, each of
// which costs a keyframe for all that it sees.
const switchEvery = 0.5

// lane is what the clients of one send rate and curve share: each entity's
// update, encoded once, and the history of what was sent.
type lane struct {
	divisor int
	every   int64 // ticks
	curve   interp.Curve

	// These two are indexed as the server's replicas are.
	tracks  []track
	updates []wire.Update
	encoded wire.Updates
	history *systems.History // nil if it is off

	sentTick, usedTick, born float64
}

func (s *Server) lane(divisor int, curve interp.Curve) (*lane, error) {
	for _, l := range s.lanes {
		if l.divisor == divisor && l.curve == curve {
			return l, nil
		}
	}
	l := &lane{divisor: divisor, every: s.every * int64(divisor), curve: curve, sentTick: math.Inf(-1), born: s.sentTick}
	if s.config.History > 0 {
		drawn := s.told.Interp
		drawn.SendRate, drawn.Curve = s.config.SendRate/float64(divisor), curve
		var err error
		if l.history, err = systems.NewHistory(s.system, s.config.History); err == nil {
			err = l.history.Configure(&drawn)
		}
		if err != nil {
			return nil, err
		}
	}
	s.lanes = append(s.lanes, l)
	return l, nil
}

func (l *lane) due(tick int64) bool { return tick%l.every == 0 }

// chooseLane moves the client to the lane that it asks for, when that is due.
func (p *Peer) chooseLane() {
	s, divisor, curve := p.server, 1, p.server.config.Curve
	if asked := p.playback.SendRate; asked > 0 {
		most := min(math.Floor(s.config.SendRate/s.config.MinSendRate+1e-9), maxDivisor)
		divisor = int(min(max(math.Ceil(s.config.SendRate/asked-1e-9), 1), most))
	}
	if p.playback.HasCurve {
		curve = p.playback.Curve
	}
	differs := divisor != p.lane.divisor || curve != p.lane.curve
	if differs && s.time.Tick%(s.every*int64(divisor)) == 0 && s.present() >= p.switchedAt+switchEvery*s.time.TickRate {
		if l, err := s.lane(divisor, curve); err == nil {
			p.lane, p.before, p.switchedAt, p.behind = l, p.lane, s.present(), true
			p.loseStep(p.sentTick)
			p.tellRate()
		}
	}
	p.lane.usedTick = s.present()
	if p.before != nil && s.present() > p.switchedAt+s.ticks(s.config.History) {
		p.before = nil
	}
}

func (p *Peer) sendRate() float64 { return p.server.config.SendRate / float64(p.lane.divisor) }

func (p *Peer) tellRate() {
	p.journal.add(entry{message: &wire.Message{Type: wire.TypePlayback, Playback: &wire.Playback{SendRate: p.sendRate()}}})
}

func (s *Server) encodeLanes() {
	unusedSince := s.present() - s.ticks(max(s.config.History, 0)) - float64(s.every)
	s.lanes = slices.DeleteFunc(s.lanes, func(l *lane) bool { return l != s.lanes[0] && l.usedTick < unusedSince })
	for _, l := range s.lanes {
		if missing := len(s.replicas) - len(l.tracks); missing > 0 {
			l.tracks = append(l.tracks, make([]track, missing)...)
			l.updates = append(l.updates, make([]wire.Update, missing)...)
		}
		if l.due(s.time.Tick) {
			s.encode(l)
		}
	}
}

func (s *Server) encode(l *lane) {
	l.encoded.Reset(s.present())
	for i, r := range s.replicas {
		if l.updates[i] = (wire.Update{}); r == nil || r.dead {
			continue
		}
		t := &l.tracks[i]
		s.items.reset()
		t.addPoses(&s.items, l, r)
		if len(r.values) > 0 {
			gap := float64(l.every)
			if r.owner != nil {
				gap = max(gap, r.owner.restamp.Interval()*s.time.TickRate)
			}
			t.addValues(&s.items, r.values, s.variables, l.sentTick, gap, s.time.TickRate, r.owner == nil)
		}
		if items := s.items.sorted(); len(items) > 0 {
			l.updates[i] = l.encoded.Add(&t.Track, items)
			s.remember(l, r, items)
		}
	}
	if l.sentTick = s.present(); l.history != nil {
		l.history.Advance(l.sentTick)
	}
}

// remember gives the history the very waypoints that clients get.
func (s *Server) remember(l *lane, r *replica, items []wire.Item) {
	for i := 0; i < len(items) && l.history != nil; i++ {
		items[i].Message(r.id, &s.precision, s.told.Vars, &s.message)
		var container ecs.Entity
		if id := s.message.Container; id != 0 {
			c := r.container
			if c == nil || c.id != id {
				c = s.byID[id]
			}
			if c == nil {
				continue
			}
			container = c.entity
		}
		// Quantising has checked all that this could refuse.
		_ = receive.Remember(l.history, s.system.Store(), r.entity, container, &s.message)
	}
}

func (l *lane) remove(r *replica, tick float64) {
	l.tracks[r.index], l.updates[r.index] = track{}, wire.Update{}
	if l.history != nil {
		l.history.End(r.entity, tick)
	}
}
