package interp

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/driftless/driftless/internal/prefetch"
	"github.com/driftless/driftless/internal/written"
)

// Limits on variables.
const (
	// MaxVariables bounds how many a store declares.
	MaxVariables = 64
	// MaxName bounds a variable's name, in bytes.
	MaxName = 64
	// MaxText bounds a text value, in bytes.
	MaxText = 1024
)

// Variable is a named value that entities carry on the timeline of their poses.
// An entity may have variables and no pose. Values cost nothing per frame: they
// are worked out when they are read.
type Variable struct {
	store  *Store
	name   string
	kind   Kind
	latch  Latch
	series table[series]
	writtenMarks
	prefetchHook
}

// writtenMarks lets a server find the values that have been written, and exports nothing.
type writtenMarks = written.Marks

// prefetchHook lets a receiver say whose values it is about to push.
type prefetchHook = prefetch.Hook

// Declare adds a variable.
func (s *Store) Declare(name string, kind Kind, latch Latch) (*Variable, error) {
	switch {
	case name == "" || len(name) > MaxName || !utf8.ValidString(name):
		return nil, fmt.Errorf("variable %.80q: a name must be 1 to %d bytes of UTF-8", name, MaxName)
	case kind > Step:
		return nil, fmt.Errorf("variable %q: kind is %d: it must be Number, Vector, Angle, Loop or Step", name, kind)
	case latch > Animation:
		return nil, fmt.Errorf("variable %q: latch is %d: it must be Simulation or Animation", name, latch)
	case s.Variable(name) != nil:
		return nil, fmt.Errorf("variable %q is declared twice", name)
	case len(s.variables) == MaxVariables:
		return nil, fmt.Errorf("variable %q: there can be at most %d variables", name, MaxVariables)
	}
	v := &Variable{store: s, name: name, kind: kind, latch: latch}
	v.prefetchHook = prefetch.NewHook(v.fetch)
	s.variables = append(s.variables, v)
	return v, nil
}

// Variables returns the variables in the order of their declaration. Do not
// change the slice.
func (s *Store) Variables() []*Variable { return slices.Clip(s.variables) }

// Variable returns the variable with a name, or nil.
func (s *Store) Variable(name string) *Variable {
	for _, v := range s.variables {
		if v.name == name {
			return v
		}
	}
	return nil
}

// Name returns the name that the variable was declared with.
func (v *Variable) Name() string { return v.name }

// Kind returns how the variable moves between values.
func (v *Variable) Kind() Kind { return v.kind }

// Latch returns when a sender takes the variable's value.
func (v *Variable) Latch() Latch { return v.latch }

// Check returns an error that names the variable if it cannot take the value.
func (v *Variable) Check(value Value) error {
	fits := value.typ == NumberType
	switch v.kind {
	case Vector:
		fits = value.typ == VectorType
	case Step:
		fits = value.typ != VectorType
	}
	switch {
	case !fits:
		return fmt.Errorf("variable %q is of kind %v and cannot take a %v", v.name, v.kind, value.typ)
	case len(value.text) > MaxText:
		return fmt.Errorf("variable %q: the text has %d bytes: the limit is %d", v.name, len(value.text), MaxText)
	case v.kind == Step && math.Abs(value.parts[0]) <= math.MaxFloat64:
	case !vecOf(&value.parts).bounded():
		return fmt.Errorf("variable %q is %v: it must be finite and within ±%g", v.name, value, MaxMagnitude)
	}
	return nil
}

func (v *Variable) admit(id ID, tick float64, value Value) (*series, error) {
	err := v.store.checkID(id)
	if err == nil {
		err = checkTick(tick)
	}
	if err == nil {
		err = v.Check(value)
	}
	if err != nil {
		return nil, v.store.refuse(id, err)
	}
	v.store.claim(id)
	written.Note(&v.writtenMarks, id.Index)
	s := v.series.ensure(id.Index)
	s.generation = id.Generation
	return s, nil
}

// fetch prefetches the series of some indexes, and then their keys.
func (v *Variable) fetch(indexes []int32) {
	var lines prefetch.List
	for _, index := range indexes {
		if s := v.series.find(uint32(index)); s != nil {
			prefetch.Add(&lines, s)
		}
	}
	lines.Fetch()
	for _, index := range indexes {
		if s := v.series.find(uint32(index)); s != nil && len(s.keys) > 0 {
			prefetch.Add(&lines, &s.keys[s.first])
			prefetch.Add(&lines, &s.keys[len(s.keys)-1])
		}
	}
	lines.Fetch()
}

// Push adds an entity's value at a tick, by the rules of [Store.Push]. Of the
// marks, Teleport snaps to the value, and Rest holds it until one send interval
// before the next.
func (v *Variable) Push(id ID, tick float64, value Value, marks Marks) error {
	// Most values are numbers that follow the last, and need only this much.
	if number := value.parts[0]; value.typ == NumberType && v.kind != Vector && math.Abs(tick)+math.Abs(number) <= MaxMagnitude {
		if s := v.series.find(id.Index); s != nil && s.generation == id.Generation && s.follow(tick, number, marks, v.store.tick) {
			written.Note(&v.writtenMarks, id.Index)
			return nil
		}
	}
	s, err := v.admit(id, tick, value)
	if err == nil {
		s.push(tick, &value, marks, v.store.tick, &v.store.stats)
	}
	return err
}

// Set replaces all of an entity's values with one that holds at every tick. It
// is for an entity that this process simulates, and tick is when it did.
func (v *Variable) Set(id ID, tick float64, value Value) error {
	s, err := v.admit(id, tick, value)
	if err == nil {
		s.set(tick, &value)
	}
	return err
}

func (v *Variable) of(id ID) *series {
	if s := v.series.find(id.Index); s != nil && len(s.keys) > 0 && s.generation == id.Generation {
		return s
	}
	return nil
}

// Sample returns an entity's value at a tick. There is none before the tick of
// its first value, and the newest holds for ever.
func (v *Variable) Sample(id ID, tick float64) (Value, bool) {
	s := v.of(id)
	if s == nil {
		return Value{}, false
	}
	i := s.seek(tick)
	if i < int(s.first) {
		if !s.begun {
			return Value{}, false
		}
		return s.value(int(s.first)), true
	}
	a := &s.keys[i]
	if i+1 == len(s.keys) || v.kind == Step || s.keys[i+1].marks&Teleport != 0 {
		return s.value(i), true
	}
	b, start := &s.keys[i+1], a.tick
	if a.marks&Rest != 0 {
		start = max(start, b.tick-v.store.rules.interval)
	}
	if tick <= start {
		return s.value(i), true
	}
	return v.kind.between(s.value(i), s.value(i+1), (tick-start)/(b.tick-start)), true
}

// Newest returns an entity's newest value and its tick.
func (v *Variable) Newest(id ID) (value Value, tick float64, ok bool) {
	s := v.of(id)
	if s == nil {
		return Value{}, 0, false
	}
	last := len(s.keys) - 1
	return s.value(last), s.keys[last].tick, true
}

func (v *Variable) clear(index uint32) {
	if s := v.series.find(index); s != nil {
		s.clear()
	}
}
