package wire

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/driftless/driftless/interp"
)

const (
	// StampStep is the smallest difference between two render ticks of commands.
	StampStep = 1.0 / 4096
	// MaxWord bounds the size of a word of an input or a predicted state.
	MaxWord = maxInteger
	// MaxHolds bounds the holds of one command.
	MaxHolds = 64
	// MaxCommandWords bounds the words that one command or one state changes.
	MaxCommandWords = 1 << 16
	// maxNumber bounds the number of a command, and maxControl that of a control.
	maxNumber, maxControl = 1 << 48, math.MaxUint32
	// maxPredictionRecord bounds a record of commands, a state or an effect, in bytes.
	maxPredictionRecord = 1 << 20
	// stampOrder suits the unevenness of a render tick from one command to the next.
	stampOrder = 5
)

// Command is one step's inputs, for all the entities that a client controls.
type Command struct {
	Number int64
	Stamp
	// Inputs are the words that differ from the command before, in rising order of their controls.
	Inputs []Word
}

// Stamp says how a client saw the world.
type Stamp struct {
	// Tick is the render tick, in whole steps of [StampStep]. Horizon is the newest snapshot that it had.
	Tick, Horizon float64
	Curve         interp.Curve
	Extrapolation interp.Extrapolation
	Holds         []Hold
}

// Hold says for how many ticks the client guessed a starved entity, if that was not as long as usual.
type Hold struct {
	ID    uint64
	Reach float64
}

// Word is one part of an input or a state. Control numbers the entity, among those that the client has controlled.
type Word struct {
	Control, Part uint32
	Value         int64
}

// CopyFrom makes the command a copy of another, in its own memory.
func (c *Command) CopyFrom(other *Command) {
	holds, inputs := append(c.Holds[:0], other.Holds...), append(c.Inputs[:0], other.Inputs...)
	*c = *other
	c.Holds, c.Inputs = holds, inputs
}

// RoundStamp returns the nearest render tick that a command holds.
func RoundStamp(tick float64) float64 { return float64(stampSteps(tick)) * StampStep }

func stampSteps(tick float64) int64 { return int64(math.Floor(tick/StampStep + 0.5)) }

// commandTrack is what the next command of a connection is coded against.
type commandTrack struct {
	number, horizon int64
	// tick and stride are the last render tick and the step to it, in steps of StampStep.
	tick, stride int64
	style        uint64
}

// moveTo takes the next render tick. A long stride is no guide to the one after it.
func (t *commandTrack) moveTo(tick int64) {
	const longest = 1 << 20
	t.tick, t.stride = tick, tick-t.tick
	if t.stride < 0 || t.stride > longest {
		t.stride = 0
	}
}

// CommandWriter gathers the commands of one connection into records. The zero value starts a connection.
type CommandWriter struct {
	w     bitWriter
	track commandTrack
	count int
}

// Add appends a command to the record.
func (c *CommandWriter) Add(command *Command) {
	w, t := &c.w, &c.track
	if c.count > 0 {
		w.put(1, 1)
	}
	c.count++
	w.int(command.Number - t.number - 1)
	w.ticks(Subticks(command.Horizon) - t.horizon)
	w.golomb(zigzag(stampSteps(command.Tick)-t.tick-t.stride), stampOrder)
	t.number, t.horizon = command.Number, Subticks(command.Horizon)
	t.moveTo(stampSteps(command.Tick))

	style := uint64(command.Curve) + 2*uint64(command.Extrapolation)
	unusual := style != t.style || len(command.Holds) > 0
	w.put(flagIf(unusual, 1), 1)
	if unusual {
		t.style = style
		w.put(style, 3)
		w.uint(uint64(len(command.Holds)))
		for _, hold := range command.Holds {
			w.uint(hold.ID)
			w.uint(uint64(stampSteps(hold.Reach)))
		}
	}
	w.words(command.Inputs)
}

// Commands writes the record that has been gathered, and begins the next.
func (f *Frame) Commands(c *CommandWriter) {
	c.w.put(0, 1)
	f.record(opCommands, &c.w)
	c.count = 0
}

