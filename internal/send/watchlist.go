package send

import (
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/wire"
)

// Handle is a watched entity's place in a [RateGroup]. The zero Handle never has
// an update.
type Handle = int32

// runLength is how many neighbouring indexes get their handles together.
const runLength = 16

// watchlist gives handles to the entities that somebody watches. It gives them out
// for a whole run of indexes at a time. Going through the watched entities in order
// then streams through memory, as does a client that sees neighbouring ones, and
// yet a part of the world that nobody sees costs nothing.
type watchlist struct {
	runs []run // by index / runLength
	free []Handle
	// These are by handle.
	watched []watched
	updates []wire.Update
	// count is how many entities are watched.
	count int
}

type run struct {
	first Handle
	// members has a bit for each of the run's entities that is watched, and
	// encoded for each whose update the fast path has made in the send under way.
	members, encoded uint16
}

type watched struct {
	// predictor is what every reader who is in step has too.
	predictor wire.Predictor
	watchers  int32
}

func newWatchlist() watchlist {
	return watchlist{watched: make([]watched, runLength), updates: make([]wire.Update, runLength)}
}

// handle returns a watched entity's.
func (l *watchlist) handle(i Index) Handle {
	return l.runs[uint32(i)/runLength].first + Handle(uint32(i)%runLength)
}

func (l *watchlist) watches(i Index) bool {
	number := uint(i) / runLength
	return number < uint(len(l.runs)) && l.runs[number].members&(1<<(uint(i)%runLength)) != 0
}

// add counts a watcher, and reports whether it is the entity's first.
func (l *watchlist) add(i Index) (first bool) {
	l.runs = sparse.Reach(l.runs, i/runLength)
	r := &l.runs[i/runLength]
	if r.members == 0 {
		r.first = l.newRun()
	}
	r.members |= 1 << (i % runLength)
	w := &l.watched[l.handle(i)]
	w.watchers++
	if w.watchers == 1 {
		l.count++
	}
	return w.watchers == 1
}

func (l *watchlist) newRun() Handle {
	if n := len(l.free); n > 0 {
		first := l.free[n-1]
		l.free = l.free[:n-1]
		return first
	}
	first := Handle(len(l.watched))
	l.watched, l.updates = sparse.Reach(l.watched, first+runLength-1), sparse.Reach(l.updates, first+runLength-1)
	return first
}

// remove takes a watcher away, and reports whether it was the entity's last.
func (l *watchlist) remove(i Index) (last bool) {
	h, r := l.handle(i), &l.runs[i/runLength]
	l.watched[h].watchers--
	if l.watched[h].watchers > 0 {
		return false
	}
	l.watched[h], l.updates[h] = watched{}, 0
	l.count--
	r.members &^= 1 << (i % runLength)
	r.encoded &= r.members
	if r.members == 0 {
		l.free = append(l.free, r.first)
	}
	return true
}
