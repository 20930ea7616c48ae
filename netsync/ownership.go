package netsync

import (
	"errors"
	"fmt"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/interp"
)

// SetOwner hands an entity to a client, or with nil to the server. While a
// client owns it, the server writes that client's newest pose to its Transform
// or Container, and what the game writes there counts only with [Server.Teleport].
//
// The server carries on at once from the last pose that it has. A new owner
// carries on from where the old one stopped, when it has drawn that, and the
// entity rests until then.
func (s *Server) SetOwner(e ecs.Entity, owner *Peer) error {
	i, err := s.replicas.Require(e)
	if err != nil || s.Owner(e) == owner {
		return err
	}
	if err := s.checkOwner(owner, i); err != nil {
		return err
	}
	s.release(i)
	s.controls.StopEasing(i)
	s.hand(i, owner)
	s.sender.Components.Reassign(i)
	return nil
}

// Owner returns the client that moves an entity, or nil.
func (s *Server) Owner(e ecs.Entity) *Peer {
	if owner := s.replicas.Owner(s.replicas.Find(e)); owner != nil {
		return s.peers.byID[owner.ID]
	}
	return nil
}

// checkOwner says why a peer cannot own or control an entity, which is None if it is yet to be replicated.
func (s *Server) checkOwner(p *Peer, i send.Index) error {
	switch {
	case p == nil:
	case p.server != s:
		return errors.New("the peer is another server's")
	case p.gone:
		return errGone
	case p.moves(i):
	case p.holds() >= s.config.Limits.Owned:
		return fmt.Errorf("peer %d already owns or controls %d entities: raise Limits.Owned", p.ID(), p.holds())
	}
	return nil
}

// moves reports whether the client owns or controls an entity.
func (p *Peer) moves(i send.Index) bool {
	return p.server.replicas.Owner(i) == p.owner || p.controls(i)
}

// holds returns how many entities the client owns or controls.
func (p *Peer) holds() int {
	count := len(p.owner.Owned())
	for range p.controller.Entities {
		count++
	}
	return count
}

func (s *Server) hand(i send.Index, to *Peer) {
	var owner *replica.Owner
	if to != nil {
		owner = to.owner
	}
	s.replicas.Hand(i, owner)
}

func (s *Server) checkPose(owner *replica.Owner, e ecs.Entity, w *interp.Waypoint) bool {
	return s.config.CheckPose(s.peers.byID[owner.ID], e, w)
}

// addPlayer gives a relay's new client its entity, at the absolute origin.
func (s *Server) addPlayer(p *Peer) {
	e := s.world.NewEntity(s.replicas.World().TransformID)
	*s.replicas.World().Transform(e) = components.At(s.system.Origin())
	if err := s.replicas.Check(e, p.ID()); err != nil {
		s.world.RemoveEntity(e)
		p.Kick(err.Error())
		return
	}
	i := s.replicas.Add(e, replica.Spawn{ID: p.ID(), Kind: "player"})
	s.replicas.Hand(i, p.owner)
	s.replicas.AwaitFirstPose(i)
	p.player = e
}
