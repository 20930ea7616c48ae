package netsync

import (
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// drain takes in every connection and message that has arrived.
func (s *Server) drain(now time.Time) {
	s.declare()
	for _, p := range s.peers {
		if p != nil {
			p.drain(now)
		}
	}
	for _, l := range s.door.collect() {
		if closed := l.why(); closed == nil || l.seat.peer == nil && closed.Code != closeBroken {
			s.connect(l, now)
		} else {
			s.door.forget(l)
		}
		s.door.settle(l.seat, 1)
	}
}

// declare keeps up with the game's variables. A connection's are fixed by its
// welcome, so one more means that each client must resume.
func (s *Server) declare() {
	variables := s.system.Store().Variables()
	if len(variables) == len(s.told.Vars) {
		return
	}
	s.variables, s.told.Vars = variables, declarations(variables)
	for _, p := range s.peers {
		if p != nil && p.link != nil {
			p.link.close(closeRestart, "the server has declared more variables")
		}
	}
}

func declarations(variables []*interp.Variable) []wire.Declaration {
	list := make([]wire.Declaration, len(variables))
	for i, v := range variables {
		list[i] = wire.Declaration{Name: v.Name(), Kind: v.Kind(), Latch: v.Latch()}
	}
	return list
}

func (s *Server) connect(l *link, now time.Time) {
	p := l.seat.peer
	if p != nil {
		p.resume(l)
	} else {
		p = s.join(l)
	}
	p.link, l.window.openAt, l.window.read = l, now, math.Inf(-1)
	p.restamp.Reset(1 / s.config.SendRate)
	s.stats.Clients++

	l.decoder.Store(wire.NewPeerDecoder(s.precision, &s.told))
	greeting := wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: &s.told})
	greeting = wire.AppendLine(greeting, &wire.Message{
		Type: wire.TypeWelcome, ID: p.id, Seq: p.heard, Welcome: &wire.Welcome{Precision: s.precision, Resumed: p.welcomed},
	})
	l.send(0, Packet{Type: TextPacket, Data: greeting})
}

func (s *Server) join(l *link) *Peer {
	p := &Peer{server: s, seat: l.seat, id: s.nextID(), lane: s.lanes[0], joinedAt: l.hello.Tick}
	p.sentTick, p.switchedAt = math.Inf(-1), math.Inf(-1)
	p.changed, p.behind = true, true
	if p.place = slices.Index(s.peers, nil); p.place < 0 {
		p.place, s.peers = len(s.peers), append(s.peers, nil)
	}
	s.peers[p.place], l.seat.peer = p, p
	// Clients that are due in the same millisecond share a wake-up. The last
	// fifth of the interval is left for those that run late.
	p.offset = (time.Duration(p.place) * s.config.Spread % seconds(0.8/s.config.SendRate)).Truncate(time.Millisecond)
	if s.config.Relay {
		s.addPlayer(p)
	}
	s.stats.Joined++
	s.config.Logger.Info("client joined", "peer", p.id, "address", l.hello.Address, "identity", l.hello.Identity)
	s.post(Message{Type: Joined, Peer: p, Entity: p.first()}, 0)
	return p
}

// resume repeats what the old connection may have lost.
func (p *Peer) resume(l *link) {
	s := p.server
	if p.link != nil {
		p.link.close(closeReplaced, "a newer connection has resumed the session")
		p.disconnect()
	}
	read := p.sentTick
	if p.welcomed = p.welcomed || l.hello.Tick != p.joinedAt; !p.welcomed {
		// Its tick may be another server's. It is told to start afresh.
		read = math.Inf(-1)
	} else if l.hello.Tick < read {
		read = l.hello.Tick
	}
	p.journal.rewind(read)
	p.loseStep(read)
	p.sentTick, p.behind = read, true
	for _, r := range p.owned {
		r.announce = true
	}
	if p.lane != s.lanes[0] {
		p.tellRate()
	}
	s.stats.Resumed++
	s.config.Logger.Info("client resumed", "peer", p.id, "address", l.hello.Address)
	s.post(Message{Type: Resumed, Peer: p, Entity: p.first()}, 0)
}

func (p *Peer) drain(now time.Time) {
	s := p.server
	if l := p.link; l != nil {
		traffic, closed := l.collect(&s.arrivals)
		p.count(traffic)
		p.welcomed = p.welcomed || l.window.measured || len(s.arrivals) > 0
		p.journal.trim(l.window.read)
		for i := 0; i < len(s.arrivals) && p.ending == nil; i++ {
			p.handle(&s.arrivals[i])
		}
		if closed == nil && p.ending == nil {
			return
		}
		p.disconnect()
		if p.awaySince = now; p.ending == nil && (closed.final() || p.seat.session == "") {
			p.ending = closed
		} else if p.ending == nil {
			s.config.Logger.Info("client away", "peer", p.id, "code", closed.Code, "reason", closed.Reason)
		}
	}
	if p.ending == nil && now.Sub(p.awaySince) > s.config.Limits.Resume {
		p.ending = &CloseError{closeBroken, "it did not resume in time"}
	}
	if p.ending != nil {
		p.leave()
	}
}

func (p *Peer) disconnect() {
	s := p.server
	switch p.link.why().Code {
	case closeMalformed, closeRefused, closeTooLarge, closeTooSlow:
		s.stats.Dropped++
	}
	s.door.forget(p.link)
	s.stats.Clients--
	p.link = nil
}

func (p *Peer) leave() {
	s := p.server
	s.config.Logger.Info("client left", "peer", p.id, "code", p.ending.Code, "reason", p.ending.Reason)
	for _, r := range p.owned {
		r.owner = nil
	}
	if p.player != nil && s.alive(p.player.entity) {
		s.world.RemoveEntity(p.player.entity)
	}
	s.post(Message{Type: Left, Peer: p, Entity: p.first(), Name: p.ending.Reason}, 0)
	p.gone, p.sight, p.journal = true, sight{}, journal{}
	s.peers[p.place], p.seat.peer = nil, nil
	s.door.settle(p.seat, 0)
}

func (p *Peer) handle(a *arrival) {
	switch a.Type {
	case wire.TypeWaypoint:
		if err := p.relay(a); err != nil {
			p.end(closeMalformed, err.Error())
		}
	case wire.TypeOwn:
		if r := p.server.byID[a.ID]; r != nil && r.owner == p && r.epoch == a.Seq {
			r.confirmed = true
		}
	case wire.TypePlayback:
		p.playback = *a.Playback
	default:
		p.hear(&a.Message)
	}
}
