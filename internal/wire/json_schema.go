package wire

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless/driftless/internal/schema"
)

// A config declares a component as it looks: a struct is an object of its fields, an array is
// [length, element], and anything else is its kind and any precision, as in "angle 0.01".

func readTypes(o *object) (types []*schema.Type) {
	declared := o.get("components")
	if declared == nil {
		return nil
	}
	if declared[0] != '{' {
		o.refuse("components", "an object of names and declarations")
		return nil
	}
	for name, r := range declared.members() {
		root, err := r.node(0)
		if err != nil {
			o.fail("component %.80q: %w", name, err)
			return nil
		}
		t, err := schema.New(string(name), root)
		if err != nil {
			o.check(err)
			return nil
		}
		types = append(types, t)
		if len(types) > schema.MaxTypes {
			break // for the config's own check to refuse
		}
	}
	return types
}

func (r raw) node(depth int) (schema.Node, error) {
	switch {
	case depth > schema.MaxDepth:
		return schema.Node{}, fmt.Errorf("it is nested more than %d deep", schema.MaxDepth)
	case r[0] == '{':
		return r.structNode(depth)
	case r[0] == '[':
		return r.arrayNode(depth)
	case r[0] == '"':
		name, step, hasStep := strings.Cut(string(r.unquoted()), " ")
		kind := slices.Index(schema.KindNames[:schema.Struct], name)
		precision, err := strconv.ParseFloat(step, 64)
		if kind >= 0 && (!hasStep || err == nil && precision != 0) {
			return schema.Node{Kind: schema.Kind(kind), Precision: precision}, nil
		}
	}
	return schema.Node{}, fmt.Errorf(`%v must be an object of fields, [length,element], or %s with any precision, as in "angle 0.01"`,
		r, oneOf(schema.KindNames[:schema.Struct]))
}

func (r raw) structNode(depth int) (schema.Node, error) {
	n := schema.Node{Kind: schema.Struct}
	for name, declared := range r.members() {
		field, err := declared.node(depth + 1)
		if err != nil {
			return n, fmt.Errorf("field %.80q: %w", name, err)
		}
		field.Name = string(name)
		n.Fields = append(n.Fields, field)
	}
	return n, nil
}

func (r raw) arrayNode(depth int) (schema.Node, error) {
	parts := slices.Collect(r.parts())
	if len(parts) == 2 {
		if length, ok := parts[0].whole(); ok && length > 0 && length <= schema.MaxParts {
			element, err := parts[1].node(depth + 1)
			return schema.Node{Kind: schema.Array, Length: int(length), Fields: []schema.Node{element}}, err
		}
	}
	return schema.Node{}, errors.New("an array must be [length,element], with a length from 1 to " + strconv.Itoa(schema.MaxParts))
}

func writeTypes(l Line, types []*schema.Type) Line {
	if len(types) == 0 {
		return l
	}
	l = append(l.Key("components"), '{')
	for _, t := range types {
		l = l.Key(t.Name).node(&t.Root)
	}
	return append(l, '}')
}

func (l Line) node(n *schema.Node) Line {
	switch {
	case n.Kind == schema.Struct:
		l = append(l, '{')
		for place := range n.Fields {
			l = l.Key(n.Fields[place].Name).node(&n.Fields[place])
		}
		return append(l, '}')
	case n.Kind == schema.Array:
		return append(append(l, '[').number(float64(n.Length)).Next().node(&n.Fields[0]), ']')
	case n.Precision != 0:
		return l.quoted(n.Kind.String() + " " + strconv.FormatFloat(n.Precision, 'g', -1, 64))
	}
	return l.quoted(n.Kind.String())
}
