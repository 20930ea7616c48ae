package netsync

import "github.com/driftless/driftless/ecs"

// This file is what a server does when its world is reset, as between rounds. Every
// replicated entity despawns, and the clients stay.

// forgetHandles drops the entities from before a reset, which may name new ones now.
func (s *Server) forgetHandles() {
	for p := range s.peers.all {
		p.player, p.focus, p.left, p.leftControlled = ecs.Entity{}, ecs.Entity{}, nil, nil
	}
	s.mail.forgetEntities()
	s.needsPlayers = s.config.Relay
}

// noticeReset is called where entities may be made, so it also gives a relay's clients
// their players again.
func (s *Server) noticeReset() {
	s.replicas.Ready()
	if !s.needsPlayers {
		return
	}
	s.needsPlayers = false
	for p := range s.peers.all {
		s.addPlayer(p)
	}
}
