package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Limits on types.
const (
	// MaxTypes bounds the types that one stream declares.
	MaxTypes = 64
	// MaxParts bounds the numbers and booleans of one type.
	MaxParts = 1024
	// MaxDepth bounds how deeply structs and arrays nest.
	MaxDepth = 8
	// MaxName bounds the name of a type or a field, in bytes.
	MaxName = 64
	// A float's precision lies between these.
	finest, coarsest = 1e-9, 1e6
)

// Kind says what a field holds, and for a float how it is drawn between two values.
type Kind uint8

// Float and Quat keep their value until the next. Number, Angle, Loop and Rotation are blended.
const (
	Bool Kind = iota
	Int
	Uint
	Entity
	Float
	Number
	Angle
	Loop
	Quat
	Rotation
	Struct
	Array
)

// KindNames spells each kind, in their order.
var KindNames = []string{"bool", "int", "uint", "entity", "float", "number", "angle", "loop", "quat", "rotation", "struct", "array"}

func (k Kind) String() string { return KindNames[k] }

// IsFloat reports whether a kind's parts are floats.
func (k Kind) IsFloat() bool { return k >= Float && k <= Rotation }

// IsQuat reports whether a kind has the four parts x, y, z and w.
func (k Kind) IsQuat() bool { return k == Quat || k == Rotation }

// Blends reports whether a kind is drawn on its way from one value to the next.
func (k Kind) Blends() bool { return k.IsFloat() && k != Float && k != Quat }

// Node is a type, or one of its fields.
type Node struct {
	// Name is set for a struct's field.
	Name string
	Kind Kind
	// Precision is the step of a float, or 0 for one that is kept as it is.
	Precision float64
	// Fields are a struct's, or the one element type of an array of some Length.
	Fields []Node
	Length int
	// Parts is how many it has. [New] sets it.
	Parts int
}

// Part is one number or boolean of a type.
type Part struct {
	Kind Kind
	// Axis is the place of a quaternion's part among its four.
	Axis uint8
	// PerUnit is how many steps of a float make 1, or 0 for a float with no precision.
	PerUnit float64
}

// Type is a component as it is declared. It never changes.
type Type struct {
	Name  string
	Root  Node
	Parts []Part
	// Blends says that some part does.
	Blends bool
	// References lists the parts that name an entity.
	References []int
}

// New checks a declaration, and lays it out.
func New(name string, root Node) (*Type, error) {
	if err := checkName(name); err != nil {
		return nil, fmt.Errorf("component %.80q: %w", name, err)
	}
	t := &Type{Name: name, Root: root}
	if err := t.layOut(&t.Root, name, 0); err != nil {
		return nil, fmt.Errorf("component %w", err)
	}
	return t, nil
}

// checkName keeps to names that every language can use as a key, in the order given.
func checkName(name string) error {
	for n, r := range name {
		if !unicode.IsLetter(r) && r != '_' && (n == 0 || !unicode.IsDigit(r) && r != '.' && r != '-') {
			name = ""
		}
	}
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) || name == "__proto__" {
		return fmt.Errorf("a name must be a letter, and then letters, digits, '_', '.' or '-', in at most %d bytes", MaxName)
	}
	return nil
}

func (t *Type) layOut(n *Node, path string, depth int) (err error) {
	first := len(t.Parts)
	switch {
	case depth > MaxDepth:
		return fmt.Errorf("%s is nested more than %d deep: flatten it", path, MaxDepth)
	case n.Kind == Struct:
		err = t.layOutFields(n, path, depth)
	case n.Kind == Array:
		for count := 0; count < n.Length && err == nil; count++ {
			err = t.layOut(&n.Fields[0], path+"[]", depth+1)
		}
	default:
		err = t.addParts(n, path)
	}
	n.Parts = len(t.Parts) - first
	if err == nil && n.Parts == 0 && (depth > 0 || n.Kind != Struct) {
		return fmt.Errorf("%s is empty: leave it out", path)
	}
	return err
}

