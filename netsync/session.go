package netsync

import (
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/session"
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
	admission := s.listener.admission
	for _, l := range admission.Collect() {
		if closed := l.closed(); closed == nil || s.bySession[l.session] == nil && closed.Code != closeBroken {
			admission.Attach(l)
			s.connect(l, now)
		} else {
			admission.Discard(l)
		}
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
		if p != nil && p.conn != nil {
			p.conn.close(closeRestart, "the server has declared more variables")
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

func (s *Server) connect(l *serverConn, now time.Time) {
	p := s.bySession[l.session]
	if p != nil {
		p.resume(l)
	} else {
		p = s.join(l)
	}
	p.conn = l
	p.restamp.Reset(1 / s.config.SendRate)
	s.stats.Clients++

	l.welcome(now, &s.told, p.id, p.sequence.Received(), wire.Welcome{Precision: s.precision, Resumed: p.resumption.Welcomed()})
}

func (s *Server) join(l *serverConn) *Peer {
	p := &Peer{server: s, session: l.session, id: s.nextID(), lane: s.lanes[0], resumption: session.Join(l.hello.Tick)}
	p.sentTick, p.switchedAt = math.Inf(-1), math.Inf(-1)
	p.changed, p.behind = true, true
	if p.place = slices.Index(s.peers, nil); p.place < 0 {
		p.place, s.peers = len(s.peers), append(s.peers, nil)
	}
	s.peers[p.place], s.bySession[l.session] = p, p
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
func (p *Peer) resume(l *serverConn) {
	s := p.server
	if p.conn != nil {
		p.conn.close(closeReplaced, "a newer connection has resumed the session")
		p.disconnect()
	}
	read := p.resumption.Resume(l.hello.Tick, p.sentTick)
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
	if l := p.conn; l != nil {
		traffic, closed := l.collect(&s.arrivals)
		p.count(traffic)
		if l.roundTrip.Measured() || len(s.arrivals) > 0 {
			p.resumption.ConfirmWelcome()
		}
		p.journal.trim(l.flow.Read())
		for i := 0; i < len(s.arrivals) && p.ending == nil; i++ {
			p.handle(&s.arrivals[i])
		}
		if closed == nil && p.ending == nil {
			return
		}
		p.disconnect()
		if p.awaySince = now; p.ending == nil && (closed.final() || !p.session.Resumable()) {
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
	switch p.conn.closed().Code {
	case closeMalformed, closeRefused, closeTooLarge, closeTooSlow:
		s.stats.Dropped++
	}
	s.listener.admission.Detach(p.conn)
	s.stats.Clients--
	p.conn = nil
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
	s.peers[p.place] = nil
	delete(s.bySession, p.session)
	s.listener.admission.Leave(p.session)
}

func (p *Peer) handle(a *clientMessage) {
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
