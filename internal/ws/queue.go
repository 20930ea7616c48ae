package ws

import "time"

// Queue copies packets in and hands them out in order, each with a time. It
// fills one batch while the other is read, so a packet stays valid until the
// next Pop whatever is pushed meanwhile. The zero value is empty.
type Queue struct {
	filling, draining batch
	next              int // in draining
}

type batch struct {
	packets []queued
	data    []byte // the payloads, end to end
}

type queued struct {
	kind       Type
	code       int
	start, end int // in the batch's data
	at         time.Time
}

// Push adds a copy of a packet.
func (q *Queue) Push(p Packet, at time.Time) {
	b := &q.filling
	start := len(b.data)
	b.data = append(b.data, p.Data...)
	b.packets = append(b.packets, queued{p.Type, p.Code, start, len(b.data), at})
}

// Pop removes the oldest packet.
func (q *Queue) Pop() (p Packet, at time.Time, ok bool) {
	if q.Len() == 0 {
		return p, at, false
	}
	if q.next == len(q.draining.packets) {
		spent := batch{Recycle(q.draining.packets, 8), Recycle(q.draining.data, 2048)}
		q.filling, q.draining, q.next = spent, q.filling, 0
	}
	e := &q.draining.packets[q.next]
	q.next++
	return Packet{e.kind, q.draining.data[e.start:e.end:e.end], e.code}, e.at, true
}

// Len returns how many packets wait.
func (q *Queue) Len() int { return len(q.filling.packets) + len(q.draining.packets) - q.next }

// Recycle empties a slice for another use. It lets go of one that is larger
// than keep and was mostly unused, so that one burst does not cost for ever.
func Recycle[T any](s []T, keep int) []T {
	if cap(s) > keep && cap(s) > 4*len(s) {
		return nil
	}
	return s[:0]
}
