package loadsim

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// shortestHitch is more than a sleeping goroutine is usually late by.
	shortestHitch = 10 * time.Millisecond
	maxHitches    = 256
)

// hitches lists the latest stretches in which something was late. Any goroutine may use it.
type hitches struct {
	mutex sync.Mutex
	spans []span
}

type span struct{ from, to time.Duration }

// add takes something that was due at one time and happened at another.
func (h *hitches) add(due, happened time.Duration) {
	if happened-due < shortestHitch {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	next := span{due, happened}
	for last := len(h.spans) - 1; last >= 0 && h.spans[last].to >= next.from; last-- {
		next = span{min(next.from, h.spans[last].from), max(next.to, h.spans[last].to)}
		h.spans = h.spans[:last]
	}
	h.spans = append(slices.Delete(h.spans, 0, max(len(h.spans)+1-maxHitches, 0)), next)
}

// within returns how much of a stretch the hitches cover.
func (h *hitches) within(from, to time.Duration) (sum time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, s := range h.spans {
		sum += max(min(s.to, to)-max(s.from, from), 0)
	}
	return sum
}

// leastForSilence is how many links must be quiet at once before that is taken for the server's doing.
const leastForSilence = 3

// silence finds the hitches of a server elsewhere, as the times when none of its clients hears anything.
type silence struct {
	// room is the observer's, and listeners counts the clients in it.
	room      string
	listeners atomic.Int64
	newest    atomic.Int64
}

// hear takes the time at which one of the room's clients got a snapshot.
func (s *silence) hear(arrived, interval time.Duration, server *hitches) {
	for {
		last := time.Duration(s.newest.Load())
		if arrived <= last {
			return
		}
		if s.newest.CompareAndSwap(int64(last), int64(arrived)) {
			if last > 0 && s.listeners.Load() >= leastForSilence {
				server.add(last+interval, arrived)
			}
			return
		}
	}
}

// unbrokenWithin returns how much of a stretch lies in a silence that has not ended, and so is no hitch yet.
func (s *silence) unbrokenWithin(from, to, interval time.Duration) time.Duration {
	last := time.Duration(s.newest.Load())
	if last == 0 || s.listeners.Load() < leastForSilence {
		return 0
	}
	return max(to-max(last+interval, from), 0)
}
