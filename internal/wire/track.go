package wire

import (
	"errors"
	"math"

	"github.com/driftless/driftless/interp"
)

const (
	// maxOrder bounds the order of a residual's code.
	maxOrder = 16
	// maxStretch bounds how far a slope is carried, in steps. With maxPart it
	// keeps every residual within maxInteger.
	maxStretch = 4
)

// Track is what both ends remember of one entity so as to guess its next
// waypoint. It depends only on the last three waypoints, and on none before one
// at rest, so a keyframe of those puts a new reader in step. The zero Track
// has seen none.
type Track struct {
	parts, slopes [6]int64
	tick          int64
	step          int64 // ticks between the last two waypoints; 0 if that tells nothing
	container     uint64
	scale         [3]float32 // the writer's alone
	orders        [6]uint8
	form          uint8
	started       bool
	resting       bool
	scaled        bool // the writer's alone
}

// nextTick guesses the tick of a waypoint in the frame for the given tick.
func (t *Track) nextTick(frame int64) int64 {
	if t.step > 0 {
		return t.tick + t.step
	}
	return frame
}

// aim turns the slopes into the expected change from the last waypoint to p,
// whose parts it does not read. It returns how many parts carry on from that
// waypoint: the others start afresh.
func (t *Track) aim(p *Point) (carried int) {
	carried = len(t.parts)
	switch {
	case !t.started || p.Marks&interp.Teleport != 0 || p.Container != t.container:
		carried = 0
	case p.Form != t.form:
		carried = 3
	}
	t.forget(carried)
	t.stretch(p.Subticks - t.tick)
	return carried
}

// stretch fits the slopes to a step that may differ from the last.
func (t *Track) stretch(step int64) {
	switch {
	case t.step <= 0 || step == t.step:
	case step > 0 && step <= maxStretch*t.step:
		for i, slope := range t.slopes {
			t.slopes[i] = int64(math.Floor(float64(slope)*float64(step)/float64(t.step) + 0.5))
		}
	default:
		t.slopes = [6]int64{}
	}
}

// learn takes in one part, given how far off the guess was.
func (t *Track) learn(i int, residual uint64) {
	t.slopes[i] += unzigzag(residual)
	t.parts[i] += t.slopes[i]
	t.orders[i] = uint8(min(highestBit(residual), maxOrder))
}

// finish makes p the last waypoint.
func (t *Track) finish(p *Point, carried int) {
	rests := p.Marks&interp.Rest != 0
	t.step = p.Subticks - t.tick
	if rests || t.resting || !t.started {
		t.step = 0
	}
	if rests {
		carried = 0
	}
	t.forget(carried)
	t.tick, t.container, t.form, t.started, t.resting = p.Subticks, p.Container, p.Form, true, rests
}

func (t *Track) forget(from int) {
	for i := from; i < len(t.parts); i++ {
		t.slopes[i], t.orders[i] = 0, 0
	}
}

func (t *Track) write(w *bitWriter, p *Point) {
	carried := t.aim(p)
	for i, part := range p.Parts {
		residual := zigzag(part - t.parts[i] - t.slopes[i])
		w.golomb(residual, t.orders[i])
		t.learn(i, residual)
	}
	t.finish(p, carried)
}

// Follow moves the track past a waypoint as writing it would, and writes nothing.
func (t *Track) Follow(p *Point) {
	carried := t.aim(p)
	for i, part := range p.Parts {
		t.learn(i, zigzag(part-t.parts[i]-t.slopes[i]))
	}
	t.finish(p, carried)
	if p.Marks&interp.HasScale != 0 {
		t.scale, t.scaled = p.Scale, true
	}
}

// Agrees reports whether two tracks would write every later waypoint alike.
func (t *Track) Agrees(other *Track) bool {
	mine := *t
	if t.resting {
		mine.tick = other.tick // nothing is guessed from the tick of a rest
	}
	return mine == *other
}

// Resting reports whether the last waypoint was at rest.
func (t *Track) Resting() bool { return t.resting }

var errPartRange = errors.New("a pose is beyond 2^46 steps")

// read fills in the parts of p.
func (t *Track) read(r *bitReader, p *Point) {
	carried := t.aim(p)
	for i := range t.parts {
		t.learn(i, r.golomb(t.orders[i]))
		if zigzag(t.parts[i]) >= 2*maxPart {
			r.fail(errPartRange)
		}
	}
	p.Parts = t.parts
	t.finish(p, carried)
}
