package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// This file is the definition of which poses become points.
//
// A new point never changes the path at or before the tick that the previous send
// announced, unless clients were starved there: the newest point moves, and is older
// than that tick. Rewind relies on this.

const (
	// maxPending bounds an entity's points in one send, as after an owner's stall.
	maxPending = 8
	// leastSpacing is the share of an interval that an owner's points are kept apart.
	// Clients guess a velocity from the last two, and a short span magnifies any error.
	leastSpacing = 0.5
)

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
	if point.SamePose(&newest.Point) && !point.Has(interp.Teleport) && !l.cameRound(&newest, point) {
		if resting && !restate {
			return false
		}
		point.Stop()
	}
	replaces := l.crowded(&newest)
	if point.At() <= newest.At() {
		// A late move is outdated, unless it is the only sign that a rest has ended.
		// The bound keeps a flood of late poses from carrying the entity into the future.
		hasRoom := !replaces && newest.At() < l.clock.now.Plus(l.clock.Second/4)
		if !point.Has(interp.Rest|interp.Teleport) && (!resting || !hasRoom) {
			return false
		}
		if hasRoom && glides(&newest, point) {
			point.MoveTo(newest.At().Plus(l.clock.Interval))
		}
	}
	l.keep(i, point, &newest, replaces)
	return true
}

// glides reports whether clients draw a move from one point to the next.
func glides(from, to *Entry) bool { return !to.Has(interp.Teleport) && !to.SamePose(&from.Point) }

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

// Unrest takes the mark of rest from an entity's newest point, if that is yet to be sent.
func (l *Log) Unrest(i Index) {
	var newest Entry
	if l.Newest(i, &newest) && newest.sentIn == l.clock.send && newest.Has(interp.Rest) {
		point := newest
		point.Marks &^= interp.Rest
		l.keep(i, &point, &newest, true)
	}
}

// Repeats reports whether a point has the pose of an entity's newest.
func (l *Log) Repeats(i Index, point wire.Point) bool {
	var newest Entry
	l.Newest(i, &newest)
	point.KeepScale(&newest.Point)
	return point.SamePose(&newest.Point)
}

// IsAt is [Log.Repeats] for a pose that has the container and the scale of the newest point.
func (l *Log) IsAt(i Index, pose *wire.Pose) bool { return l.heads[i].differences(pose) == 0 }

// Holds reports whether an entity's newest point repeats the one before, and is no rest.
func (l *Log) Holds(i Index) bool {
	var newest Entry
	l.Newest(i, &newest)
	before := newest
	return l.Moving(i) && l.back(&before) && before.SamePose(&newest.Point)
}

// Wake starts a resting entity's move one of its own intervals before the tick of its
// next point. A client would start the move one of the server's intervals before, and
// so draw an entity that is seldom moved too fast.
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

// TooSoon reports whether a moving point at a tick would be too close behind the
// entity's newest, and that cannot give way to it.
func (l *Log) TooSoon(i Index, tick timeline.Tick) bool {
	if !l.Has(i) {
		return false
	}
	gap := tick.Since(l.NewestTick(i))
	if l.Moving(i) {
		return gap <= 0 || gap < leastSpacing*l.clock.Interval && l.heads[i].sentIn != l.clock.send
	}
	return gap < leastSpacing*l.clock.Interval
}

// Thin comes after an entity's last point of a send. If that is too close behind
// another moving point of the send, it takes that one's place.
func (l *Log) Thin(i Index) {
	var newest Entry
	if !l.Newest(i, &newest) || newest.sentIn != l.clock.send || newest.Has(interp.Rest|interp.Teleport) {
		return
	}
	before := newest
	if !l.back(&before) || before.sentIn != l.clock.send || before.Has(interp.Rest) {
		return
	}
	if earlier := before; newest.At().Since(before.At()) < leastSpacing*l.clock.Interval && l.back(&earlier) {
		l.keep(i, &newest, &before, true)
	}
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

// keep appends a point, no earlier than it may be. One that replaces the newest
// inherits its teleport.
func (l *Log) keep(i Index, point, newest *Entry, replaces bool) {
	earliest := newest.At().Plus(timeline.Step)
	if replaces {
		// It may have the same tick. Otherwise a flood would carry the entity into the future.
		earliest = newest.At()
		point.Marks |= newest.Marks & interp.Teleport
		l.back(newest)
	}
	if newest.Has(interp.Rest) {
		earliest = max(earliest, l.endOfRest(newest, point))
	}
	point.MoveTo(max(point.At(), earliest))
	l.append(i, point, newest)
}

// endOfRest returns the earliest tick for the point after a rest. Clients may have
// drawn the rest up to the previous send's tick, and they start a move an interval
// before its point.
func (l *Log) endOfRest(rest, next *Entry) timeline.Tick {
	drawn := l.clock.previous.Tick()
	if rest.At() < drawn && glides(rest, next) {
		return drawn.Plus(l.clock.Interval)
	}
	return drawn.Plus(timeline.Step)
}
