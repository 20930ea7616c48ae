package netsync

import "time"

// This file keeps track of which peers are away. It tells the game, and holds them to
// Limits.Abandoned.

// noteConnected is for a peer that has just joined or resumed.
func (p *Peer) noteConnected(now time.Time) {
	p.data = p.conn.hello.Data
	p.server.peers.absences.Connected(p.session, now)
}

// noteAway is for a peer that has lost its connection, and may resume.
func (p *Peer) noteAway(cause *CloseError, now time.Time) {
	s := p.server
	s.peers.absences.Away(p.session, now, p.resumption.Welcomed())
	s.config.Logger.Info("client away", "peer", p.ID(), "code", cause.Code, "reason", cause.Reason)
	if s.config.Limits.Resume > 0 || cause.Code == closeReplaced { // or else Left follows at once
		s.post(Message{Type: Away, Peer: p, Entity: p.firstEntity(), Name: cause.Reason}, 0)
	}
}

// evictAbandoned ends the sessions that are past Limits.Abandoned.
func (s *Server) evictAbandoned(now time.Time) {
	for _, session := range s.peers.absences.Excess(now, s.stats.Clients) {
		p := s.peers.bySession[session]
		p.end(closeBroken, "too many sessions are abandoned")
		p.leave()
		s.stats.Evicted++
	}
}
