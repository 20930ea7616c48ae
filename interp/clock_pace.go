package interp

import "math"

const (
	// maxPace bounds the pace, and its inverse. Beyond it, a sender cannot be told
	// from a link that stalls and delivers its backlog.
	maxPace = 3.0
	// A stretch of arrivals is cut into paceGroups groups, of 1 to maxGroup each.
	paceGroups, maxGroup = 5, 64
	// waryGroup is the least group that can show a sender leaving its declared rate
	// on a link that is prone to stalls, which trickles evenly for a while too.
	waryGroup = 8
	// straightness is how many times better than the old pace a new one must fit.
	straightness = 8
	// maxUnrest bounds the unrest, and unrestTime is the time constant with which
	// it fades. Both are in seconds.
	maxUnrest, unrestTime = 0.1, 2.0
	// The noise is a mean over about noiseArrivals. maxNoise, in seconds, is the
	// most that one arrival counts for, so that a stall does not swamp it.
	noiseArrivals, maxNoise = 32, 0.1
)

// pace estimates how fast the sender's ticks really come.
//
// A link only ever adds to an arrival time, so the quickest arrival of a group
// says most about the sender. If those of several groups in a row lie on a line
// that the present pace does not explain, the line is the new pace. Jitter, a
// stall, a pause and a change of route all bend the line. Short stretches show a
// large change soon, and long ones a small change through jitter.
type pace struct {
	// value is local seconds to one of the sender's: 2 for a sender at half its rate.
	value float64
	// since is the local time from which the value has held.
	since float64
	// unrest is extra delay, in seconds. A sender whose pace has just changed
	// is likely to change it again, and that takes several arrivals to show.
	unrest float64
	// noise is the mean change in slip, in seconds. It grows with jitter, and
	// unlike lateness it does not grow while the value is wrong.
	noise float64
	slip  float64
}

// isDeclared says whether a pace is that of a loop that keeps time.
func isDeclared(pace float64) bool { return math.Abs(pace-1) < 0.03 }

// noteSlip takes in how much later an arrival was than the one before, which was
// the last of count.
func (p *pace) noteSlip(slip float64, count int) {
	if count > 1 {
		p.noise += (min(math.Abs(slip-p.slip), maxNoise) - p.noise) / float64(min(count, noiseArrivals))
	}
	p.slip = slip
}

// tolerance is the lateness that says nothing about the sender, in seconds. Its
// fixed part covers a loop that a display steps.
func (p *pace) tolerance() float64 { return 0.02 + 3*p.noise }

// follow takes on the pace of the shortest stretch that shows another, and reports
// whether there was one. The new pace must explain more than blur seconds.
func (p *pace) follow(samples []linkSample, blur float64, stallProne bool) bool {
	wary := stallProne && isDeclared(p.value)
	for size := 1; size <= maxGroup; size *= 2 {
		start := len(samples) - paceGroups*size
		if start < 0 || samples[start].at < p.since {
			break
		}
		quickest := p.quickest(samples[start:], size)
		first, last := quickest[0], quickest[paceGroups-1]
		span := last.sent - first.sent
		found := (last.at - first.at) / span
		if !(found > 1/maxPace && found < maxPace) || wary && size < waryGroup && !isDeclared(found) {
			continue
		}
		gain := math.Abs(found-p.value) * span
		if lieOnLine(&quickest, found, gain/straightness) && gain > blur+p.tolerance()/float64(size) {
			p.change(found, first.at, gain)
			return true
		}
	}
	return false
}

// change takes on a pace that has held since a local time, and has explained gain seconds.
func (p *pace) change(found, since, gain float64) {
	p.unrest = max(p.unrest, min(gain, maxUnrest))
	if isDeclared(found) {
		// A loop that is back on time stays so, and more exactly than a short stretch shows.
		p.unrest = 0
		if !isDeclared(p.value) {
			found = 1
		}
	}
	p.value, p.since = found, since
}

// lieOnLine says whether arrivals are spread along the line of a pace, and no
// further from it than scatter. Two bunches, as before and after a stall, would fit
// the line between them whatever the pace.
func lieOnLine(arrivals *[paceGroups]arrival, pace, scatter float64) bool {
	first := arrivals[0]
	widest := (arrivals[paceGroups-1].sent - first.sent) / 2
	for i, a := range arrivals[1:] {
		if a.sent-arrivals[i].sent > widest || math.Abs(a.since(first, pace)) > scatter {
			return false
		}
	}
	return true
}

func (p *pace) quickest(samples []linkSample, size int) (best [paceGroups]arrival) {
	for group := range best {
		best[group] = samples[group*size].arrival
		for _, s := range samples[group*size+1 : (group+1)*size] {
			if s.since(best[group], p.value) < 0 {
				best[group] = s.arrival
			}
		}
	}
	return best
}
