package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// This file is the definition of which poses become points.

// maxPending bounds an entity's points in one send, as after an owner's stall.
const maxPending = 8

// Offer makes a pose the entity's next point if it is news, and reports whether
// it was. The first unchanged pose is marked as rest, and later ones add nothing
// unless restate is set. Offer edits the entry into the point that it kept.
func (l *Log) Offer(i Index, point *Entry, restate bool) bool {
	var newest Entry
	if !l.Newest(i, &newest) {
		l.append(i, point, nil)
		return true
	}
	point.KeepScale(&newest.Point)
	resting := newest.Has(interp.Rest)
	if point.SamePose(&newest.Point) && !point.Has(interp.Teleport) {
		if resting && !restate {
			return false
		}
		point.Stop()
	}
	replaces := l.crowded(&newest)
	earliest := newest.At()
	if !replaces {
		// A point that replaces another may have its tick. Otherwise a flood of
		// them would carry the entity into the future.
		earliest = earliest.Plus(timeline.Step)
	}
	if resting {
		// A keyframe may have shown the rest as late as the last send.
		earliest = max(earliest, l.clock.previous.Tick().Plus(timeline.Step))
	} else if point.At() <= newest.At() && !point.Has(interp.Rest|interp.Teleport) {
		return false
	}
	point.MoveTo(max(point.At(), earliest))
	l.keep(i, point, &newest, replaces)
	return true
}

// Stop says that an entity has been at rest, where it last was, since a tick.
func (l *Log) Stop(i Index, tick timeline.Tick) {
	var newest Entry
	l.Newest(i, &newest)
	still := newest
	still.MoveTo(tick)
	still.Marks &^= interp.Teleport
	still.Stop()
	l.keep(i, &still, &newest, l.crowded(&newest))
}

// Wake starts a resting entity's move one of its owner's intervals before the
// tick of its next point. A client would start the move one of the server's
// intervals before, and so draw a slow owner too fast.
func (l *Log) Wake(i Index, next timeline.Tick, interval timeline.Ticks) {
	start := max(next.Plus(-interval), l.clock.previous.Tick().Plus(timeline.Step))
	if !l.Has(i) || l.Moving(i) || next.Since(start) < 1.5*l.clock.Interval || start <= l.NewestTick(i) {
		return
	}
	var newest Entry
	l.Newest(i, &newest)
	still := newest
	still.MoveTo(start)
	still.Marks &^= interp.Rest | interp.Teleport
	l.keep(i, &still, &newest, l.crowded(&newest))
}

// crowded reports whether an entity's next point takes the place of its newest.
// That thins out the poses of a fast owner: an unsent point goes if it came too
// soon after the one before, or if its send is full.
func (l *Log) crowded(newest *Entry) bool {
	if newest.sentIn != l.clock.send {
		return false
	}
	before := *newest
	if !l.back(&before) {
		return false
	}
	if newest.At().Since(before.At()) < 0.75*l.clock.Interval {
		return true
	}
	pending := 1
	for more := true; more && before.sentIn == l.clock.send; more = l.back(&before) {
		pending++
	}
	return pending == maxPending
}

// keep appends a point. One that replaces the newest inherits its teleport.
func (l *Log) keep(i Index, point, newest *Entry, replaces bool) {
	if replaces {
		point.Marks |= newest.Marks & interp.Teleport
		l.back(newest)
	}
	l.append(i, point, newest)
}
