package interp

// A small log allocates a page at a time. A large one allocates slabs, which the
// operating system can back with huge pages: the processor then spends far less
// on translating the addresses of records that are out of order.
const (
	firstSlabPage = 256
	slabPages     = 128
)

// slabOf returns the pages that are allocated and given up together with p.
func slabOf(p uint32) (first, count uint32) {
	if p < firstSlabPage {
		return p, 1
	}
	return p - p%slabPages, slabPages
}

// newSlab returns count pages.
//
// A slab is as large as a huge page but not aligned to one, so a huge page lies
// under the end of one slab and the start of the next. The kernel provides it only
// if both are advised before either is touched. So the log allocates one slab
// ahead, which the allocator mostly puts right after the last.
func (l *log) newSlab(count uint32) []page {
	if count < slabPages || !wantsHugeAdvice() {
		return make([]page, count)
	}
	slab := l.nextSlab
	if slab == nil {
		slab = advisedSlab()
	}
	l.nextSlab = advisedSlab()
	return slab
}

func advisedSlab() []page {
	slab := make([]page, slabPages)
	adviseHuge(slab)
	return slab
}

// reserve makes sure that n pages can be opened without the tables growing.
func (l *log) reserve(n int) {
	for l.free.count < n {
		first, count := slabOf(uint32(max(len(l.pages), 1)))
		if last := len(l.vacant) - 1; last >= 0 {
			first, count = slabOf(l.vacant[last])
			l.vacant = l.vacant[:last]
		}
		for len(l.pages) < int(first+count) {
			l.pages = append(l.pages, nil)
			l.sides = append(l.sides, sidePage{})
			l.live = append(l.live, 0)
		}
		slab := l.newSlab(count)
		l.allocated += int(count)
		for i := range slab {
			l.pages[first+uint32(i)] = &slab[i]
			l.free.add(first + uint32(i))
		}
	}
}

// trim gives up as many pages as have gone unneeded since the last trim, the highest first.
func (l *log) trim() {
	const spare = 2
	l.nextSlab = nil // a log that has stopped growing does not need it
	surplus := l.idle - spare
	for end := uint32(len(l.pages)); end > 1 && surplus > 0; {
		first, count := slabOf(end - 1)
		end = first
		if int(count) > surplus || !l.free.hasAll(first, count) {
			continue
		}
		for p := first; p < first+count; p++ {
			l.free.remove(p)
			l.pages[p], l.sides[p] = nil, sidePage{}
		}
		l.vacant = append(l.vacant, first)
		l.allocated -= int(count)
		surplus -= int(count)
	}
	l.idle = l.free.count
}
