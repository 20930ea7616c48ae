package interp

import "unsafe"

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

// appender is an open page that records are appended to. Records with similar
// lifetimes share an appender, so that a few long-lived ones do not pin pages
// that are otherwise consumed.
type appender struct {
	page ref // the open page's first record, or 0
	used int32
}

// log holds every entity's records in arrival order, so that one snapshot's lie
// side by side and both pushing and sampling stream through memory.
type log struct {
	pages []*page
	sides []sidePage
	// live counts each page's records in use. An open page counts all of its
	// unwritten slots too, so it cannot be recycled under its appender.
	live []int32
	// free pages are ready for use.
	free pageSet
	// vacant has the first page of each slab that has been left to the collector.
	vacant []uint32
	// nextSlab is allocated before it is needed: see [log.newSlab].
	nextSlab []page
	// idle is the fewest pages that have been free since the last trim.
	idle int
	// totalLive is the sum of live, and allocated counts the pages that have memory.
	totalLive, allocated int
}

func (l *log) at(r ref) *record { return recordAt(l.pages, r) }

// recordAt is &pages[p][slot] without the nil check, which reads the page's first
// bytes and so costs a second cache miss.
//
// The use of unsafe is sound because r%pageSize is always within the page, and a
// page is never given up while a track links to one of its records.
func recordAt(pages []*page, r ref) *record {
	return (*record)(unsafe.Add(unsafe.Pointer(pages[r>>pageBits]), uintptr(r%pageSize)*unsafe.Sizeof(record{})))
}

func (a *appender) room() int32 {
	if a.page == 0 {
		return 0
	}
	return pageSize - a.used
}

// take returns the appender's next slot.
func (l *log) take(a *appender) ref {
	if a.room() == 0 {
		*a = l.open()
	}
	a.used++
	return a.page + ref(a.used-1)
}

// takeRun returns the first of so many slots that follow each other in one page.
func (l *log) takeRun(a *appender, slots int32) ref {
	if room := a.room(); room < slots {
		if room > 0 {
			l.releaseFrom(uint32(a.page>>pageBits), room)
		}
		*a = l.open()
	}
	a.used += slots
	return a.page + ref(a.used-slots)
}

func (l *log) open() appender {
	l.reserve(1)
	p := l.free.takeLowest()
	l.idle = min(l.idle, l.free.count)
	l.live[p] = pageSize
	l.totalLive += pageSize
	return appender{page: ref(p << pageBits)}
}

func (l *log) release(r ref) { l.releaseFrom(uint32(r>>pageBits), 1) }

func (l *log) releaseFrom(p uint32, records int32) {
	l.live[p] -= records
	l.totalLive -= int(records)
	if l.live[p] == 0 {
		l.free.add(p)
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

// move copies a record to an appender and releases the original. The caller must
// relink the record's neighbours.
func (l *log) move(old ref, to *appender) ref {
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
