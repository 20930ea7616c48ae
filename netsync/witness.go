package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
)

// This file decides who sees a life that ends before a send has found it in their
// sight, as a projectile's may. The interest map knows only the living.

// maxJudged bounds the newborns that ServerConfig.Visible is asked about between two
// sends. Each costs a pass over the peers, and a level that loads brings many.
const maxJudged = 4096

// judgeNewborn is [Server.judge] for an entity that may yet be removed unannounced.
func (s *Server) judgeNewborn(where replica.Whereabouts) {
	if len(s.witnesses) < maxJudged {
		s.judge(where)
	}
}

// judge asks ServerConfig.Visible about an entity while that is still alive.
func (s *Server) judge(where replica.Whereabouts) {
	if s.config.Visible == nil || where.Always || s.judging {
		return
	}
	s.judging = true // the hook may emit
	defer func() { s.judging = false }()
	var witnesses []*Peer
	for p := range s.peers.all {
		if p.near(&where) && !p.reader.Slots.Has(where.Entity) && p.viewer.Allows(where.Entity) {
			witnesses = append(witnesses, p)
		}
	}
	s.witnesses[where.Entity] = witnesses
}

func (p *Peer) near(where *replica.Whereabouts) bool {
	radius, x, y := p.server.config.Radius, where.X-p.viewer.X, where.Y-p.viewer.Y
	return radius == 0 || !where.Placed || x*x+y*y <= radius*radius
}

// witnessed reports whether the client may see an entity as it was noted.
func (p *Peer) witnessed(where *replica.Whereabouts) bool {
	s := p.server
	return where.Always || p.near(where) && (s.config.Visible == nil || slices.Contains(s.witnesses[where.Entity], p))
}

// wouldSee reports whether the next send would show the client an entity that has had
// an event. It does not touch the world.
func (p *Peer) wouldSee(i send.Index) bool {
	where, ok := p.server.replicas.Noted(i)
	return ok && p.witnessed(&where)
}

// glimpses appends the removed entities that the client has not seen and is to see,
// and pins the containers that they need.
func (p *Peer) glimpses(list []send.Index) []send.Index {
	s, removed := p.server, p.server.replicas.Removed()
	for n := range removed {
		where := &removed[n]
		full := p.reader.Slots.Len()+len(list) >= p.viewer.Limit
		if !p.witnessed(where) || p.reader.Slots.Has(where.Entity) || full && !where.Always {
			continue
		}
		list = append(list, where.Entity)
		if s.places.Presence(where.Container) != interest.Hidden {
			s.pinned = append(s.pinned, where.Container)
		}
	}
	return list
}
