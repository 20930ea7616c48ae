package send

import "github.com/driftless/driftless/internal/timeline"

// Secrecy says when an entity that comes into sight must not bring its earlier
// points, from which a client could learn where it hid. One that walks in over the
// edge of the radius has nothing to hide, and that saves two keyframes. Nor has one
// that was born since the last send, unless it has teleported.
type Secrecy struct {
	// Filtered says that the game decides what is seen, and so any entity may have hidden.
	Filtered bool
	// Step, if not zero, is the longest way that still counts as walking in.
	Step float64
	// Public reports whether every client sees an entity anyway.
	Public func(Index) bool
}

// secretBefore returns the tick from which the client is to get an entity's points.
// Those from before its id was free would move the id's last holder.
func (r *Reader) secretBefore(i Index, secrecy *Secrecy) timeline.Tick {
	if r.mayHaveHidden(i, secrecy) {
		return r.sender.Log.NewestTick(i)
	}
	return r.sender.Entities.IDFreeFrom(i)
}

func (r *Reader) mayHaveHidden(i Index, secrecy *Secrecy) bool {
	s := r.sender
	var newest Entry
	switch {
	case !secrecy.Filtered && secrecy.Step == 0 || secrecy.Public(i) || !s.Log.Newest(i, &newest):
		return false
	case s.Entities.list[i].teleportedIn == timeline.NoSnapshot && s.Newborn(i):
		return false
	case secrecy.Filtered:
		return true
	}
	var recent recentPoints
	recent.read(&r.group.stream, i)
	for p := range recent.count {
		earlier := recent.at(p)
		if earlier.Container != newest.Container || s.precision.Position(&earlier.Point).Sub(s.precision.Position(&newest.Point)).Len() > secrecy.Step {
			return true
		}
	}
	return false
}