func (t *Type) layOutFields(n *Node, path string, depth int) error {
	for place := range n.Fields {
		field := &n.Fields[place]
		err := checkName(field.Name)
		if slices.ContainsFunc(n.Fields[:place], func(earlier Node) bool { return earlier.Name == field.Name }) {
			err = errors.New("it comes twice")
		}
		if err != nil {
			return fmt.Errorf("%s, field %.80q: %w", path, field.Name, err)
		}
		if err := t.layOut(field, path+"."+field.Name, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (t *Type) addParts(n *Node, path string) error {
	part, count := Part{Kind: n.Kind}, 1
	if n.Precision != 0 {
		if !n.Kind.IsFloat() || !(n.Precision >= finest && n.Precision <= coarsest) {
			return fmt.Errorf("%s has the precision %v: only a float has one, from %g to %g", path, n.Precision, finest, coarsest)
		}
		part.PerUnit = 1 / n.Precision
	}
	if n.Kind.IsQuat() {
		count = 4
	}
	if len(t.Parts)+count > MaxParts {
		return fmt.Errorf("%s takes it past %d numbers and booleans: split it into several components", path, MaxParts)
	}
	if n.Kind == Entity {
		t.References = append(t.References, len(t.Parts))
	}
	for ; int(part.Axis) < count; part.Axis++ {
		t.Parts = append(t.Parts, part)
	}
	t.Blends = t.Blends || n.Kind.Blends()
	return nil
}

// Path names a part, as in "Pack.Slots[2].Count".
func (t *Type) Path(part int) string {
	path := t.Name
	for n := &t.Root; n.Kind >= Struct; {
		field := 0
		if n.Kind == Array {
			path += fmt.Sprintf("[%d]", part/n.Fields[0].Parts)
			part %= n.Fields[0].Parts
		} else {
			for ; part >= n.Fields[field].Parts; field++ {
				part -= n.Fields[field].Parts
			}
			path += "." + n.Fields[field].Name
		}
		n = &n.Fields[field]
	}
	return path
}

// Equal reports whether two types are declared alike.
func (t *Type) Equal(other *Type) bool { return t.Name == other.Name && t.Root.equal(other.Root) }

func (n Node) equal(other Node) bool {
	return n.Name == other.Name && n.Kind == other.Kind && n.Precision == other.Precision && n.Length == other.Length &&
		slices.EqualFunc(n.Fields, other.Fields, Node.equal)
}

// Find returns where a type stands in a list, or -1.
func Find(types []*Type, name string) int {
	return slices.IndexFunc(types, func(t *Type) bool { return t.Name == name })
}

const (
	// MaxSteps bounds a float in steps of its precision, so that no rounding can change one.
	MaxSteps = 1 << 50
	// MaxFloat bounds any float.
	MaxFloat = 1e18
	// maxID bounds a network id.
	maxID = 1 << 53
)

// Word returns the word of a float part. It is false for a value that is out of range.
func (p *Part) Word(value float64) (int64, bool) {
	steps := math.Round(value * p.PerUnit)
	switch {
	case !(math.Abs(value) <= MaxFloat && math.Abs(steps) <= MaxSteps):
		return 0, false
	case p.PerUnit == 0 && value != 0:
		return int64(math.Float64bits(value)), true
	}
	return int64(steps), p.Holds(int64(steps))
}

// Float returns the value of a float part's word.
func (p *Part) Float(word int64) float64 {
	if p.PerUnit == 0 {
		return math.Float64frombits(uint64(word))
	}
	return float64(word) / p.PerUnit
}

// Holds reports whether a word from outside is in the part's range.
func (p *Part) Holds(word int64) bool {
	switch {
	case p.Kind == Entity:
		return word >= 0 && word <= maxID
	case p.Kind.IsFloat():
		return math.Abs(p.Float(word)) <= MaxFloat && (p.PerUnit == 0 || word >= -MaxSteps && word <= MaxSteps)
	}
	return true
}
