package mesh

import (
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
)

// firstMeshID is below every id that [Worker.Replicate] gives out, and above those that a server counts up.
const firstMeshID = 1 << 32

// nextID returns an id that nothing else in the mesh has, or 0 if this run has used all of its own.
func (w *Worker) nextID() uint64 {
	if w.spawned == math.MaxUint32 {
		return 0
	}
	w.spawned++
	return w.self.boot<<32 | uint64(w.spawned)
}

// identity is what an entity keeps from worker to worker.
type identity struct {
	ID uint64 `json:"id"`
	// Epoch counts its handovers.
	Epoch  uint64 `json:"epoch"`
	Kind   string `json:"kind,omitempty"`
	Data   []byte `json:"data,omitempty"`
	Always bool   `json:"always,omitempty"`
}

// labelRoom is more than a label adds to an identity's data.
const labelRoom = 16

// label is the payload of an entity's keyframe.
func (i *identity) label() []byte {
	flags := i.Epoch << 1
	if i.Always {
		flags |= 1
	}
	return append(appendNumbers(nil, flags), i.Data...)
}

func readLabel(m *wire.Message) (identity, bool) {
	f := fieldReader{rest: m.Data}
	flags := f.number(wire.MaxID)
	ok := !f.bad && m.ID < wire.MaxID && len(f.rest) <= wire.MaxData-labelRoom
	return identity{m.ID, flags >> 1, m.Name, f.rest, flags&1 != 0}, ok
}

// source is an entity that this worker simulates.
type source struct {
	identity
	entity ecs.Entity
	// revision is that of the entity's record, or 0 if this worker holds none.
	revision uint64
	// arrival is set, and has the revision, until the record that brought the entity has been emptied.
	arrival *arrival
	pinned  bool
	// arrivedIn is the cell in which it was handed to this worker, if its Epoch is above 0.
	arrivedIn cell
	// retryAt is the step before which a failed handover is not tried again.
	retryAt int64
	// launchedIn is the step in which a step function spawned it, or 0.
	launchedIn int64

	// index is the entity's in the server's sender, once that has a point of it.
	index send.Index

	// The entity has a slot in its cell's writer. introduced says that the cell's
	// readers have been sent its label, and inStep that they can read its next update.
	writer             *cellWriter
	slot               int
	introduced, inStep bool
	// placed is the last that they were sent of it, while it rides in a container that they do not have.
	placed *wire.Point
	// holdings is what they have of its components.
	holdings []send.Holding
}
