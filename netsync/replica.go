package netsync

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Spawn says how an entity is replicated. The zero value, and nil, work.
type Spawn struct {
	// ID is the network id, below 2^53. Zero takes the next free one.
	ID uint64
	// Kind, of up to 255 bytes, and Data, of up to 64 kB, tell a client what
	// to draw. It gets them each time the entity comes into sight.
	Kind string
	Data []byte
	// Owner is the client that moves the entity, or nil for the server.
	Owner *Peer
	// Always sends the entity to every client, wherever it is.
	Always bool
}

// replica is the server's record of one replicated entity.
type replica struct {
	entity ecs.Entity
	id     uint64
	index  int32
	kind   string
	data   []byte
	always bool
	// dead lasts from its removal to the end of the next send.
	dead bool
	// leftAt is the latest tick at which any client was told to despawn it.
	leftAt float64

	// last is its newest waypoint, and version counts them. pending are those
	// since the last send.
	last    wire.Point
	version int
	pending []wire.Point
	// crowded says that last is too soon after keptTick, the tick of the one before, to keep if another comes.
	crowded  bool
	keptTick float64
	// container is that of last. previous is the one before, which clients need
	// until they have drawn the crossing.
	container, previous *replica
	crossedAt           float64
	// carries says that it has been a container, and so needs a fine rotation.
	carries      bool
	teleport     bool    // its next waypoint is one
	teleportedIn float64 // the tick in which the last one was taken
	forwarded    bool
	faulty       bool // its pose was bad, and that has been logged
	values       []stamped

	owner *Peer
	// epoch tells one grant from the next, and used says that a client may have
	// sent poses under it.
	epoch uint64
	used  bool
	// ownedFrom is the tick from which its owner no longer draws it.
	ownedFrom float64
	// handing says that the next send takes the pose that authority changes at.
	// announce says that the owner has yet to be told, and confirmed that it has answered.
	handing, announce, confirmed bool
	// giver is the former owner, whose last poses still count until givenBy.
	giver   *Peer
	givenBy float64
	// unplaced hides a relay's player from the others until its first pose.
	unplaced bool
}

// Replicate starts to send an entity to the clients that can see it, and
// returns its network id. What is sent is its Transform, or its local pose if
// its Container is replicated too, with any Velocity and variables. It may
// have variables alone. Removing it from the world despawns it.
//
// Replicate changes no components, so it can be called inside a query.
func (s *Server) Replicate(e ecs.Entity, spawn *Spawn) (uint64, error) {
	if spawn == nil {
		spawn = &Spawn{}
	}
	holder := s.byID[spawn.ID]
	switch {
	case !s.alive(e):
		return 0, fmt.Errorf("entity %v is not alive", systems.ID(e))
	case s.byEntity[e] != nil:
		return 0, fmt.Errorf("entity %v is already replicated", systems.ID(e))
	case spawn.ID >= wire.MaxID:
		return 0, fmt.Errorf("network id is %d: it must be below 2^53", spawn.ID)
	case holder != nil && s.alive(holder.entity):
		return 0, fmt.Errorf("network id %d is taken by entity %v", spawn.ID, systems.ID(holder.entity))
	case len(s.replicas)-len(s.free) >= wire.MaxSlots:
		return 0, fmt.Errorf("a server replicates at most %d entities", wire.MaxSlots)
	}
	if err := checkPayload("the kind", spawn.Kind, spawn.Data); err != nil {
		return 0, err
	}
	if err := s.checkOwner(spawn.Owner); err != nil {
		return 0, err
	}
	if holder != nil {
		s.drop(holder)
	}
	r := &replica{
		entity: e, id: spawn.ID, kind: spawn.Kind, data: slices.Clone(spawn.Data), always: spawn.Always,
		teleportedIn: math.Inf(-1), leftAt: s.lastLeftAt,
	}
	if r.id == 0 {
		r.id, r.leftAt = s.nextID(), math.Inf(-1)
	}
	if n := len(s.free); n > 0 {
		r.index, s.free = s.free[n-1], s.free[:n-1]
	} else {
		r.index, s.replicas = int32(len(s.replicas)), append(s.replicas, nil)
		s.interest.spots = append(s.interest.spots, spot{})
	}
	s.replicas[r.index], s.byID[r.id], s.byEntity[e] = r, r, r
	s.hand(r, spawn.Owner)
	return r.id, nil
}

func (s *Server) nextID() uint64 {
	for s.lastID++; s.byID[s.lastID] != nil; s.lastID++ {
	}
	return s.lastID
}

// Forget despawns an entity for every client, and leaves it in the world.
func (s *Server) Forget(e ecs.Entity) {
	if r := s.byEntity[e]; r != nil {
		s.drop(r)
	}
}

func (s *Server) drop(r *replica) {
	r.dead = true
	delete(s.byID, r.id)
	delete(s.byEntity, r.entity)
	if r.owner != nil {
		r.owner.disown(r)
	}
}

// Entity returns the living entity that has a network id.
func (s *Server) Entity(id uint64) (ecs.Entity, bool) {
	if r := s.byID[id]; r != nil && s.alive(r.entity) {
		return r.entity, true
	}
	return ecs.Entity{}, false
}

// ID returns a replicated entity's network id.
func (s *Server) ID(e ecs.Entity) (uint64, bool) {
	if r := s.byEntity[e]; r != nil && s.alive(e) {
		return r.id, true
	}
	return 0, false
}

func (s *Server) replica(e ecs.Entity) (*replica, error) {
	if r := s.byEntity[e]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("entity %v is not replicated: call Replicate first", systems.ID(e))
}

// Teleport says that the pose which the game has written is a jump, not a move.
// An owner is put there too, and its poses that were in flight are dropped.
func (s *Server) Teleport(e ecs.Entity) error {
	r, err := s.replica(e)
	if err != nil {
		return err
	}
	if r.teleport, r.giver = true, nil; r.owner != nil {
		r.grant()
	}
	return nil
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
	r, err := s.replica(e)
	if err != nil {
		return err
	}
	if r.owner != nil {
		return fmt.Errorf("entity %v has an owner, whose poses are sent", systems.ID(e))
	}
	if r.version > 0 && w.Tick == r.last.Tick() {
		r.forwarded = true // a source that takes over starts from what was last sent
		return nil
	}
	absolute := *w
	var container *replica
	if w.Container != (interp.ID{}) {
		if container, err = s.replica(systems.Entity(w.Container)); err != nil {
			return fmt.Errorf("the container of entity %v: %w", systems.ID(e), err)
		}
	} else if w.Marks&interp.Absolute == 0 {
		absolute.Position = w.Position.Sub(s.system.Origin())
	}
	if err := s.take(r, &absolute, container); err != nil {
		return fmt.Errorf("entity %v: %w", systems.ID(e), err)
	}
	r.forwarded = true
	return nil
}
