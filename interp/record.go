package interp

// ref is a record's place in the log: its page above pageBits, and its slot
// below. Page 0 does not exist, so the zero ref is no record.
type ref uint32

// record is a waypoint as the log holds it, in one cache line. The kernel loads
// position and tick as one vector.
type record struct {
	// position is absolute in the world, and local in a container.
	position vec
	tick     float64
	rotation narrowQuat
	// next and prev link an entity's records by tick. The prev of its oldest
	// record is stale.
	next, prev ref
	space      space
}

// space packs a record's container and marks into a word, so that one masked
// comparison tells whether two records are joined by a plain line: the index in
// bits 0 to 23, the marks in 24 to 31 and the generation above.
type space uint64

const marksShift = 24

const (
	// converted marks a record that a crossing wrote. It takes the bit of
	// Absolute, which no record needs.
	converted = Absolute
	// detached marks the record with which a passenger was left behind by its container.
	detached = converted | Rest
	// spinning marks a record that may be reached by more than the short turn.
	spinning = Absolute << 1

	motionMarks = HasVelocity | HasAngularVelocity | WorldVelocity
	storedMarks = Teleport | Rest | HasScale | motionMarks

	containerBits = ^space(0xff << marksShift)
)

func spaceOf(container ID, marks Marks) space {
	return space(container.Index) | space(marks)<<marksShift | space(container.Generation)<<32
}

func (r *record) marks() Marks     { return Marks(r.space >> marksShift) }
func (r *record) has(m Marks) bool { return r.marks()&m != 0 }
func (r *record) container() ID {
	return ID{uint32(r.space) & MaxIndex, uint32(r.space >> 32)}
}

func (r *record) sharesSpace(other *record) bool { return (r.space^other.space)&containerBits == 0 }

func (r *record) quat() quat { return r.rotation.quat() }

// set writes everything but the links.
func (r *record) set(tick float64, p vec, q quat, s space) {
	r.position = p
	r.tick = tick
	r.space = s
	r.rotation.set(q)
}

// motion is what a waypoint reported, per second.
type motion struct{ linear, angular vec }
