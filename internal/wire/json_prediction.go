package wire

import (
	"math"
	"slices"
	"strconv"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/interp"
)

// readRows reads a list of lists, each of some numbers. keep is false for a row that is out of range.
func readRows(o *object, key, shape string, width, most int, keep func(row []float64) bool) {
	list := o.get(key)
	if list == nil {
		return
	}
	ok, count := list[0] == '[', 0
	for r := range list.parts() {
		var row [3]float64
		count++
		ok = ok && count <= most && r.numbers(row[:width]) && keep(row[:width])
		if !ok {
			break
		}
	}
	if !ok {
		o.refuse(key, "a list of up to "+strconv.Itoa(most)+" of "+shape)
	}
}

func isWhole(n, least, most float64) bool { return n == math.Trunc(n) && n >= least && n <= most }

func readWords(o *object, key string) (words []Word) {
	control := 0.0
	readRows(o, key, "[control,part,word], whole numbers with the controls in rising order", 3, MaxCommandWords, func(row []float64) bool {
		ok := isWhole(row[0], control, maxControl) && isWhole(row[1], 0, math.MaxUint16) && isWhole(row[2], -MaxWord, MaxWord)
		control, words = row[0], append(words, Word{uint32(row[0]), uint32(row[1]), int64(row[2])})
		return ok
	})
	return words
}

func writeWords(l Line, key string, words []Word) Line {
	if len(words) == 0 {
		return l
	}
	l = append(l.Key(key), '[')
	for _, word := range words {
		l = l.Next().numbers(float64(word.Control), float64(word.Part), float64(word.Value))
	}
	return append(l, ']')
}

// readWholes reads a list of whole numbers that rise.
func readWholes[T int | uint32 | uint64](o *object, key string, most int, largest float64) (list []T) {
	text := o.get(key)
	if text == nil {
		return nil
	}
	ok, least := text[0] == '[', 0.0
	for r := range text.parts() {
		n, isNumber := r.number()
		ok = ok && isNumber && isWhole(n, least, largest) && len(list) < most
		if !ok {
			break
		}
		list, least = append(list, T(n)), n+1
	}
	if !ok {
		o.refuse(key, "a list of up to "+strconv.Itoa(most)+" whole numbers, in rising order")
	}
	return list
}

func writeWholes[T int | uint32 | uint64](l Line, key string, list []T) Line {
	l = append(l.Key(key), '[')
	for _, n := range list {
		l = l.Next().number(float64(n))
	}
	return append(l, ']')
}

func readNumber(o *object) int64 {
	o.require("command")
	number := o.integer("command", 0)
	if number > maxNumber {
		o.refuse("command", "at most 2^48")
	}
	return int64(number)
}

func readCommand(_ *LineDecoder, o *object, m *Message) {
	o.require("render_tick", "horizon")
	c := &Command{Number: readNumber(o), Inputs: readWords(o, "inputs")}
	c.Tick, c.Horizon = o.number("render_tick"), o.number("horizon")
	if max(math.Abs(c.Tick), math.Abs(c.Horizon)) > MaxTick {
		o.fail("render_tick and horizon must be within ±2^40")
	}
	c.Curve, c.Extrapolation = interp.Curve(o.choice("curve", curveNames)), interp.Extrapolation(o.choice("extrapolate", extrapolationNames))
	readRows(o, "holds", "[id,ticks]", 2, MaxHolds, func(row []float64) bool {
		c.Holds = append(c.Holds, Hold{uint64(row[0]), row[1]})
		return isWhole(row[0], 0, MaxID) && row[1] >= 0
	})
	m.Command = c
}

func writeCommand(l Line, m *Message) Line {
	c := m.Command
	l = l.Integer("command", uint64(c.Number)).Number("render_tick", c.Tick).Number("horizon", c.Horizon)
	l = l.Text("curve", curveNames[c.Curve]).Text("extrapolate", extrapolationNames[c.Extrapolation])
	if len(c.Holds) > 0 {
		l = append(l.Key("holds"), '[')
		for _, hold := range c.Holds {
			l = l.Next().numbers(float64(hold.ID), hold.Reach)
		}
		l = append(l, ']')
	}
	return writeWords(l, "inputs", c.Inputs)
}

