package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

const (
	pageBits = 15
	pageSize = 1 << pageBits
)

// address is a page's number and an offset in it. Numbers start at 1 and are
// never used again, so the zero address is none and a stale one is harmless.
type address uint64

// pages is memory that is appended to send by send, and given back a whole page
// at a time. Nothing is ever moved, and no record is visited in order to free it.
type pages struct {
	// list[i] is the page with the number freed + 1 + i.
	list  []page
	freed uint64
	// Records that must outlast the usual time have pages of their own, so that
	// they do not keep everybody's.
	usual, lasting openPage
	// spare holds the pages that are free, the one that has been so longest first.
	spare []page
}

type page struct {
	bytes *[pageSize]byte // nil once the page is free
	// usedIn is the latest send that the page counts as written in.
	usedIn timeline.Send
}

type openPage struct {
	rest []byte
	next address
}

// room returns where the next records of a send go, with space for at least size
// bytes. The caller takes what it has used from the usual page.
func (p *pages) room(size int, in timeline.Send) (address, []byte) {
	if len(p.usual.rest) < size {
		p.open(&p.usual, in)
	}
	return p.usual.next, p.usual.rest
}

// put copies a record in. It outlasts the others of its send by extra sends.
func (p *pages) put(record []byte, in, extra timeline.Send) address {
	to := &p.usual
	if extra > 0 {
		to = &p.lasting
	}
	if len(to.rest) < len(record) {
		p.open(to, in)
	}
	p.touch(to, in+extra)
	at := to.next
	copy(to.rest, record)
	to.take(len(record))
	return at
}

func (o *openPage) take(size int) {
	o.next += address(size)
	o.rest = o.rest[size:]
}

func (p *pages) open(o *openPage, in timeline.Send) {
	p.touch(o, in)
	next := page{usedIn: in}
	if n := len(p.spare); n > 0 {
		next.bytes = p.spare[n-1].bytes
		p.spare = slices.Delete(p.spare, n-1, n)
	} else {
		next.bytes = new([pageSize]byte)
	}
	p.list = append(p.list, next)
	// The last byte is left out, so that o.next stays within the page.
	*o = openPage{rest: next.bytes[:pageSize-1], next: address(p.freed+uint64(len(p.list))) << pageBits}
}

func (p *pages) touch(o *openPage, in timeline.Send) {
	if open := p.find(o.next); open != nil {
		open.usedIn = max(open.usedIn, in)
	}
}

func (p *pages) find(at address) *page {
	if i := uint64(at>>pageBits) - p.freed - 1; i < uint64(len(p.list)) && p.list[i].bytes != nil {
		return &p.list[i]
	}
	return nil
}

// read returns the bytes from an address to the end of its page, or nil if the
// page has been given back.
func (p *pages) read(at address) []byte {
	if found := p.find(at); found != nil {
		return found.bytes[at%pageSize:]
	}
	return nil
}

// expire runs at the end of a send, and frees the pages that were last written
// more than keep sends before it. One that stays spare for as long again goes to
// the garbage collector.
func (p *pages) expire(now, keep timeline.Send) {
	p.touch(&p.usual, now)
	for i := range p.list {
		if old := &p.list[i]; old.bytes != nil && old.usedIn < now-keep {
			p.spare = append(p.spare, page{old.bytes, now})
			old.bytes = nil
		}
	}
	if p.find(p.lasting.next) == nil {
		p.lasting = openPage{}
	}
	gone := leading(p.list, func(old page) bool { return old.bytes == nil })
	p.list = slices.Delete(p.list, 0, gone)
	p.freed += uint64(gone)
	p.spare = slices.Delete(p.spare, 0, leading(p.spare, func(spare page) bool { return spare.usedIn < now-keep }))
}

// leading counts the elements before the first that fails a test.
func leading[T any](list []T, passes func(T) bool) int {
	n := 0
	for n < len(list) && passes(list[n]) {
		n++
	}
	return n
}
