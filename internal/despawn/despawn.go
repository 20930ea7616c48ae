// Package despawn lets package systems tell an interp.Store the tick at which a
// container despawns, without adding to the store's exported API.
//
// The store embeds a [Queue] under an unexported name. A Queue has no exported
// field or method, so the store gains none, and only this package's functions
// can reach the queue.
package despawn

import (
	"cmp"
	"slices"
)

// Container is a container and the tick at which it despawns.
type Container[ID any] struct {
	ID   ID
	Tick float64
}

// Queue holds the containers that despawn before a store's next update.
type Queue[ID any] struct {
	pending []Container[ID]
	// announced holds the entities whose despawns have become known since then.
	announced []ID
}

// Store is any type that embeds a [Queue].
type Store[ID any] interface{ despawnQueue() *Queue[ID] }

func (q *Queue[ID]) despawnQueue() *Queue[ID] { return q } //nolint:unused // Add calls it through Store

// Add asks the store's next update to leave a container's passengers where they
// are at a tick, and then to clear the container.
func Add[ID any](store Store[ID], id ID, tick float64) {
	q := store.despawnQueue()
	q.pending = append(q.pending, Container[ID]{id, tick})
}

// Take empties the queue, and returns its containers in the order of their
// ticks. The next [Add] reuses the slice.
func Take[ID any](q *Queue[ID]) []Container[ID] {
	taken := q.pending
	q.pending = taken[:0]
	slices.SortStableFunc(taken, func(a, b Container[ID]) int { return cmp.Compare(a.Tick, b.Tick) })
	return taken
}
