package interp

import (
	"slices"
	"unsafe"
)

const (
	pageBits = 8
	pageSize = 1 << pageBits
)

type page [pageSize]record

// sidePage holds what only some waypoints have, slot for slot with a page. Each
// array is made when the page first needs it.
type sidePage struct {
	motions *[pageSize]motion
	scales  *[pageSize]vec
}

// lane is a place to append. Records with like lifetimes share a lane, so that
// a few long-lived ones do not pin pages that are otherwise consumed.
type lane struct {
	page ref // the open page's first record, or 0
	used int32
}

// log holds every entity's records in arrival order, so that one snapshot's lie
// side by side and both pushing and sampling stream through memory.
type log struct {
	pages []*page
	sides []sidePage
	// live counts each page's records in use. An open page counts all of its
	// unwritten slots too, so it cannot be recycled under its lane.
	live []int32
	// free pages are ready for use. vacant has the first page of each slab that
	// has been left to the collector.
	free, vacant []uint32
	// idle is the shortest that free has been since the last trim.
	idle int
	// totalLive is the sum of live, and allocated counts the pages that have memory.
	totalLive, allocated int
}

func (l *log) at(r ref) *record { return recordAt(l.pages, r) }

// recordAt is &pages[p][slot] without the nil check, which reads the page's first
// bytes and so costs a second cache miss. The slot is always within the page.
func recordAt(pages []*page, r ref) *record {
	return (*record)(unsafe.Add(unsafe.Pointer(pages[r>>pageBits]), uintptr(r%pageSize)*unsafe.Sizeof(record{})))
}

func (n *lane) room() int32 {
	if n.page == 0 {
		return 0
	}
	return pageSize - n.used
}

// take returns the lane's next slot.
func (l *log) take(n *lane) ref {
	if n.room() == 0 {
		*n = l.open()
	}
	n.used++
	return n.page + ref(n.used-1)
}

func (l *log) open() lane {
	l.reserve(1)
	last := len(l.free) - 1
	p := l.free[last]
	l.free, l.idle = l.free[:last], min(l.idle, last)
	l.live[p] = pageSize
	l.totalLive += pageSize
	return lane{page: ref(p << pageBits)}
}

func (l *log) release(r ref) { l.releaseFrom(uint32(r>>pageBits), 1) }

func (l *log) releaseFrom(p uint32, records int32) {
	l.live[p] -= records
	l.totalLive -= int(records)
	if l.live[p] == 0 {
		l.free = append(l.free, p)
	}
}

// sparse says whether a record is among the last few that hold its page.
func (l *log) sparse(r ref) bool { return l.live[r>>pageBits] <= pageSize/4 }

// motion and scale may only be read for a record whose marks report them.
func (l *log) motion(r ref) *motion { return &l.sides[r>>pageBits].motions[r%pageSize] }
func (l *log) scale(r ref) vec      { return l.sides[r>>pageBits].scales[r%pageSize] }

func (l *log) setMotion(r ref, linear, angular vec) {
	side := &l.sides[r>>pageBits]
	if side.motions == nil {
		side.motions = new([pageSize]motion)
	}
	m := &side.motions[r%pageSize]
	m.linear, m.angular = linear, angular
}

func (l *log) setScale(r ref, scale vec) {
	side := &l.sides[r>>pageBits]
	if side.scales == nil {
		side.scales = new([pageSize]vec)
	}
	side.scales[r%pageSize] = scale
}

// move copies a record to a lane and releases the original. Its neighbours
// still link to the old place. The lane gets the lowest pages, so that what stays
// for long does not pin a slab.
func (l *log) move(old ref, to *lane) ref {
	if last := len(l.free) - 1; to.room() == 0 && last > 0 {
		lowest := slices.Index(l.free, slices.Min(l.free))
		l.free[lowest], l.free[last] = l.free[last], l.free[lowest]
	}
	r := l.take(to)
	rec := l.at(r)
	*rec = *l.at(old)
	if rec.has(motionMarks) {
		m := l.motion(old)
		l.setMotion(r, m.linear, m.angular)
	}
	if rec.has(HasScale) {
		l.setScale(r, l.scale(old))
	}
	l.release(old)
	return r
}
