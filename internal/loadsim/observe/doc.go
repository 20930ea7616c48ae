// Package observe holds what one client draws against the truth, frame by frame, and finds the worst moments.
//
// The truth is an entity's [Path], where the caller knows it. Otherwise it is hindsight: the path that
// the entity's waypoints give once they have all come. So a run of any game can be observed, and so can a
// recording.
//
// In each frame the [Observer] has a watch look at each entity (watch.go), and the pulse say whether the screen
// has had anything new (pulse.go). The finder joins frames with trouble into moments (finder.go).
package observe
