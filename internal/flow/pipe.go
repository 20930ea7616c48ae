package flow

import (
	"math"
	"time"
)

// pipe is the model of a link that carries a number of bytes a second, or of a cap.
type pipe struct {
	rate float64
	// emptyAt is when it will have carried all that it was given.
	emptyAt time.Time
}

func newPipe() pipe { return pipe{rate: math.Inf(1)} }

func (p *pipe) bounded() bool { return !math.IsInf(p.rate, 1) }

// carry returns how long some bytes take.
func (p *pipe) carry(bytes int) time.Duration {
	return time.Duration(float64(bytes) / p.rate * float64(time.Second))
}

func (p *pipe) add(at time.Time, bytes int) {
	if !p.bounded() {
		return
	}
	if at.After(p.emptyAt) {
		p.emptyAt = at
	}
	p.emptyAt = p.emptyAt.Add(p.carry(bytes))
}

// room returns how many more bytes it would have carried within a time. That is negative
// if it has too many already.
func (p *pipe) room(now time.Time, within time.Duration) int {
	if !p.bounded() {
		return Unbounded
	}
	return int(min((within-max(p.emptyAt.Sub(now), 0)).Seconds()*p.rate, Unbounded))
}
