package ecs

// Get returns an entity's component T, or nil if it has none or is not alive.
// The pointer is stale once any entity or component is added or removed.
//
// It looks the type up on each call, and arche does not allow a type's first use
// in a world to be inside a query. A loop over many entities is faster with
// a query, such as those of arche's package generic.
func Get[T any](w *Arche, e Entity) *T {
	if !w.Alive(e) {
		return nil
	}
	return (*T)(w.GetUnchecked(e, ComponentID[T](w)))
}

// Set writes an entity's component T, and adds it first if need be, which arche
// does not allow inside a query. It panics if the entity is not alive.
func Set[T any](w *Arche, e Entity, value T) {
	id := ComponentID[T](w)
	if !w.Has(e, id) {
		w.Add(e, id)
	}
	*(*T)(w.Get(e, id)) = value
}
