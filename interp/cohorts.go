package interp

import "sync"

// seat says where an entity is among the cohorts, or where it last was.
type seat struct {
	generation uint32
	// place has the cohort's number above cohortBits and the lane below. seated is set in it for a member.
	place uint32
}

const seated = 1 << 31

func (s seat) cohort() int { return int(s.place &^ seated >> cohortBits) }
func (s seat) lane() int   { return int(s.place % cohortSize) }

// cohorts holds a store's cohorts.
type cohorts struct {
	// list is by number. A cohort with no members is unused, and its number is in unused.
	list   []*cohort
	unused []int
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

// found starts a cohort with a sheet for each of an entity's waypoints, and returns its number.
func (cs *cohorts) found(l *log, r *rules, column int, aboard bool, trail []point, tick float64) int {
	if len(cs.unused) == 0 {
		cs.unused = append(cs.unused, len(cs.list))
		cs.list = append(cs.list, &cohort{})
	}
	if cs.copies == nil {
		cs.copies = &sync.Pool{}
	}
	number := cs.unused[len(cs.unused)-1]
	cs.unused = cs.unused[:len(cs.unused)-1]
	c := cs.list[number]
	*c = cohort{column: column, containers: c.containers, guessing: guessing{guesses: c.guesses}}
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
	return number
}

// seat notes that an entity has been added to a cohort.
func (cs *cohorts) seat(id ID, number, lane int) {
	if short := int(id.Index) + 1 - len(cs.seats); short > 0 {
		cs.seats = append(cs.seats, make([]seat, short)...)
	}
	cs.seats[id.Index] = seat{id.Generation, seated | uint32(number<<cohortBits|lane)}
	cs.members++
}

// remove takes a member out of its cohort.
func (cs *cohorts) remove(l *log, index uint32) {
	c, lane := cs.of(index)
	c.remove(l, lane)
	cs.seats[index].place &^= seated
	cs.members--
	if c.members == 0 {
		cs.unused = append(cs.unused, cs.seats[index].cohort())
	}
}

// awaiting returns the sheet that a waypoint goes to if it is for a member, and for the tick of its
// cohort's newest sheet, and that is the only sheet that it is missing from. Otherwise it returns nil.
func (cs *cohorts) awaiting(id, container ID, tick float64) (*sheet, int) {
	if int(id.Index) >= len(cs.seats) {
		return nil, 0
	}
	at := cs.seats[id.Index]
	if at.place < seated || at.generation != id.Generation {
		return nil, 0
	}
	c, lane := cs.list[at.cohort()], at.lane()
	h := c.newest()
	if h.tick != tick || !h.missing.has(lane) || c.sheets[len(c.sheets)-2].missing.has(lane) || c.container(lane) != container {
		return nil, 0
	}
	return h, lane
}

func (h *sheet) fill(lane int, p vec, q quat) {
	h.positions[lane%cohortSize] = p
	h.rotations[lane%cohortSize].set(q)
	h.missing &^= oneLane(lane)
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
