package netsync

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// SetOwner hands an entity to a client, or with nil to the server. While a
// client owns it, the server writes that client's newest pose to its Transform
// or Container, and what the game writes there counts only with [Server.Teleport].
//
// The server carries on at once from the last pose that it has. A new owner
// carries on from where the old one stopped, when it has drawn that, and the
// entity rests until then.
func (s *Server) SetOwner(e ecs.Entity, owner *Peer) error {
	r, err := s.replica(e)
	if err != nil || r.owner == owner {
		return err
	}
	if err := s.checkOwner(owner); err != nil {
		return err
	}
	s.hand(r, owner)
	return nil
}

// Owner returns the client that moves an entity, or nil.
func (s *Server) Owner(e ecs.Entity) *Peer {
	if r := s.byEntity[e]; r != nil {
		return r.owner
	}
	return nil
}

func (s *Server) checkOwner(p *Peer) error {
	switch {
	case p == nil:
	case p.server != s:
		return errors.New("the peer is another server's")
	case p.gone:
		return errGone
	case len(p.owned) >= s.config.Limits.Owned:
		return fmt.Errorf("peer %d already owns %d entities: raise Limits.Owned", p.id, len(p.owned))
	}
	return nil
}

func (s *Server) hand(r *replica, owner *Peer) {
	r.giver = nil
	if old := r.owner; old != nil {
		if owner != nil && old.moves(r) {
			r.giver, r.givenBy = old, s.tick()+old.ticksToHear()
		}
		old.disown(r)
		old.released, r.handing, r.unplaced = append(old.released, r), true, false
	}
	if r.owner = owner; owner != nil {
		owner.owned, owner.changed, r.forwarded = append(owner.owned, r), true, false
		r.ownedFrom = math.Inf(1)
		r.grant()
	}
}

func (p *Peer) disown(r *replica) {
	if s := p.server; s.config.History > 0 {
		p.moved = append(p.moved, departure{r.entity, span{r.ownedFrom, max(s.tick(), r.last.Tick()) + p.ticksToHear()}})
	}
	p.owned = slices.DeleteFunc(p.owned, func(o *replica) bool { return o == r })
	r.owner, p.changed = nil, true
}

// moves reports whether the client's poses for an entity count now. A handover
// or a teleport may have crossed them on the way.
func (p *Peer) moves(r *replica) bool {
	return p.server.alive(r.entity) && (r.giver == p || r.owner == p && r.confirmed && (!r.handing || r.unplaced))
}

// ticksToHear is how long after a change the client's answer to it may come. The
// round trip is bounded, since a client can make its own as long as it likes.
func (p *Peer) ticksToHear() float64 {
	s := p.server
	return s.ticks(min(p.roundTrip(), time.Second)+p.offset) + float64(p.lane.every) + p.restamp.Interval()*s.time.TickRate
}

// grant starts a new epoch at the pose that the entity has at the next send.
// The owner's poses are dropped until it shows that it has heard.
func (r *replica) grant() {
	if r.used {
		r.epoch++
	}
	r.used, r.handing, r.announce, r.confirmed = false, true, true, r.epoch == 0
}

// announce tells the client of what it has gained and lost.
func (p *Peer) announce() {
	s := p.server
	for _, r := range p.released {
		if r.dead {
			continue
		}
		// The client has moved on from the last pose that it sent, and is still
		// moving until it hears. It rejoins the path that much further along.
		rejoin := wire.RoundTick(r.last.Tick() + p.ticksToHear())
		e := entry{message: &wire.Message{Type: wire.TypeDisown, ID: r.id, Tick: rejoin}}
		if i := p.slotOf(r); i >= 0 {
			e.slot, e.serial = int32(i), p.notes[i].serial
		}
		p.journal.add(e)
	}
	p.released = nil
	for _, r := range p.owned {
		if !r.announce || r.handing {
			continue
		}
		if i := p.slotOf(r); i >= 0 {
			m := &wire.Message{Type: wire.TypeOwn, ID: r.id, Seq: r.epoch, Tick: s.tick()}
			if r.version > 0 {
				s.precision.Restore(&r.last, m)
			}
			p.journal.add(entry{message: m, slot: int32(i), serial: p.notes[i].serial})
			r.announce, r.used, r.ownedFrom = false, true, min(r.ownedFrom, m.Tick)
		}
	}
}

func (p *Peer) first() ecs.Entity {
	for _, r := range p.owned {
		if p.server.alive(r.entity) {
			return r.entity
		}
	}
	return ecs.Entity{}
}

// addPlayer gives a relay's new client its entity, at the absolute origin.
func (s *Server) addPlayer(p *Peer) {
	e := s.world.NewEntity(s.transformID)
	*s.transform(e) = components.Transform{Position: s.system.Origin(), Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1}}
	if _, err := s.Replicate(e, &Spawn{ID: p.id, Kind: "player", Owner: p}); err != nil {
		s.world.RemoveEntity(e)
		p.Kick(err.Error())
		return
	}
	p.player = s.byEntity[e]
	p.player.unplaced, p.player.leftAt = true, math.Inf(-1) // its id is new
}
