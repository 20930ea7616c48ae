package interp

// Most entities of a large world get their waypoints at the same ticks as their neighbours, and
// those waypoints have nothing but a pose. Such entities are taken out of the log, and kept in cohorts:
//
//  1. An update gathers a few of them at a time (cohort_join.go).
//  2. A waypoint for a member goes to its lane in the sheet of that tick (cohorts.go).
//  3. An update works out the time once for a whole cohort (cohort_mix.go), and blends its
//     sheets (cohort_draw.go). It reads 40 bytes of a waypoint, and no track.
//  4. A member that does anything else goes back to the log, just as if it had never left
//     (cohort_leave.go). So plan.go stays the one definition of motion.

import (
	"iter"
	"math/bits"
	"unsafe"
)

const (
	cohortBits = 6
	cohortSize = 1 << cohortBits
	// maxSheets bounds a cohort's sheets. Entities with more waypoints than that are in the log.
	maxSheets = 64
	// sheetSlots is how many of the log's slots hold one sheet's poses.
	sheetSlots = int32(unsafe.Sizeof(poses{}) / unsafe.Sizeof(record{}))
)

// laneSet has a bit for each of a cohort's places.
type laneSet uint64

func oneLane(lane int) laneSet { return 1 << (lane & (cohortSize - 1)) }

func (l laneSet) has(lane int) bool { return l&oneLane(lane) != 0 }
func (l laneSet) count() int        { return bits.OnesCount64(uint64(l)) }
func (l laneSet) first() int        { return bits.TrailingZeros64(uint64(l)) & (cohortSize - 1) }

func (l laneSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := l; rest != 0 && yield(rest.first()); {
			rest &= rest - 1
		}
	}
}

// poses has a pose for each lane, as a record holds it.
type poses struct {
	positions [cohortSize]vec
	rotations [cohortSize]narrowQuat
}

// blank zeroes a lane that has no pose. The kernel computes every lane, and stray bytes could be
// subnormal numbers, which are slow.
func (p *poses) blank(lane int) { p.positions[lane], p.rotations[lane] = vec{}, narrowQuat{} }

// A sheet is a cohort's waypoints for one tick.
type sheet struct {
	tick float64
	*poses
	// missing is the members that have no waypoint here yet. They have none in any later sheet.
	missing laneSet
	// touching is the members whose curve may meet a surface in the step into this sheet.
	touching laneSet
	// first is where the poses lie in the log.
	first ref
	// tested says that the step into this sheet has been through the stepTest for every member.
	tested bool
}

// point is one of a member's waypoints.
type point struct {
	tick     float64
	position vec
	rotation narrowQuat
}

// A cohort is up to 64 entities of one column, all in the world or all aboard, whose waypoints
// have the same ticks.
type cohort struct {
	// sheets is in the order of their ticks. Every member is in those that the last update drew from.
	sheets  []sheet
	members laneSet
	// berths is nil for a cohort in the world.
	berths *berths
	// shown is what the last update drew.
	shown moment
	// home is a row that all of its rows are near, so that they share cache lines.
	number, column, home int
	// wary is the members that have a reach of their own, and so are not guessed here.
	wary laneSet
	// reserved is the lanes of the members that have left in this round of the gathering, and in the one before.
	reserved [2]laneSet
	guessing

	// few is the memory of sheets for as long as that is short, so that one prefetch brings it all.
	few  [8]sheet
	rows [cohortSize]uint32
	ids  [cohortSize]ID
}

// berths says what each member rides in. A container's frame stays where it is for good.
type berths struct {
	containers [cohortSize]ID
	frames     [cohortSize]*frame
}

func (c *cohort) newest() *sheet { return &c.sheets[len(c.sheets)-1] }

// vacant returns the lanes that are free for anybody.
func (c *cohort) vacant() laneSet { return ^(c.members | c.reserved[0] | c.reserved[1]) }

func (c *cohort) container(lane int) ID {
	if c.berths == nil {
		return ID{}
	}
	return c.berths.containers[lane]
}

// open adds a sheet, which no member is in yet.
//
// The use of unsafe is sound because the slots are in one page, and neither records nor poses hold a pointer.
func (c *cohort) open(l *log, to *appender, tick float64) {
	first := l.takeRun(to, sheetSlots)
	added := sheet{tick: tick, poses: (*poses)(unsafe.Pointer(l.at(first))), missing: c.members, first: first}
	for lane := range (^c.members).all() {
		added.blank(lane)
	}
	c.sheets = append(c.sheets, added)
}

// lacking returns the first sheet that a member is not in, or else how many there are.
func (c *cohort) lacking(lane int) int {
	n := len(c.sheets)
	for c.sheets[n-1].missing.has(lane) {
		n--
	}
	return n
}

// fits says whether an entity's waypoints have the ticks of the sheets.
func (c *cohort) fits(trail []point) bool {
	if len(trail) != len(c.sheets) {
		return false
	}
	for i := range trail {
		if trail[i].tick != c.sheets[i].tick {
			return false
		}
	}
	return true
}

// add puts an entity whose waypoints fit into a lane.
func (c *cohort) add(lane int, id ID, row int, trail []point) {
	c.members |= oneLane(lane)
	c.ids[lane], c.rows[lane] = id, uint32(row)
	for i := range trail {
		c.sheets[i].positions[lane], c.sheets[i].rotations[lane] = trail[i].position, trail[i].rotation
	}
}

// trail appends a member's waypoints to a slice.
func (c *cohort) trail(lane int, points []point) []point {
	for i := range c.sheets[:c.lacking(lane)] {
		points = append(points, c.sheets[i].point(lane))
	}
	return points
}

func (h *sheet) fill(lane int, p vec, q quat) {
	h.positions[lane] = p
	h.rotations[lane].set(q)
	h.missing &^= oneLane(lane)
}

func (h *sheet) point(lane int) point { return point{h.tick, h.positions[lane], h.rotations[lane]} }

// remove takes a member out, and releases the sheets that only it was in.
func (c *cohort) remove(l *log, lane int) {
	others := ^oneLane(lane)
	c.members &= others
	c.wary &= others
	c.forget(lane)
	for i := range c.sheets {
		h := &c.sheets[i]
		h.touching &= others
		if h.missing.has(lane) {
			h.missing &= others
			h.blank(lane)
		}
	}
	for len(c.sheets) > 0 && c.newest().missing == c.members {
		l.releaseFrom(uint32(c.newest().first>>pageBits), sheetSlots)
		*c.newest() = sheet{}
		c.sheets = c.sheets[:len(c.sheets)-1]
	}
}

// dropOldest counts so many sheets as freed, by page, and forgets them.
func (c *cohort) dropOldest(count int, freed []int32) {
	for i := range c.sheets[:count] {
		freed[c.sheets[i].first>>pageBits] += sheetSlots
	}
	kept := copy(c.sheets, c.sheets[count:])
	clear(c.sheets[kept:])
	c.sheets = c.sheets[:kept]
	c.shown.from -= count
}
