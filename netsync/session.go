package netsync

import (
	"time"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// This file is a peer's life: it joins, goes away and resumes, and leaves.

// connect gives a new connection to its session's peer, which may be new too.
func (s *Server) connect(conn *serverConn, now time.Time) {
	p := s.peers.bySession[conn.session]
	if p != nil {
		p.resume(conn, now)
	} else {
		p = s.join(conn)
	}
	p.conn = conn
	p.takeFeatures(conn.hello.features)
	p.noteConnected(now)
	p.noteRoundTrip()
	s.replicas.Connected(p.owner)
	s.stats.Clients++
	welcome := wire.Welcome{Precision: *s.sender.Precision(), Resumed: p.resumption.Welcomed(), Features: wire.AllFeatures}
	welcome.ServerVars = s.relay.Protected.Among(s.streamConfig.Vars)
	conn.welcome(now, &s.streamConfig, p.ID(), p.sequence.Received(), welcome)
	if p.journey.stage == visiting {
		p.journey.told = false
	} else if conn.hello.ticket != nil {
		p.tellArrived()
	}
}

func (s *Server) join(conn *serverConn) *Peer {
	c := &s.config
	p := &Peer{server: s, session: conn.session, resumption: session.Join(conn.hello.Tick), reader: s.sender.NewReader()}
	if s.listener.travel.key != nil {
		p.reader.KeepEnds()
	}
	if ticket := conn.hello.ticket; ticket != nil {
		p.owner = s.replicas.NewOwner(ticket.Peer, p.reader)
		s.port.visit(p, &conn.hello)
	} else {
		p.owner = s.replicas.NewOwner(s.replicas.NextID(), p.reader)
	}
	p.viewer.Limit, p.reader.Distance, p.reader.Allows, p.reader.MaySee = c.Limits.Visible, p.distance, p.allows, p.maySee
	if c.Visible != nil {
		p.viewer.Allows = func(i send.Index) bool { return c.Visible(p, s.replicas.Entity(i)) }
	}
	// Clients that are due in the same millisecond share a wake-up. The last
	// fifth of the interval is left for those that run late.
	place := time.Duration(s.peers.add(p))
	p.offset = (place * c.Spread % seconds(0.8/c.SendRate)).Truncate(time.Millisecond)
	if p.hidden() {
		return p
	}
	if c.Relay {
		s.addPlayer(p)
	}
	s.stats.Joined++
	c.Logger.Info("client joined", "peer", p.ID(), "address", conn.hello.Address, "identity", conn.hello.Identity)
	s.post(Message{Type: Joined, Peer: p, Entity: p.firstEntity()}, 0)
	return p
}

// resume repeats what the old connection may have lost.
func (p *Peer) resume(conn *serverConn, now time.Time) {
	s := p.server
	if p.conn != nil {
		p.conn.close(closeReplaced, "a newer connection has resumed the session")
		p.disconnect()
		p.noteAway(&CloseError{closeReplaced, "the client has connected again"}, now)
	}
	read := timeline.Present(p.resumption.Resume(conn.hello.Tick, float64(p.reader.Sent())))
	if p.reader.Queue.Lost(read) {
		// It slept for longer than what it missed was kept. It must forget all that it draws.
		p.reader.Queue.Acknowledge(read)
		p.resumption, read = session.Join(conn.hello.Tick), timeline.NoSnapshot
	}
	p.reader.Resume(read)
	p.viewer.Refresh()
	if p.controller != nil {
		p.controller.Connected(float64(read))
	}
	if p.reader.Divisor() > 1 {
		p.tellRate()
	}
	s.stats.Resumed++
	s.config.Logger.Info("client resumed", "peer", p.ID(), "address", conn.hello.Address)
	s.post(Message{Type: Resumed, Peer: p, Entity: p.firstEntity()}, 0)
}

// goAway deals with a connection that has closed, for the given cause or because
// the session is ending.
func (p *Peer) goAway(cause *CloseError, now time.Time) {
	p.disconnect()
	p.awaySince = now
	switch {
	case p.ending != nil:
	case cause.final() || !p.session.Resumable():
		p.ending = cause
	default:
		p.noteAway(cause, now)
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
	p.reader.Suspend()
	p.noteRoundTrip()
}

func (p *Peer) leave() {
	s := p.server
	s.port.forget(p)
	if !p.hidden() {
		s.config.Logger.Info("client left", "peer", p.ID(), "code", p.ending.Code, "reason", p.ending.Reason)
	}
	p.left, p.leftControlled = s.replicas.Left(p.owner), p.Controlled()
	if p.controller != nil {
		p.controller.Release()
	}
	if s.replicas.World().Living(p.player) {
		s.world.RemoveEntity(p.player)
	}
	s.post(Message{Type: Left, Peer: p, Entity: p.firstEntity(), Name: p.ending.Reason}, 0)
	p.gone = true
	p.reader.Close()
	s.peers.remove(p)
	s.listener.admission.Leave(p.session)
}

func (p *Peer) roundTrip() time.Duration {
	if p.conn == nil {
		return 0
	}
	return p.conn.roundTrip.Smoothed()
}

// noteRoundTrip bounds what a handover waits for, since a client can make its
// own round trip as long as it likes.
func (p *Peer) noteRoundTrip() {
	p.owner.Transit = p.server.schedule.Ticks(min(p.roundTrip(), time.Second) + p.offset)
}
