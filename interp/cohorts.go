package interp

import (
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

func (s seat) cohort() int { return int(s.place &^ seated >> cohortBits) }
func (s seat) lane() int   { return int(s.place % cohortSize) }

// An intake is what a push needs of a cohort's newest sheet. They all lie side by side, so that pushes
// in any order find them in the cache.
type intake struct {
	tick  float64
	poses *poses
	// waiting is the members that are missing from this sheet alone, and late those that are missing from
	// the one before too. Together they are what missing points to.
	waiting, late laneSet
	missing       *laneSet
	containers    *[cohortSize]ID
}

func (c *cohort) intake() intake {
	if len(c.sheets) < 2 {
		return intake{}
	}
	h, late := c.newest(), c.sheets[len(c.sheets)-2].missing
	return intake{h.tick, h.poses, h.missing &^ late, late, &h.missing, c.containers}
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
	// intakes is by number too, and is kept up with every change to a cohort's sheets.
	intakes []intake
	// seats is by entity index, and ends after the highest that has been a member.
	seats   []seat
	members int
	// appender takes the sheets.
	appender appender
	// drawn has, for each column of this update, a 1 for each row that a cohort has drawn.
	drawn [][]byte
	// copies holds the stores in which a member's waypoints are read: see [Store.borrow].
	copies *sync.Pool
}

// of returns the cohort and the lane of a member.
func (cs *cohorts) of(index uint32) (*cohort, int) {
	at := cs.seats[index]
	return cs.list[at.cohort()], at.lane()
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
	}
	if cs.copies == nil {
		cs.copies = &sync.Pool{}
	}
	number := cs.unused[len(cs.unused)-1]
	cs.unused = cs.unused[:len(cs.unused)-1]
	c := cs.list[number]
	*c = cohort{number: number, column: column, home: home, containers: c.containers, guessing: guessing{guesses: c.guesses}}
	c.sheets = c.few[:0]
	if !aboard {
		c.containers = nil
	} else if c.containers == nil {
		c.containers = new([cohortSize]ID)
	}
	for i := range trail {
		c.open(l, &cs.appender, trail[i].tick)
	}
	c.shown = c.momentAt(r, tick)
	for i := range c.sheets[:c.shown.last()+1] {
		c.sheets[i].tested = true
	}
	return c
}

// seat notes that an entity has been added to a cohort.
func (cs *cohorts) seat(id ID, number, lane int) {
	if short := int(id.Index) + 1 - len(cs.seats); short > 0 {
		cs.seats = append(cs.seats, make([]seat, short)...)
	}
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

// awaiting returns the intake that waits for an entity's waypoint at a tick, or nil.
func (cs *cohorts) awaiting(id ID, tick float64) (*intake, int) {
	if int(id.Index) < len(cs.seats) {
		if at := cs.seats[id.Index]; at.place >= seated && at.generation == id.Generation {
			if in := &cs.intakes[at.cohort()]; in.tick == tick && in.waiting.has(at.lane()) {
				return in, at.lane()
			}
		}
	}
	return nil, 0
}

func (in *intake) isIn(container ID, lane int) bool {
	if in.containers == nil {
		return container == ID{}
	}
	return in.containers[lane%cohortSize] == container
}

// fitDrawn makes room to mark the rows of this update's columns.
func (cs *cohorts) fitDrawn(columns []Columns) {
	for len(cs.drawn) < len(columns) {
		cs.drawn = append(cs.drawn, nil)
	}
	for n := range columns {
		if short := len(columns[n].IDs) + blockSize - len(cs.drawn[n]); short > 0 {
			cs.drawn[n] = append(cs.drawn[n], make([]byte, short)...)
		}
	}
}

// drawnIn returns the marks of a column's rows, or nil if no cohort has made any.
func (cs *cohorts) drawnIn(column int) []byte {
	if cs.members == 0 {
		return nil
	}
	return cs.drawn[column]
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
