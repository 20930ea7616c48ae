package observe

import "time"

// shortestGap is the least time between two frames that counts as a gap, if it is also three usual frames.
const shortestGap = 50 * time.Millisecond

// A pulse follows the beat of a client's snapshots and frames, and says when the screen has had nothing new.
type pulse struct {
	// tick is that of the newest snapshot, and arrived when it did.
	tick    float64
	arrived time.Duration
	heard   bool
	// interval is the usual time between snapshots. skippedUntil is the end of the last stretch that the server skipped.
	interval     time.Duration
	skippedUntil float64
	// lag is the newest snapshot's time of arrival less the time of its tick.
	lag time.Duration
	// silence is the longest that has ended since the last frame.
	silence stall

	drawnAt, usualFrame time.Duration
	drawn, starved      bool
	// In a long stall the render tick waits, while the game goes on. waited is by how many ticks.
	renderTick, waited, tickRate float64
}

// A stall is a stretch with nothing new, past the time that is usual.
type stall struct {
	from, length time.Duration
	// own says that the client drew no frame, and not that it had no snapshot.
	own bool
	// lagBefore is the pulse's lag as it began.
	lagBefore time.Duration
}

func (p *pulse) snapshot(tick float64, arrived time.Duration, tickRate, sendRate float64) {
	p.interval, p.tickRate = seconds(1/sendRate), tickRate
	if silence := p.silenceAt(arrived); p.heard && silence.length > p.silence.length {
		p.silence = silence
	}
	if tick-p.tick > tickRate/sendRate+0.5 {
		p.skippedUntil = tick
	}
	p.tick, p.arrived, p.heard, p.lag = tick, arrived, true, arrived-seconds(tick/tickRate)
}

func (p *pulse) silenceAt(now time.Duration) stall {
	due := p.arrived + p.interval
	return stall{from: due, length: now - due, lagBefore: p.lag}
}

// frame returns the stall that a frame is in or has just come out of. A silence counts only if it ran the buffer dry.
func (p *pulse) frame(f *Frame) (s stall) {
	starved := f.Ticking && f.Tick > p.tick
	if starved || p.starved {
		s = p.silence
	}
	if silence := p.silenceAt(f.Now); starved && silence.length > s.length {
		s = silence
	}
	since := f.Now - p.drawnAt
	if starved && f.Tick == p.renderTick {
		p.waited += since.Seconds() * p.tickRate
	} else {
		p.renderTick, p.waited = f.Tick, 0
	}
	switch {
	case !p.drawn:
	case p.usualFrame == 0:
		p.usualFrame = min(since, shortestGap)
	case since > max(3*p.usualFrame, shortestGap) && since >= s.length/2:
		s = stall{from: p.drawnAt + p.usualFrame, length: since - p.usualFrame, own: true}
		p.usualFrame += p.usualFrame / 16
	default:
		p.usualFrame += (since - p.usualFrame) / 16
	}
	p.silence, p.starved, p.drawnAt, p.drawn = stall{}, starved, f.Now, true
	return s
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