func readControl(_ *LineDecoder, o *object, m *Message) {
	o.require("control", "id", "name", "step_rate", "state", "input")
	number := o.integer("control", 1)
	c := &Control{Number: uint32(number), ID: o.integer("id", 1), Kind: o.text("kind", MaxName), StepRate: o.positive("step_rate")}
	if number > maxControl || c.StepRate < MinStepRate || c.StepRate > MaxStepRate {
		o.fail("control must be below 2^32, and step_rate from %d to %d", MinStepRate, MaxStepRate)
	}
	c.State, c.Input = readType(o, "state", o.text("name", schema.MaxName)), readType(o, "input", "input")
	c.Presses = readWholes[int](o, "presses", schema.MaxParts, schema.MaxParts)
	m.Control = c
}

func readType(o *object, key, name string) *schema.Type {
	if o.err != nil {
		return nil
	}
	root, err := o.get(key).node(0)
	if err != nil {
		o.fail("%s: %w", key, err)
		return nil
	}
	t, err := schema.New(name, root)
	o.check(err)
	return t
}

func writeControl(l Line, m *Message) Line {
	c := m.Control
	l = l.Integer("control", uint64(c.Number)).Integer("id", c.ID).Text("kind", c.Kind).Text("name", c.State.Name).Number("step_rate", c.StepRate)
	return writeWholes(l.Key("state").node(&c.State.Root).Key("input").node(&c.Input.Root), "presses", c.Presses)
}

func readState(_ *LineDecoder, o *object, m *Message) {
	s := &State{Number: readNumber(o), Behind: o.number("behind"), Idle: o.flag("idle"), Words: readWords(o, "words")}
	s.Controls = readWholes[uint32](o, "controls", MaxControls, maxControl)
	for _, name := range readNames(o, "causes") {
		if bit := slices.Index(CauseNames, name); bit >= 0 {
			s.Causes |= 1 << bit
		}
	}
	m.State = s
}

func writeState(l Line, m *Message) Line {
	s := m.State
	var causes []string
	for bit := range causeBits {
		if s.Causes&(1<<bit) != 0 {
			causes = append(causes, CauseNames[bit])
		}
	}
	l = l.Integer("command", uint64(s.Number)).Number("behind", s.Behind).Flag("idle", s.Idle)
	return writeWords(writeWholes(writeNames(l, "causes", causes), "controls", s.Controls), "words", s.Words)
}

func readEffect(_ *LineDecoder, o *object, m *Message) {
	o.require("id", "name")
	m.Effect = &Effect{Number: readNumber(o), ID: o.integer("id", 1), Name: o.text("name", MaxName), Data: o.data(), Spawned: o.integer("spawned", 1)}
}

func writeEffect(l Line, m *Message) Line {
	e := m.Effect
	return l.Integer("command", uint64(e.Number)).Integer("id", e.ID).Text("name", e.Name).Data(e.Data).count("spawned", e.Spawned)
}

// maxField bounds the path of a field, in bytes.
const maxField = 1024

func readMisprediction(_ *LineDecoder, o *object, m *Message) {
	o.require("id", "field", "predicted", "actual", "cause")
	m.Misprediction = &Misprediction{
		Number: readNumber(o), ID: o.integer("id", 1), Field: o.text("field", maxField),
		Predicted: o.number("predicted"), Actual: o.number("actual"), Cause: o.text("cause", MaxName),
	}
}

func writeMisprediction(l Line, m *Message) Line { return l.Misprediction(m.Misprediction) }

// Misprediction appends the keys of one.
func (l Line) Misprediction(p *Misprediction) Line {
	l = l.Integer("command", uint64(p.Number)).Integer("id", p.ID).Text("field", p.Field)
	return l.Number("predicted", p.Predicted).Number("actual", p.Actual).Text("cause", p.Cause)
}
