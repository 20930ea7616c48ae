package interp

import (
	"math"
	"slices"
)

const (
	// floorSpan is how many seconds the link must stay slower for that to count
	// as its new transit time.
	floorSpan = 1.5
	// floorWobble is how many seconds later an update can turn out to have been. A
	// floor that falls further shows a quicker route or pace, and not jitter.
	floorWobble = 0.005
	// stepArrivals in a row that are equally late count at once. The sender has
	// paused, or the route has changed.
	stepArrivals = 4
	// stallGap is the lateness, in seconds, past which an update was stalled.
	// No bearable delay covers a stall, so it does not count as jitter.
	stallGap = 0.15
	// maxSamples covers safeSpan at 100 updates a second.
	maxSamples = 2048
)

// link estimates from recent arrivals when updates are due, and how late they come.
type link struct {
	samples []linkSample // oldest first
	pace    pace
	stalls  stalls
	clumps  clumps
	// floor is the last arrival as it would have been with no delay on the way,
	// and late is how much later it came.
	floor arrival
	late  float64
	// floorSince is the local time of the last step or change of pace. Earlier
	// samples say nothing about the floor.
	floorSince float64
	// slipping says that the last two arrivals were late, and the last no less so.
	// A backlog comes less and less late.
	slipping bool
	// inBacklog says that the last arrival came straight after a stalled one.
	inBacklog bool
	worst     []float64 // jitter's working memory
}

type linkSample struct {
	arrival
	// active is the time for which updates had been flowing. A sample's age is
	// measured in active time, so that a silence does not expire every sample.
	active float64
	// late is its lateness by the last floor that it had a part in, and least is the
	// lowest that late has been.
	late, least float64
}

// newLink returns a link that starts at the declared pace.
func newLink() link { return link{pace: pace{value: 1}} }

// lateness is how much later an arrival is than the link at its best.
func (l *link) lateness(a arrival) float64 { return l.due(a, l.floor.sent) - l.floor.at }

// due is when the update for sent would arrive, if it took as long as a did.
func (l *link) due(a arrival, sent float64) float64 { return a.at - l.pace.value*(a.sent-sent) }

// add takes in an arrival. interval is the local time between updates.
func (l *link) add(a arrival, interval float64) {
	next := linkSample{arrival: a, least: math.Inf(1)}
	last := next
	if n := len(l.samples); n > 0 {
		last = l.samples[n-1]
	}
	gap := max(a.at-last.at, 0)
	next.active = last.active + min(gap, max(2*interval, 0.1))
	l.noteSilence(l.lateness(a), gap, next.active-last.active, interval)
	l.pace.unrest /= 1 + gap/unrestTime
	// The backlog of a stall comes all at once, and counts as its last update.
	l.inBacklog = (l.inBacklog || l.late > stallGap) && gap < interval/4
	if l.inBacklog {
		l.samples = l.samples[:len(l.samples)-1]
	} else {
		l.pace.noteSlip(l.lateness(a)-l.late, len(l.samples))
	}
	l.keep(next)

	if l.pace.follow(l.samples, l.clumps.blur(interval), l.stalls.prone()) {
		l.floorSince = max(l.floorSince, l.pace.since)
	} else if run := l.samples[max(len(l.samples)-stepArrivals, 0):]; !l.stalls.prone() && l.stepped(run) {
		l.floorSince = max(l.floorSince, run[0].at)
	}
	l.findFloor(interval)
	before := l.lateness(last.arrival)
	l.late = a.at - l.floor.at
	l.slipping = before > l.pace.tolerance() && l.late > before-margin && gap < 3*interval
}

// noteSilence tells the stalls and the clumps of the gap before an arrival.
func (l *link) noteSilence(late, gap, active, interval float64) {
	// A clump brings all that was held back. A link that is still behind is stalling.
	held := 0.0
	if l.late < stallGap+interval {
		held = min(late, gap)
	}
	l.clumps.add(held, gap)
	l.stalls.add(late, l.late, active)
	if l.clumps.steady {
		l.stalls.backlog = 0
	}
}

func (l *link) keep(next linkSample) {
	old := 0
	for old < len(l.samples) && (len(l.samples)-old >= maxSamples || next.active-l.samples[old].active > safeSpan) {
		old++
	}
	l.samples = append(slices.Delete(l.samples, 0, old), next)
}

// stepped says whether a run of arrivals were all late, and by much the same.
func (l *link) stepped(run []linkSample) bool {
	least, most := math.Inf(1), math.Inf(-1)
	for _, s := range run {
		late := l.lateness(s.arrival)
		least, most = min(least, late), max(most, late)
	}
	return least > max(l.pace.tolerance(), 2*(most-least))
}

// findFloor takes the second quickest of the recent arrivals, once there are a
// few, so that one wrong tick cannot move it.
func (l *link) findFloor(interval float64) {
	const few = 4
	first := len(l.samples) - 1
	last := l.samples[first]
	since := last.active - max(floorSpan, few*interval)
	for first > 0 && l.samples[first-1].active >= since && l.samples[first-1].at >= l.floorSince {
		first--
	}
	recent := l.samples[first:]
	lowest, second := math.Inf(1), math.Inf(1)
	for _, s := range recent {
		due := l.due(s.arrival, last.sent)
		lowest, second = min(lowest, due), min(second, max(lowest, due))
	}
	l.floor = arrival{at: second, sent: last.sent}
	if len(recent) < few {
		l.floor.at = lowest
	}
	for i, s := range recent {
		late := l.lateness(s.arrival)
		if late > s.least+floorWobble {
			late = s.least
		}
		recent[i].late, recent[i].least = late, min(s.least, late)
	}
}

// measure returns the lateness to cover, so that this share of the updates in the
// last span would have been in time. It also judges the stalls by that jitter.
func (l *link) measure(share, span float64) float64 {
	jitter := l.jitter(share, span)
	if l.late <= stallGap {
		l.stalls.judge(jitter)
	}
	return max(jitter, l.clumps.lateness())
}

// jitter returns the lateness that this share of the updates in the last span
// stayed within, stalls aside.
func (l *link) jitter(share, span float64) float64 {
	since := l.samples[len(l.samples)-1].active - span
	recent := l.samples[slices.IndexFunc(l.samples, func(s linkSample) bool { return s.active >= since }):]
	keep, count := int((1-share)*float64(len(recent)))+1, 0
	l.worst = l.worst[:0] // the highest so far, in falling order
	for _, s := range recent {
		if s.late > stallGap {
			continue
		}
		count++
		if len(l.worst) < keep {
			l.worst = append(l.worst, s.late)
		} else if s.late <= l.worst[keep-1] {
			continue
		}
		i := len(l.worst) - 1
		for ; i > 0 && l.worst[i-1] < s.late; i-- {
			l.worst[i] = l.worst[i-1]
		}
		l.worst[i] = s.late
	}
	if count == 0 {
		return 0
	}
	return max(l.worst[int((1-share)*float64(count))], 0)
}
