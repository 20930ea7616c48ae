// Package lifetime samples a store of past waypoints in which containers may
// have ended. A store itself knows no lifetimes.
package lifetime

import "github.com/driftless/driftless/interp"

// Sample is [interp.Store.Sample], except that a passenger whose container had
// ended by the tick is left at its last world pose, as a client leaves it.
//
// endOf returns the tick at which a container ends: +Inf for one that has not, and
// -Inf for one whose waypoints are gone.
func Sample(store *interp.Store, id interp.ID, tick float64, endOf func(interp.ID) float64) interp.Sample {
	sample, _ := sampleAtDepth(store, id, tick, endOf, 0)
	return sample
}

// sampleAtDepth also reports whether any container around the entity had ended.
func sampleAtDepth(store *interp.Store, id interp.ID, tick float64, endOf func(interp.ID) float64, depth int) (interp.Sample, bool) {
	sample := store.Sample(id, tick)
	// Containers that cross into each other can be placed and yet form a cycle.
	if sample.State == interp.Hidden || sample.Container == (interp.ID{}) || depth == interp.MaxDepth {
		return sample, false
	}
	pose := sample.Transform.Pose()
	if end := endOf(sample.Container); tick >= end {
		if last := store.Sample(id, end); last.State != interp.Hidden {
			pose = last.Transform.Pose()
		}
		sample.Container, sample.State = interp.ID{}, interp.Resting
	} else if outer, ended := sampleAtDepth(store, sample.Container, tick, endOf, depth+1); ended {
		pose = outer.Transform.Pose().Place(sample.Local)
	} else {
		return sample, false
	}
	sample.Transform.Position, sample.Transform.Rotation = pose.Position, pose.Rotation
	return sample, true
}
