package schema

import (
	"fmt"
	"reflect"
	"slices"
)

// Grids for the floats of a stepped type that have no precision of their own. They are powers
// of two, so that rounding to them is exact in every language.
const (
	// FloatGrid is about 15 µm, or at 60 steps a second 1 mm/s.
	FloatGrid = 1.0 / (1 << 16)
	// RotationGrid is for the parts of a quaternion.
	RotationGrid = 1.0 / (1 << 24)
)

// BindStepped describes the state or the input of a step function. Every float is rounded,
// so that two ends which compute nearly the same have the same words.
func BindStepped(t reflect.Type, name string) (*Binding, error) {
	b, err := Bind(t, name)
	if err != nil {
		return nil, err
	}
	if len(b.References) > 0 {
		return nil, fmt.Errorf("%s is an ecs.Entity, which differs from world to world: use its network id, a uint64", b.Path(b.References[0]))
	}
	b.Type, err = New(b.Name, withGrids(b.Root))
	return b, err
}

func withGrids(n Node) Node {
	switch {
	case n.Precision != 0:
	case n.Kind.IsQuat():
		n.Precision = RotationGrid
	case n.Kind.IsFloat():
		n.Precision = FloatGrid
	}
	n.Fields = slices.Clone(n.Fields)
	for place := range n.Fields {
		n.Fields[place] = withGrids(n.Fields[place])
	}
	return n
}

// Presses lists the parts whose fields are tagged press.
func (b *Binding) Presses() (parts []int) {
	for n, c := range b.cells {
		if c.press {
			parts = append(parts, n)
		}
	}
	return parts
}

// markPresses is for the cells of a field with that tag.
func markPresses(cells []cell, path string) error {
	for n := range cells {
		if cells[n].kind != Bool {
			return fmt.Errorf(`%s has the tag "press", which is for booleans: make it a bool, or remove the tag`, path)
		}
		cells[n].press = true
	}
	return nil
}