// record writes what a writer holds, with its length, and empties the writer.
func (f *Frame) record(op uint64, w *bitWriter) {
	f.w.uint(op)
	putBytes(&f.w, w.align())
	w.reset()
}

func (w *bitWriter) words(words []Word) {
	control := uint32(0)
	for _, word := range words {
		w.uint(uint64(word.Control-control) + 1)
		control = word.Control
		w.uint(uint64(word.Part))
		size := uint64(max(word.Value, -word.Value))
		length := uint(bits.Len64(size))
		w.uint(uint64(length))
		if length > 0 {
			// The sign takes the place of the leading 1.
			w.put(size&^flagIf(word.Value > 0, 1<<(length-1)), length)
		}
	}
	w.uint(0)
}

func (r *bitReader) words(words []Word) []Word {
	for control, gap := uint64(0), r.uint(); gap != 0 && r.check() == nil; gap = r.uint() {
		control += gap - 1
		part, length := r.uint(), r.uint()
		if control > maxControl || part > math.MaxUint16 || length > 53 || len(words) == MaxCommandWords {
			r.fail(fmt.Errorf("word %d is part %d of control %d, in %d bits: one of those is too large", len(words), part, control, length))
			break
		}
		word := Word{Control: uint32(control), Part: uint32(part)}
		if length > 0 {
			negative := r.take(1) != 0
			word.Value = int64(1<<(length-1) | r.take(uint(length-1)))
			if negative {
				word.Value = -word.Value
			}
		}
		words = append(words, word)
	}
	return words
}

// predictionDecoder holds what the records of prediction are read with.
type predictionDecoder struct {
	r       bitReader
	track   commandTrack
	command Command
	state   State
	effect  Effect
}

// readPrediction reads a record of commands, a state or an effect, after its code.
func (d *Decoder) readPrediction(op uint64, visit func(*Message) error) error {
	p, m := &d.prediction, &d.message
	p.r = bitReader{data: d.r.bytes("a record of prediction", maxPredictionRecord), scratch: p.r.scratch[:0]}
	err := d.r.check()
	for more := err == nil; more; more = err == nil && op == opCommands && p.r.take(1) != 0 {
		switch op {
		case opCommands:
			p.readCommand(m)
		case opState:
			p.readState(m)
		default:
			p.readEffect(m)
		}
		if err = p.r.check(); err == nil {
			err = visit(m)
		}
	}
	d.r.scratch = d.r.scratch[:0]
	if err == nil && p.r.bytesLeft() > 0 {
		return errors.New("bytes follow the end of a record of prediction")
	}
	if err == nil {
		err = p.r.check()
	}
	return err
}

func (p *predictionDecoder) readCommand(m *Message) {
	r, t, c := &p.r, &p.track, &p.command
	t.number += r.int() + 1
	t.horizon += r.ticks()
	t.moveTo(t.tick + t.stride + unzigzag(r.golomb(stampOrder)))
	r.checkTick(t.horizon)
	r.checkTick(t.tick >> 4)
	c.Holds = c.Holds[:0]
	if r.take(1) != 0 {
		t.style = r.take(3)
		count := r.uint()
		if count > MaxHolds {
			r.fail(fmt.Errorf("a command has %d holds: the most is %d", count, MaxHolds))
		}
		for range min(count, MaxHolds) {
			c.Holds = append(c.Holds, Hold{ID: r.uint(), Reach: float64(r.uint()) * StampStep})
		}
	}
	c.Number, c.Tick, c.Horizon = t.number, float64(t.tick)*StampStep, float64(t.horizon)*TickStep
	c.Curve, c.Extrapolation = interp.Curve(t.style&1), interp.Extrapolation(t.style>>1)
	if c.Number < 0 || c.Number > maxNumber || c.Extrapolation > interp.NoExtrapolation {
		r.fail(fmt.Errorf("a command has the number %d and the style %d: one of those is out of range", c.Number, t.style))
	}
	c.Inputs = r.words(c.Inputs[:0])
	m.Reset(TypeCommand)
	m.Command = c
}
