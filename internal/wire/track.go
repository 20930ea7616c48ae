package wire

import (
	"errors"
	"math"
	"math/bits"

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
	if residual < uint64(len(smallOrders)) {
		t.orders[i] = smallOrders[residual]
	} else {
		t.orders[i] = uint8(min(bits.Len64(residual)-1, maxOrder))
	}
}

// smallOrders is the order that follows each small residual. It is a table for the
// same reason as codeSizes.
var smallOrders = func() (orders [256]uint8) {
	for residual := range orders {
		orders[residual] = uint8(bits.Len(uint(residual / 2)))
	}
	return orders
}()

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

// Plain encodes the commonest update in one word, as [Updates.Add] would: a new
// pose with no marks and no variables, in the same container and at the same
// scale as the last. If it is not on the expected tick, has another form, or is
// too long for a word, Plain returns the zero Update and changes nothing.
func (t *Track) Plain(position *[3]int64, rotation *[3]int32, form uint8, subticks int64) Update {
	if t.step <= 0 || subticks != t.tick+t.step || form != t.form {
		return Update{}
	}
	// Each part is written out, since the compiler keeps no array in registers.
	x := zigzag(position[0] - t.parts[0] - t.slopes[0])
	y := zigzag(position[1] - t.parts[1] - t.slopes[1])
	z := zigzag(position[2] - t.parts[2] - t.slopes[2])
	a := zigzag(int64(rotation[0]) - t.parts[3] - t.slopes[3])
	b := zigzag(int64(rotation[1]) - t.parts[4] - t.slopes[4])
	c := zigzag(int64(rotation[2]) - t.parts[5] - t.slopes[5])
	const noFlags = 0b11 // opUpdate, and then the flags
	word, size := appendGolomb(noFlags, 2, x, t.orders[0])
	word, size = appendGolomb(word, size, y, t.orders[1])
	word, size = appendGolomb(word, size, z, t.orders[2])
	word, size = appendGolomb(word, size, a, t.orders[3])
	word, size = appendGolomb(word, size, b, t.orders[4])
	word, size = appendGolomb(word, size, c, t.orders[5])
	if size > wordBits {
		return Update{}
	}
	t.learn(0, x)
	t.learn(1, y)
	t.learn(2, z)
	t.learn(3, a)
	t.learn(4, b)
	t.learn(5, c)
	t.tick = subticks
	return Update{word: word, size: uint32(size), count: 1}
}

// appendGolomb adds a code to the low end of a word. The word means nothing once
// the size is past 64.
func appendGolomb(word uint64, size uint, v uint64, order uint8) (uint64, uint) {
	v += 1 << (order & 63)
	length := 2*uint(bits.Len64(v|1)) - 1 - uint(order)
	return word<<(length&63) | v, size + length
}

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
