package predict

import "math"

// Times are in seconds.
const (
	// The playhead keeps far enough behind the clock for the latest that commands have come in
	// the last one or two spans of lateMemory. It covers at most mostCovered beyond the earliest.
	lateMemory, mostCovered = 10, 0.4
	// It closes a gap in catchUp, but runs no more than mostSlow slower or mostFast faster.
	catchUp, mostSlow, mostFast = 0.5, 0.1, 0.2
	// If it falls longestLag behind the last step, it jumps.
	longestLag = 0.8
	// SeamSeconds is how long others see a crossing or such a jump eased out.
	SeamSeconds = 1.0
)

// Playhead runs through a client's steps at an even pace, however unevenly they came. So a bad
// link delays only what that client controls.
type Playhead struct {
	rate float64
	// at is the step, with a fraction, that others are being shown.
	at float64
	// These bound how many steps the clock has been past the last one: in this span, and in the one before.
	earliest, latest [2]float64
	spanSeconds      float64
}

func (p *Playhead) reset(done int64) {
	p.at = float64(done)
	p.forgetLateness()
}

func (p *Playhead) forgetLateness() {
	p.earliest, p.latest, p.spanSeconds = [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}, 0
}

// advance moves on by some seconds, and reports whether it has jumped.
func (p *Playhead) advance(seconds, clock float64, done int64) (jumped bool) {
	p.spanSeconds += seconds
	if p.spanSeconds > lateMemory {
		p.earliest, p.latest, p.spanSeconds = [2]float64{math.Inf(1), p.earliest[0]}, [2]float64{math.Inf(-1), p.latest[0]}, 0
	}
	late := clock - float64(done)
	p.earliest[0], p.latest[0] = min(p.earliest[0], late), max(p.latest[0], late)
	covered := min(max(p.latest[0], p.latest[1]), min(p.earliest[0], p.earliest[1])+mostCovered*p.rate)
	target, even := clock-covered-1, p.at+seconds*p.rate
	if float64(done)-even > longestLag*p.rate {
		p.at = min(max(target, float64(done)-mostCovered*p.rate), float64(done))
		return true
	}
	haste := min(max((target-even)/(catchUp*p.rate), -mostSlow), mostFast)
	p.at = min(even+seconds*p.rate*haste, float64(done))
	return false
}

// Advance moves the playhead on by a tick that stands for some seconds.
func (h *Host) Advance(seconds float64) {
	if len(h.Pawns) > 0 && h.playhead.advance(seconds, h.clock, h.done) {
		for _, pawn := range h.Pawns {
			pawn.Easer.Break(SeamSeconds)
		}
	}
}

// Lead returns how many seconds from now the playhead reaches a step.
func (h *Host) Lead(number int64) float64 {
	return min(max(float64(number)-h.playhead.at, 0)/h.rate, longestLag)
}

// Played returns where the playhead has a pawn, and its count of teleports there.
func (h *Host) Played(pawn *HostedPawn) (Place, int64) {
	next := math.Ceil(h.playhead.at)
	after := pawn.trail.at(int64(next))
	return Between(pawn.trail.at(int64(next)-1), after, 1-(next-h.playhead.at), 1/h.rate), Teleports(after)
}

// Ease is [Easer.Follow] for a path that other clients see. A player touches a ship where that was
// a round trip and a delay ago, so a crossing has a seam. They are given that, and the player none.
func Ease(e *Easer, place Place, teleports int64, seconds float64, hulls Places) Place {
	return e.Follow(place, teleports, seconds, SeamSeconds, hulls)
}
