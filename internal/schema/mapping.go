package schema

import (
	"fmt"
	"slices"
)

// Mapping holds, for each part of a local type, the part of a remote one that has the same
// path, or -1.
type Mapping []int

// Match pairs two versions of a type. A field that only one has is no error, and nor is
// another width, precision or way of drawing.
func Match(remote, local *Type) (Mapping, error) {
	m := Mapping(slices.Repeat([]int{-1}, len(local.Parts)))
	return m, m.match(&remote.Root, &local.Root, 0, 0, local.Name)
}

// family is what two versions of a field must agree on.
func (k Kind) family() string {
	switch {
	case k == Int || k == Uint:
		return "an integer"
	case k.IsQuat():
		return "a quaternion"
	case k.IsFloat():
		return "a float"
	case k == Entity || k == Array:
		return "an " + k.String()
	}
	return "a " + k.String()
}

// match takes two nodes, and the number of each one's first part.
func (m Mapping) match(remote, local *Node, from, to int, path string) error {
	if theirs, ours := remote.Kind.family(), local.Kind.family(); theirs != ours {
		return fmt.Errorf("component %s is %s here and %s at the sender: make them agree, or rename one", path, ours, theirs)
	}
	switch local.Kind {
	case Struct:
		return m.matchFields(remote, local, from, to, path)
	case Array:
		theirs, ours := &remote.Fields[0], &local.Fields[0]
		for n := range min(remote.Length, local.Length) {
			if err := m.match(theirs, ours, from+n*theirs.Parts, to+n*ours.Parts, path+"[]"); err != nil {
				return err
			}
		}
	default:
		for n := range local.Parts {
			m[to+n] = from + n
		}
	}
	return nil
}

func (m Mapping) matchFields(remote, local *Node, from, to int, path string) error {
	for place := range local.Fields {
		ours := &local.Fields[place]
		if theirs, first := remote.Field(ours.Name); theirs != nil {
			if err := m.match(theirs, ours, from+first, to, path+"."+ours.Name); err != nil {
				return err
			}
		}
		to += ours.Parts
	}
	return nil
}

// Field returns a struct's field, or nil, and how many of the struct's parts come before it.
func (n *Node) Field(name string) (field *Node, first int) {
	for place := range n.Fields {
		if n.Fields[place].Name == name {
			return &n.Fields[place], first
		}
		first += n.Fields[place].Parts
	}
	return nil, 0
}

// Translate fills in the local type's words for a remote value. A part that the remote type
// lacks, or that is out of the local one's range, is 0.
func (m Mapping) Translate(value *Value, local *Type, words []int64) {
	for n, source := range m {
		switch part := &local.Parts[n]; {
		case source < 0:
			words[n] = 0
		case part.Kind.IsFloat():
			words[n], _ = part.Word(value.Float(source))
		default:
			words[n] = fit(value.Words[source], value.Type.Parts[source].Kind, part.Kind, 8)
		}
	}
}
