package interp

import "math/bits"

const (
	// leastForSheet is the fewest entities whose records outgrow a core's cache.
	leastForSheet = 4096
	// A tick is laid out as a sheet if the last had a waypoint for this share of the entities,
	// and scrambledShare of those came for a lower index than the one before.
	denseShare, scrambledShare = 0.75, 0.125
)

// A sheet lays one tick's records out by their entities' indexes, whatever the order in which they come.
// Each is then written at random once, and not read at random in every frame.
type sheet struct {
	tick float64
	// inUse says that this tick is laid out so.
	inUse bool
	// pages is by index ÷ pageSize. room counts the slots of theirs that are not taken.
	pages []sheetPage
	room  int

	// pushes counts this tick's, and backward those for a lower index than last.
	pushes, backward int
	last             uint32
}

type sheetPage struct {
	first ref
	taken [pageSize / 64]uint64
}

func (p *sheetPage) room() int32 {
	room := pageSize
	for _, word := range p.taken {
		room -= bits.OnesCount64(word)
	}
	return int32(room)
}

// placeRecord returns the slot for a waypoint that follows an entity's newest.
func (s *Store) placeRecord(index uint32, tick float64) ref {
	h := &s.sheet
	if tick != h.tick {
		h.turn(&s.log, tick, len(s.tracks))
	}
	h.pushes++
	h.backward += int((index - h.last) >> 31)
	h.last = index
	if h.inUse {
		if r := h.take(index); r != 0 {
			return r
		}
	}
	return s.log.take(&s.pool.workers[0].appender)
}

// turn starts another tick.
func (h *sheet) turn(l *log, tick float64, tracks int) {
	h.close(l)
	h.inUse = tracks >= leastForSheet && float64(h.pushes) >= denseShare*float64(tracks) && float64(h.backward) >= scrambledShare*float64(h.pushes)
	if short := tracks>>pageBits + 1 - len(h.pages); h.inUse && short > 0 {
		h.pages = append(h.pages, make([]sheetPage, short)...)
	}
	h.tick, h.pushes, h.backward = tick, 0, 0
	// Pages that are opened in order lie in order, so a prefetch runs on from one into the next.
	for n := 0; h.inUse && n < len(h.pages); n++ {
		h.pages[n] = sheetPage{first: l.open().page}
		h.room += pageSize
	}
}

// take returns 0 for an entity that is newer than the sheet, or that has had its slot.
func (h *sheet) take(index uint32) ref {
	if int(index>>pageBits) >= len(h.pages) {
		return 0
	}
	page, slot := &h.pages[index>>pageBits], index%pageSize
	word, bit := &page.taken[slot/64], uint64(1)<<(slot%64)
	if *word&bit != 0 {
		return 0
	}
	*word |= bit
	h.room--
	return page.first + ref(slot)
}

// close gives back the slots that were not taken.
func (h *sheet) close(l *log) {
	for n := len(h.pages) - 1; h.inUse && n >= 0; n-- {
		if page := &h.pages[n]; page.room() > 0 {
			l.releaseFrom(uint32(page.first>>pageBits), page.room())
		}
	}
	h.inUse, h.room = false, 0
}
