package wire

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/driftless/driftless/internal/schema"
)

// A component's line has the fields that have changed. An array of which only some elements
// have is an object with their indexes for keys.

func readComponent(d *LineDecoder, o *object, m *Message) {
	o.require("id", "tick", "name")
	m.ID, m.Tick = o.integer("id", 1), o.number("tick")
	name := o.text("name", schema.MaxName)
	index := schema.Find(d.Components, name)
	if index < 0 {
		o.fail("%q is unknown: declare it in the config's components", name)
		return
	}
	key := &d.key
	key.Reset(d.Components[index])
	m.Key, key.Removed = key, o.flag("removed")
	key.Whole = o.flag("whole") && !key.Removed
	if o.has("span") {
		key.Span = o.positive("span")
	}
	if key.Removed {
		o.either("removed", "value")
		return
	}
	o.require("value")
	if o.err == nil {
		o.check(key.read(o.get("value"), &key.Type.Root, 0, name))
	}
}

// read takes the text of a node, whose parts start at first.
func (k *Key) read(r raw, n *schema.Node, first int, path string) error {
	switch {
	case n.Kind == schema.Struct && r[0] == '{':
		for name, text := range r.members() {
			field, before := n.Field(string(name))
			if field == nil {
				return fmt.Errorf("%s has no field %.80q", path, name)
			}
			if err := k.read(text, field, first+before, path+"."+field.Name); err != nil {
				return err
			}
		}
		return nil
	case n.Kind == schema.Struct:
		return fmt.Errorf("%s is %v: it must be an object of fields", path, r)
	case n.Kind == schema.Array:
		return k.readElements(r, &n.Fields[0], n.Length, first, path)
	case n.Kind.IsQuat():
		return k.readElements(r, &schema.Node{Kind: schema.Float, Parts: 1}, n.Parts, first, path)
	}
	word, want := r.word(&k.Type.Parts[first])
	switch {
	case want != "":
		return fmt.Errorf("%s is %v: it must be %s", k.Type.Path(first), r, want)
	case k.Changed[first]:
		return fmt.Errorf("%s comes twice", k.Type.Path(first))
	}
	k.Words[first], k.Changed[first] = word, true
	return nil
}

func (k *Key) readElements(r raw, element *schema.Node, length, first int, path string) error {
	wrong := func() error {
		return fmt.Errorf("%s is %v: it must be a list of %d, or an object with some of their indexes for keys", path, r, length)
	}
	if r[0] == '{' {
		for name, text := range r.members() {
			index, err := strconv.Atoi(string(name))
			if err != nil || index < 0 || index >= length {
				return wrong()
			}
			if err := k.read(text, element, first+index*element.Parts, path+"[]"); err != nil {
				return err
			}
		}
		return nil
	}
	if r[0] != '[' {
		return wrong()
	}
	elements := slices.Collect(r.parts())
	if len(elements) != length {
		return wrong()
	}
	for index, text := range elements {
		if err := k.read(text, element, first+index*element.Parts, path+"[]"); err != nil {
			return err
		}
	}
	return nil
}

// whole reads an integer exactly, though it be written as 7.0.
func (r raw) whole() (int64, bool) {
	if n, err := strconv.ParseInt(string(r), 10, 64); err == nil {
		return n, true
	}
	f, ok := r.number()
	return int64(f), ok && f == math.Trunc(f) && math.Abs(f) < MaxID
}

// word reads a part. If it cannot, it says what it wants.
func (r raw) word(part *schema.Part) (word int64, want string) {
	word, ok := r.whole()
	switch part.Kind {
	case schema.Bool:
		word, ok, want = int64(flagIf(r[0] == 't', 1)), r[0] == 't' || r[0] == 'f', "true or false"
	case schema.Int:
		want = "a whole number of 64 bits"
	case schema.Uint:
		ok, want = ok && word >= 0, "a whole number from 0, of 64 bits"
		if large, err := strconv.ParseUint(string(r), 10, 64); err == nil {
			word, ok = int64(large), true
		}
	case schema.Entity:
		ok, want = ok && part.Holds(word), "an entity's id, or 0"
	default:
		value, isNumber := r.number()
		word, ok = part.Word(value)
		ok, want = ok && isNumber, "a number "+inRange+", and within 2^50 steps of its precision"
	}
	if ok {
		want = ""
	}
	return word, want
}

func writeComponent(l Line, m *Message) Line {
	key := m.Key
	l = l.Integer("id", m.ID).Number("tick", m.Tick).Text("name", key.Type.Name).Flag("whole", key.Whole).Flag("removed", key.Removed)
	if key.Removed {
		return l
	}
	if key.Span != 1 {
		l = l.Number("span", key.Span)
	}
	w := valueWriter{value: schema.Value{Type: key.Type, Words: key.Words}, changed: key.Changed}
	if key.Whole {
		w.changed = nil
	}
	return w.write(l.Key("value"), &key.Type.Root, 0)
}

// Component appends the whole of a value, with no key before it.
func (l Line) Component(value *schema.Value) Line {
	w := valueWriter{value: *value}
	return w.write(l, &value.Type.Root, 0)
}

// valueWriter writes the parts of a value that have changed, or with nil all of them.
type valueWriter struct {
	value   schema.Value
	changed []bool
}

func (w *valueWriter) touched(first, count int) bool {
	return w.changed == nil || slices.Contains(w.changed[first:first+count], true)
}

func (w *valueWriter) write(l Line, n *schema.Node, first int) Line {
	switch {
	case n.Kind == schema.Struct:
		l = append(l, '{')
		for place := range n.Fields {
			field := &n.Fields[place]
			if w.touched(first, field.Parts) {
				l = w.write(l.Key(field.Name), field, first)
			}
			first += field.Parts
		}
		return append(l, '}')
	case n.Kind == schema.Array:
		return w.writeElements(l, &n.Fields[0], n.Length, first)
	case n.Kind.IsQuat():
		return w.writeElements(l, &schema.Node{Kind: schema.Float, Parts: 1}, n.Parts, first)
	case n.Kind == schema.Bool:
		return strconv.AppendBool(l, w.value.Words[first] != 0)
	case n.Kind == schema.Int:
		return strconv.AppendInt(l, w.value.Words[first], 10)
	case n.Kind.IsFloat():
		return l.number(w.value.Float(first))
	}
	return strconv.AppendUint(l, uint64(w.value.Words[first]), 10)
}

func (w *valueWriter) writeElements(l Line, element *schema.Node, length, first int) Line {
	all := true
	for index := 0; index < length && all; index++ {
		all = w.touched(first+index*element.Parts, element.Parts)
	}
	if all {
		l = append(l, '[')
		for index := range length {
			l = w.write(l.Next(), element, first+index*element.Parts)
		}
		return append(l, ']')
	}
	l = append(l, '{')
	for index := range length {
		if at := first + index*element.Parts; w.touched(at, element.Parts) {
			l = w.write(l.Key(strconv.Itoa(index)), element, at)
		}
	}
	return append(l, '}')
}
