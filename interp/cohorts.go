package interp

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"
)

// seat says where an entity is among the cohorts, or where it last was.
type seat struct {
	generation uint32
	// place has the cohort's number above cohortBits and the lane below. seated is set in it for a member.
	place uint32
}

const seated = 1 << 31

func (s seat) isMember() bool { return s.place >= seated }
func (s seat) cohort() int    { return int(s.place &^ seated >> cohortBits) }
func (s seat) lane() int      { return int(s.place % cohortSize) }

// An intake is what a push needs of a cohort's newest sheet. They all lie side by side, so that pushes
// in any order find them in the cache.
type intake struct {
	tick  float64
	poses *poses
	// waiting is the members that are missing from this sheet alone, and late those that are missing from
	// the one before too. Together they are what missing points to.
	waiting, late laneSet
	missing       *laneSet
	berths        *berths
}

func (c *cohort) intake() intake {
	if len(c.sheets) < 2 {
		return intake{}
	}
	h, late := c.newest(), c.sheets[len(c.sheets)-2].missing
	return intake{h.tick, h.poses, h.missing &^ late, late, &h.missing, c.berths}
}

// fill writes a lane that is waiting. It reads nothing of the sheet, whose lines are seldom in the cache.
//
// The use of unsafe is sound because the offsets are within the poses. It spares a nil check, which is a read.
func (in *intake) fill(lane int, p vec, q quat) {
	lane &= cohortSize - 1
	*(*vec)(unsafe.Add(unsafe.Pointer(in.poses), uintptr(lane)*unsafe.Sizeof(p))) = p
	(*narrowQuat)(unsafe.Add(unsafe.Pointer(in.poses), unsafe.Offsetof(in.poses.rotations)+uintptr(lane)*unsafe.Sizeof(narrowQuat{}))).set(q)
	in.waiting &^= oneLane(lane)
	*in.missing = in.waiting | in.late
}

// cohorts holds a store's cohorts.
type cohorts struct {
	// list is by number. A cohort with no members is unused, and its number is in unused.
	list   []*cohort
	unused []int
	// order has them all as they are best drawn: by column, and then by home. It is stale once one has been founded.
	order []*cohort
	stale bool
	// intakes is by number too, and is kept up with every change to a cohort's sheets.
	intakes []intake
	// seats is by entity index, and ends after the highest that has been a member.
	seats   []seat
	members int
	// appender takes the sheets.
	appender appender
	// copies holds the stores in which a member's waypoints are read: see [Store.borrow].
	copies *sync.Pool
}

// of returns the cohort and the lane of a member.
func (cs *cohorts) of(index uint32) (*cohort, int) {
	at := cs.seats[index]
	return cs.list[at.cohort()], at.lane()
}

func (cs *cohorts) inOrder() []*cohort {
	if cs.stale {
		cs.stale = false
		slices.SortFunc(cs.order, func(a, b *cohort) int { return cmp.Or(a.column-b.column, a.home-b.home, a.number-b.number) })
	}
	return cs.order
}

// formerSeat returns where an index last was, if that lane is free. Going back there keeps a cohort's
// lanes in the order of its rows and its batches.
func (cs *cohorts) formerSeat(index uint32) (*cohort, int) {
	if int(index) < len(cs.seats) {
		if c, lane := cs.of(index); !c.members.has(lane) {
			return c, lane
		}
	}
	return nil, 0
}

// found starts a cohort with a sheet for each of an entity's waypoints.
func (cs *cohorts) found(l *log, r *rules, column, home int, aboard bool, trail []point, tick float64) *cohort {
	if len(cs.unused) == 0 {
		cs.unused = append(cs.unused, len(cs.list))
		cs.list, cs.intakes = append(cs.list, &cohort{}), append(cs.intakes, intake{})
		cs.order = append(cs.order, cs.list[len(cs.list)-1])
	}
	if cs.copies == nil {
		cs.copies = &sync.Pool{}
	}
	cs.stale = true
	number := cs.unused[len(cs.unused)-1]
	cs.unused = cs.unused[:len(cs.unused)-1]
	c := cs.list[number]
	*c = cohort{number: number, column: column, home: home, berths: c.berths, guessing: guessing{guesses: c.guesses}}
	c.sheets = c.few[:0]
	if !aboard {
		c.berths = nil
	} else if c.berths == nil {
		c.berths = &berths{}
	}
	for i := range trail {
		c.open(l, &cs.appender, trail[i].tick)
	}
	c.momentAt(r, tick, &c.shown)
	for i := range c.sheets[:c.shown.last()+1] {
		c.sheets[i].tested = true
	}
	return c
}

// seat notes that an entity has been added to a cohort.
func (cs *cohorts) seat(id ID, number, lane int) {
	lengthen(&cs.seats, int(id.Index)+1)
	cs.seats[id.Index] = seat{id.Generation, seated | uint32(number<<cohortBits|lane)}
	cs.members++
	cs.intakes[number] = cs.list[number].intake()
}

// remove takes a member out of its cohort.
func (cs *cohorts) remove(l *log, index uint32) {
	c, lane := cs.of(index)
	c.remove(l, lane)
	cs.seats[index].place &^= seated
	cs.members--
	cs.intakes[c.number] = c.intake()
	if c.members == 0 {
		cs.unused = append(cs.unused, c.number)
	}
}

// seatOf returns the zero seat for an entity that has never had one.
func (cs *cohorts) seatOf(id ID) seat {
	if int(id.Index) < len(cs.seats) && cs.seats[id.Index].generation == id.Generation {
		return cs.seats[id.Index]
	}
	return seat{}
}

func (in *intake) awaits(lane int, tick float64) bool { return in.tick == tick && in.waiting.has(lane) }

func (in *intake) isIn(container ID, lane int) bool {
	if in.berths == nil {
		return container == ID{}
	}
	return in.berths.containers[lane] == container
}

// held returns how many waypoints the cohorts hold, and how many of the log's slots they take up.
func (cs *cohorts) held() (waypoints, slots int) {
	for _, c := range cs.list {
		for i := range c.sheets {
			waypoints += (c.members &^ c.sheets[i].missing).count()
		}
		slots += len(c.sheets) * int(sheetSlots)
	}
	return waypoints, slots + int(cs.appender.room())
}
