package interp

// State says how an entity's pose came about.
type State uint8

const (
	// Hidden has no pose: there is no waypoint, or a container is missing.
	Hidden State = iota
	// Interpolated lies between two waypoints, or on one.
	Interpolated
	// Extrapolated has run out of waypoints and moves on by its velocity.
	Extrapolated
	// Held has no waypoint to move towards and stands still.
	Held
	// Resting has said that it stopped.
	Resting
	// Paused is not being drawn, at the game's request.
	Paused
)

// String returns the state's name in lower case.
func (s State) String() string {
	return nameOf(uint8(s), "hidden", "interpolated", "extrapolated", "held", "resting", "paused")
}

func nameOf(n uint8, names ...string) string {
	if int(n) < len(names) {
		return names[n]
	}
	return "unknown"
}
