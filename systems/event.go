package systems

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
)

// EventType says what happened.
type EventType uint8

const (
	// Emitted is an event of the game's own, with a name and a payload.
	Emitted EventType = iota
	// Spawned says that an entity has appeared. Name is its kind and Data its
	// payload. If it has a pose, it now has a Transform and a Container.
	Spawned
	// Despawned says that an entity has gone. It has lost its Transform and its
	// Container, and the next update removes it from the world, so that the game
	// can still read components of its own.
	//
	// It waits for the next frame if this one lists the entity's spawn or an event
	// about it, so that this one has the entity at its final pose. If the same ID
	// also spawns again in this frame, it cannot wait, and the entity keeps its
	// Transform until it is removed.
	Despawned
	// Shifted says that Delta has been added to every Transform.
	Shifted
	// Updated says that a newer waypoint or value, for Tick, has arrived for an
	// entity that the game watches.
	Updated
	// Faulted says, in Err, what is wrong with an entity.
	Faulted
	// Granted says that this process has been given an entity to move. Name
	// is its kind.
	Granted
	// Revoked says that it has been taken away again.
	Revoked
	// Confirmed says that the server has had a predicted effect or projectile too. Data is the server's.
	Confirmed
	// Cancelled says that it has not. A projectile then despawns.
	Cancelled
)

// String returns the type's name in lower case.
func (t EventType) String() string {
	names := [...]string{"emitted", "spawned", "despawned", "shifted", "updated", "faulted", "granted", "revoked", "confirmed", "cancelled"}
	if int(t) < len(names) {
		return names[t]
	}
	return "unknown"
}

// Event is something that happened in a frame.
type Event struct {
	Type EventType
	// Tick is when it happens, on the timeline of the waypoints.
	Tick   float64
	Entity ecs.Entity
	// ID is the entity's network id. The system only passes it on.
	ID    uint64
	Name  string
	Data  []byte
	Delta mgl64.Vec3
	Err   error
	// Effect numbers a predicted effect or projectile, in each event about it. Otherwise it is 0.
	Effect uint64
}
