package ecs

import "fmt"

// Get returns an entity's component T, or nil if it has none or is not alive in
// this world. The pointer is stale once any entity or component is added or removed.
//
// A handle is only two numbers, so one from another world, or from before a reset,
// names this world's entity if that has the same two.
//
// It looks the type up on each call, and arche does not allow a type's first use
// in a world to be inside a query. A loop over many entities is faster with
// a query, such as those of arche's package generic.
func Get[T any](w *Arche, e Entity) *T {
	if !alive(need(w), e) {
		return nil
	}
	return (*T)(w.GetUnchecked(e, ComponentID[T](w)))
}

// Set writes an entity's component T, and adds it first if need be, which arche
// does not allow inside a query. arche's listeners see the value. It panics if the
// entity is not alive in this world.
func Set[T any](w *Arche, e Entity, value T) {
	if !alive(need(w), e) {
		panic(fmt.Sprintf("ecs: cannot set a component of entity %v: it has been removed, is from before a reset, or is another world's", e))
	}
	id := ComponentID[T](w)
	if w.HasUnchecked(e, id) {
		*(*T)(w.GetUnchecked(e, id)) = value
		return
	}
	w.AddFn(e, func(Entity) { *(*T)(w.GetUnchecked(e, id)) = value }, id)
}

// alive takes any handle. arche's Alive panics for an index that it has not given
// out, and is true for the generation that a free index will have next, whose
// components it then panics for.
func alive(w *Arche, e Entity) (ok bool) {
	defer func() { _ = recover() }()
	if !w.Alive(e) {
		return false
	}
	w.HasUnchecked(e, ID{})
	return true
}
