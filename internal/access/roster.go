package access

import (
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/ecs"
)

// Roster is a resource that lists a world's systems of the type S, in the order
// in which they joined. A reset of the world drops it, so each system joins again
// when it notices the reset.
type Roster[S comparable] struct{ Members []S }

// RosterOf returns the world's roster, and makes it if there is none.
func RosterOf[S comparable](w *ecs.Arche) *Roster[S] {
	id := arche.ResourceID[Roster[S]](w)
	if !w.Resources().Has(id) {
		w.Resources().Add(id, &Roster[S]{})
	}
	return w.Resources().Get(id).(*Roster[S])
}

// Join lists a system, unless it is listed.
func (r *Roster[S]) Join(system S) {
	if !slices.Contains(r.Members, system) {
		r.Members = append(r.Members, system)
	}
}

// Leave takes a system off the list.
func (r *Roster[S]) Leave(system S) {
	r.Members = slices.DeleteFunc(r.Members, func(member S) bool { return member == system })
}

// SystemOf returns the first system of the type S that serves a world. An
// InterpolationSystem does from its Initialize until its Finalize.
func SystemOf[S comparable](w *ecs.Arche) (system S, ok bool) {
	if members := RosterOf[S](w).Members; len(members) > 0 {
		return members[0], true
	}
	return system, false
}
