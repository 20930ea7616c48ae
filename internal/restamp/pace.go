package restamp

import (
	"math"
	"time"
)

const (
	// span is the seconds over which a rate is measured.
	span = 0.25
	// A span whose rate differs by more than the share rateChange met a hitch. If the
	// next agrees with it, the rate has changed. While the line stays within jitter
	// seconds of the ticks, it takes twice that share.
	rateChange, jitter = 0.1, 0.02
	// memory is the weight that the earlier spans keep when another is added.
	memory = 0.9
	// maxLag is how many seconds the ticks may fall behind the line, in the hope
	// that they catch up.
	maxLag = 0.2
	// maxEasing bounds how much too fast a path is drawn while the line comes back to them.
	maxEasing = 0.2
	// maxFactor bounds how far from the declared rate a loop is taken to be.
	maxFactor = 4
)

// Pace relates a loop's ticks to the clock. It is a line that runs at the rate at
// which ticks really pass, along the earliest of them: a tick may be late, but
// is hardly ever early. Make it with [NewPace].
type Pace struct {
	declared float64
	start    time.Time
	started  bool
	// The loop last stepped at the time at, to stepTick. The line had lineTick then.
	at, stepTick, lineTick float64
	// overdue counts the steps in a row that came later than the line waits for.
	overdue int
	// easing is the share by which the line runs slow or fast, to come back to the ticks.
	easing float64

	// The span under way began at a time and a tick. leastLag is in seconds.
	spanAt, spanTick, leastLag float64
	// overtaken says that a tick of the span came so early that the line had to jump.
	overtaken bool
	// ticks and seconds are the weighted sums of the spans at the present rate.
	ticks, seconds float64
	// doubt is the share by which the last span's rate differed, if it was left out.
	doubt float64

	// A loop that outruns any clock, as a test's may, has its ticks for its time.
	// credit is the seconds of ticks that can pass before that is so, which a stall
	// adds to, and skew is what they have added to the clock.
	credit, skew float64
}

// NewPace returns the pace of a loop that declares a number of ticks a second.
func NewPace(tickRate float64) Pace {
	return Pace{declared: tickRate, ticks: tickRate, seconds: 1, leastLag: maxLag}
}

// Rate returns how many ticks really pass in a second.
func (p *Pace) Rate() float64 {
	return min(max(p.ticks/p.seconds, p.declared/maxFactor), p.declared*maxFactor)
}

// Seconds returns a time as the seconds that [Pace.TickAt] takes.
func (p *Pace) Seconds(t time.Time) float64 { return t.Sub(p.start).Seconds() + p.skew }

// TickAt returns the tick of a time near the last step.
func (p *Pace) TickAt(seconds float64) float64 {
	return p.lineTick + (seconds-p.at)*p.Rate()*(1-p.easing)
}

// Paused reports whether the last step came after a pause. Whether the loop will
// make up for that is not known yet, and so neither is the tick of any time.
func (p *Pace) Paused() bool { return p.overdue == 1 }

// Step says that the loop is running a tick now.
func (p *Pace) Step(now time.Time, tick float64) {
	if !p.started {
		p.start, p.started = now, true
		p.stepTick, p.lineTick, p.spanTick = tick, tick, tick
		return
	}
	p.outrun(p.Seconds(now)-p.at, (tick-p.stepTick)/p.declared)
	at := p.Seconds(now)
	lag := min((p.TickAt(at)-tick)/p.declared, maxLag)
	if lag < -jitter {
		lag, p.overtaken = 0, true
	}
	if at-p.at > maxLag+2/p.declared {
		p.overdue++
		lag = 0
	} else {
		p.overdue = 0
	}
	p.at, p.stepTick, p.lineTick = at, tick, tick+lag*p.declared
	p.leastLag = min(p.leastLag, lag)
	if seconds := at - p.spanAt; seconds >= span {
		p.measure(tick-p.spanTick, seconds)
		p.easing = min(p.leastLag*p.declared/p.Rate()/(4*seconds), maxEasing)
		p.spanAt, p.spanTick, p.leastLag, p.overtaken = at, tick, maxLag, false
	}
}

// outrun takes the seconds that a step took, and those that it stands for.
func (p *Pace) outrun(taken, declared float64) {
	p.credit = min(p.credit+maxFactor*taken-declared, max(p.credit, taken+span))
	if p.credit < 0 {
		p.credit = 0
		p.skew += declared - taken
	}
}

// measure takes in a span.
func (p *Pace) measure(ticks, seconds float64) {
	differs := ticks/seconds/p.Rate() - 1
	switch {
	case math.Abs(differs) <= rateChange, math.Abs(differs) <= 2*rateChange && p.leastLag < jitter && !p.overtaken:
		p.ticks, p.seconds = memory*p.ticks+ticks, memory*p.seconds+seconds
	case differs*p.doubt > 0 && !p.Paused():
		p.ticks, p.seconds = ticks, seconds
	default:
		p.doubt = differs
		return
	}
	p.doubt = 0
}
