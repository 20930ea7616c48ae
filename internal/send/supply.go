package send

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// Two clients at one rate have different points of an entity if one has joined late,
// missed snapshots or changed its rate. Each such break ends in a keyframe, or in updates
// made for that client alone. So a receipt for each of those is enough to read from the
// log just what a client got.

// supply says which points of an entity a client has: a keyframe, and after it a
// group's updates. The zero supply is none.
type supply struct {
	group *RateGroup
	// until is the last snapshot whose update the client had.
	until timeline.Present
	// keyframe is the number of the keyframe's receipt. Once that has been forgotten,
	// the group's updates reach as far back as matters.
	keyframe uint64
}

// endAt notes that the client has had nothing after a snapshot.
func (s *supply) endAt(last timeline.Present) { s.until = min(s.until, last) }

// receipt is a keyframe or an update of the client's own that went in a snapshot, and what
// the client had before.
type receipt struct {
	sentIn    timeline.Present
	firstTick timeline.Tick
	before    supply
	lag       float32
	points    uint8
	jumps     bool
}

// receipts holds one reader's, numbered from 1.
type receipts struct {
	// list[start:] are kept, and the first of them has the number forgotten + 1.
	list      []receipt
	start     int
	forgotten uint64
	// forgottenIn is the snapshot of the last that was forgotten.
	forgottenIn timeline.Present
}

// add notes a keyframe, after which a supply carries on with the group's updates.
func (r *receipts) add(to *supply, group *RateGroup, in timeline.Present, k *Keyframe, lag timeline.Ticks) {
	r.list = append(r.list, receipt{sentIn: in, firstTick: k.firstTick, before: *to, lag: float32(lag), points: k.points, jumps: k.jumps})
	*to = supply{group: group, until: timeline.Present(timeline.Forever), keyframe: r.forgotten + uint64(len(r.list)-r.start)}
	if !k.Whole {
		to.endAt(in) // it gets none of the group's updates yet
	}
}

func (r *receipts) find(number uint64) *receipt {
	if number <= r.forgotten {
		return nil
	}
	return &r.list[r.start+int(number-r.forgotten)-1]
}

// beganAfter reports whether a client had nothing of a supply in a snapshot.
func (r *receipts) beganAfter(s supply, in timeline.Present) bool {
	for s.group != nil {
		k := r.find(s.keyframe)
		if k == nil || k.sentIn <= in {
			return false
		}
		s = k.before
	}
	return true
}

// forget drops the receipts of the snapshots before a tick.
func (r *receipts) forget(before timeline.Tick) {
	old := leading(r.list[r.start:], func(k receipt) bool { return k.sentIn.Tick() < before })
	if old > 0 {
		r.forgottenIn = r.list[r.start+old-1].sentIn
	}
	r.start += old
	r.forgotten += uint64(old)
	if 2*r.start > len(r.list) {
		r.list, r.start = dropForgotten(r.list, r.start), 0
	}
}

// dropForgotten returns a list of receipts without its first few.
func dropForgotten[T any](list []T, count int) []T {
	if kept := list[count:]; cap(list) > 64+8*len(kept) {
		return slices.Clone(kept) // joining must not cost memory for ever
	}
	return slices.Delete(list, 0, count)
}

// valuesAt returns the stream from which a client that was drawing an entity late had its
// values at a tick, and what was added to that stream's ticks. It is nil for any other client.
func (r *receipts) valuesAt(s supply, tick timeline.Tick) (from *stream, lag timeline.Ticks) {
	for k := r.find(s.keyframe); k != nil && k.before.group != nil; k = r.find(s.keyframe) {
		lag = timeline.Ticks(k.lag)
		if k.sentIn.Tick().Plus(lag) <= tick {
			break
		}
		s, lag = k.before, 0
	}
	if s.group == nil || max(lag, s.group.lag) == 0 {
		return nil, 0
	}
	return &s.group.stream, max(lag-s.group.lag, 0)
}

// delivery is a point, and the snapshot in which a client got it.
type delivery struct {
	Entry
	in timeline.Present
}

// pointWindow gathers the points that shape an entity's path over a span of ticks.
type pointWindow struct {
	from, until timeline.Tick
	// before is how many points at or before from are wanted.
	before int
	// points are in the order of their ticks, once [pointWindow.read] has returned.
	points []delivery
	// cut says that the log no longer keeps some that the client had.
	cut bool
}

// read gathers the points that a client got of an entity, but none before a tick.
func (w *pointWindow) read(i Index, s supply, keyframes *receipts, notBefore timeline.Tick) {
	w.points, w.cut = w.points[:0], false
	for s.group != nil {
		k := keyframes.find(s.keyframe)
		if k == nil || k.sentIn <= s.until {
			w.readGroup(i, s, k, notBefore)
		}
		if k == nil {
			break
		}
		until := s.until
		s = k.before
		s.endAt(until)
	}
	// Of two points for one tick, the one that came later was gathered first.
	slices.SortStableFunc(w.points, func(a, b delivery) int { return cmp.Compare(a.Subticks, b.Subticks) })
	w.points = slices.CompactFunc(w.points, func(a, b delivery) bool { return a.Subticks == b.Subticks })
}

// readGroup gathers a supply's updates, and the points of its keyframe, newest first.
func (w *pointWindow) readGroup(i Index, s supply, k *receipt, notBefore timeline.Tick) {
	var points pointReader
	var point Entry
	start, wanted, keyed := len(w.points), w.before, uint8(0)
	for points.open(&s.group.stream, i); wanted > 0 && points.next(&point); {
		sentIn := timeline.Present(s.group.clock.announcedIn(point.sentIn))
		if sentIn > s.until {
			continue
		}
		if k != nil && sentIn <= k.sentIn {
			sentIn = k.sentIn
			keyed++
			if keyed > k.points {
				return
			}
			point.MoveTo(point.At().Plus(timeline.Ticks(k.lag)))
			if keyed == k.points {
				k.restore(&point)
			}
		}
		switch tick := point.At(); {
		case tick < notBefore:
			return
		case tick > w.until:
			w.points = w.points[:start] // of those after the span, only the first counts
		case tick <= w.from:
			wanted--
		}
		w.points = append(w.points, delivery{point, sentIn})
	}
	w.cut = w.cut || wanted > 0 && points.cut
}

// restore edits the oldest point of a keyframe as the keyframe did.
func (k *receipt) restore(point *Entry) {
	point.MoveTo(k.firstTick)
	if k.jumps {
		point.Marks |= interp.Teleport
	}
}

// begun reports whether the path had begun by the start of the span.
func (w *pointWindow) begun() bool { return w.cut || len(w.points) > 0 && w.points[0].At() <= w.from }

// partial reports whether the window may lack a point that shapes the span, or have one that the client has not.
// That is so if the point has been cut, or is as old as a forgotten receipt. None from before a rest matters.
func (w *pointWindow) partial(keyframes *receipts) bool {
	before := w.points[:leading(w.points, func(p delivery) bool { return p.At() <= w.from })]
	shaping := before[max(len(before)-w.before, 0):]
	if slices.ContainsFunc(shaping, func(p delivery) bool { return p.Has(interp.Rest) }) {
		return false
	}
	return w.cut && len(shaping) < w.before || keyframes.forgotten > 0 && len(shaping) > 0 && shaping[0].in <= keyframes.forgottenIn
}
