package netsync

import (
	"errors"
	"fmt"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// replicaHolder lets package mesh reach the replicated entities, and exports nothing.
type replicaHolder = replica.Holder

// Spawn says how an entity is replicated. The zero value, and nil, work.
type Spawn struct {
	// ID is the network id, below 2^53. Zero takes the next free one.
	ID uint64
	// Kind, of up to 255 bytes, and Data, of up to 64 KiB, tell a client what
	// to draw. It gets them each time the entity comes into sight.
	Kind string
	Data []byte
	// Owner is the client that moves the entity, or nil for the server.
	Owner *Peer
	// Always sends the entity to every client, wherever it is.
	Always bool
	// MoveRate says that the game moves the entity only so many times a second, at
	// least once. Clients then draw it smoothly, and its variables, events and despawn
	// with it, about one such interval later than the rest of the world. Zero is for an
	// entity that moves at every send. It does not count while a client owns the entity.
	MoveRate float64
}

// Replicate starts to send an entity to the clients that can see it, and
// returns its network id. What is sent is its Transform, or its local pose if
// its Container is replicated too, with any Velocity, variables and components
// (see [SendComponent]). An entity that has only variables or components needs no Transform.
// Removing an entity from the world despawns it.
//
// Replicate changes no components, so it can be called inside a query.
func (s *Server) Replicate(e ecs.Entity, spawn *Spawn) (uint64, error) {
	if spawn == nil {
		spawn = &Spawn{}
	}
	if err := s.replicas.Check(e, spawn.ID); err != nil {
		return 0, err
	}
	if err := checkPayload("the kind", spawn.Kind, spawn.Data); err != nil {
		return 0, err
	}
	if rate := spawn.MoveRate; !(rate == 0 || rate >= 1 && rate <= interp.MaxMagnitude) {
		return 0, fmt.Errorf("move rate is %v: it must be 1 or more, or 0 for an entity that moves at every send", rate)
	}
	if err := s.checkOwner(spawn.Owner, send.None); err != nil {
		return 0, err
	}
	i := s.replicas.Add(e, replica.Spawn{ID: spawn.ID, Kind: spawn.Kind, Data: spawn.Data, Always: spawn.Always, MoveRate: spawn.MoveRate})
	s.hand(i, spawn.Owner)
	return s.sender.Entities.ID(i), nil
}

// Forget despawns an entity for every client, and leaves it in the world.
func (s *Server) Forget(e ecs.Entity) {
	if i := s.replicas.Find(e); i != send.None {
		s.replicas.Drop(i)
	}
}

// Despawn removes an entity from the world, and has clients draw it up to the pose
// and the variables and components that it has now. If the game removes it by itself, with no event,
// they draw it up to the last send.
//
// Despawn cannot be called inside a query.
func (s *Server) Despawn(e ecs.Entity) error {
	i, err := s.replicas.Require(e)
	if err != nil {
		return err
	}
	if where, ok := s.replicas.Note(i); ok {
		s.judge(where)
	}
	if s.replicas.Living(i) {
		s.world.RemoveEntity(e)
	}
	s.replicas.Drop(i)
	return nil
}

// Entity returns the living entity that has a network id.
func (s *Server) Entity(id uint64) (ecs.Entity, bool) {
	if i := s.sender.Entities.Find(id); s.replicas.Living(i) {
		return s.replicas.Entity(i), true
	}
	return ecs.Entity{}, false
}

// ID returns a replicated entity's network id.
func (s *Server) ID(e ecs.Entity) (uint64, bool) {
	if i := s.replicas.Find(e); s.replicas.Living(i) {
		return s.sender.Entities.ID(i), true
	}
	return 0, false
}

// Teleport says that the pose which the game has written is a jump, not a move.
// An owner or a controller is put there too, and its poses that were in flight are dropped.
func (s *Server) Teleport(e ecs.Entity) error {
	i, err := s.replicas.Require(e)
	if err == nil && !s.controls.Teleport(i) {
		s.replicas.Teleport(i)
	}
	return err
}

// Forward sends a waypoint of an entity that this server itself interpolates,
// such as a neighbour's, in place of its Transform. Clients then draw the path
// that its source sent, with no second buffer. Ticks are this server's. They
// must ascend, and the newest should never be further behind a send than
// [ServerConfig.Lag].
//
// Once the entity loses its InterpolationComponent, its Transform is sent again
// and carries on from the last waypoint.
func (s *Server) Forward(e ecs.Entity, w *interp.Waypoint) error {
	if w == nil {
		return errors.New("the waypoint is nil")
	}
	i, err := s.replicas.Require(e)
	if err != nil {
		return err
	}
	if s.controls.Of(i) != nil {
		return fmt.Errorf("entity %v has a controller, whose commands move it", systems.ID(e))
	}
	s.controls.StopEasing(i)
	return s.replicas.Forward(i, w)
}
