package ecs

import arche "github.com/mlange-42/arche/ecs"

type (
	// Arche is arche's world, which systems are handed.
	Arche = arche.World
	// Entity is arche's entity.
	Entity = arche.Entity
	// ID is arche's component id.
	ID = arche.ID
	// Mask is arche's set of components.
	Mask = arche.Mask
	// Query is arche's query.
	Query = arche.Query
	// Filter is arche's filter.
	Filter = arche.Filter
)

// ComponentID returns the id of the component T, and registers it if need be.
func ComponentID[T any](w *Arche) ID { return arche.ComponentID[T](need(w)) }

// need returns the world, which may not be nil.
func need(w *Arche) *Arche {
	if w == nil {
		panic("ecs: the world is nil: pass the Arche of a World from NewWorld, or an arche world of your own")
	}
	return w
}

// All returns a filter for the entities that have every one of the components.
func All(ids ...ID) Mask { return arche.All(ids...) }
