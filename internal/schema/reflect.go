package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
	arche "github.com/mlange-42/arche/ecs"
)

// tag is what a field's `net` tag says. It holds for every float inside that field.
type tag struct {
	// draw is Float, Number, Angle or Loop, or Bool if the tag names none.
	draw      Kind
	precision float64
}

// parseTag reads a tag such as "angle,precision=0.01" over that of the field around it.
func parseTag(text string, outer tag) (tag, error) {
	for option := range strings.SplitSeq(text, ",") {
		option = strings.TrimSpace(option)
		draw, isDraw := map[string]Kind{"step": Float, "number": Number, "angle": Angle, "loop": Loop}[option]
		number, isPrecision := strings.CutPrefix(option, "precision=")
		precision, err := strconv.ParseFloat(number, 64)
		switch {
		case isDraw:
			outer.draw = draw
		case isPrecision && err == nil:
			outer.precision = precision
		default:
			return outer, fmt.Errorf(`has %.40q in its tag: write step, number, angle, loop or precision=0.01, or "-" alone`, option)
		}
	}
	return outer, nil
}

// reflector turns a Go type into nodes, and notes where each part lies.
type reflector struct {
	cells []cell
	// whole says that a field tagged "-" is described too.
	whole bool
}

// Bind describes a Go type. With no name, it takes the type's own.
func Bind(t reflect.Type, name string) (*Binding, error) { return new(reflector).bind(t, name) }

func (r *reflector) bind(t reflect.Type, name string) (*Binding, error) {
	name = cmp.Or(name, t.Name())
	if err := checkName(name); err != nil {
		return nil, fmt.Errorf("the component %v cannot be called %.80q, so give it a Name: %w", t, name, err)
	}
	if err := checkPlain(t, name); err != nil {
		return nil, fmt.Errorf("component %w", err)
	}
	root, err := r.node(t, 0, tag{}, name)
	if err != nil {
		return nil, fmt.Errorf("component %w", err)
	}
	if len(r.cells) == 0 {
		root = Node{Kind: Struct}
	}
	declared, err := New(name, root)
	if err != nil {
		return nil, err
	}
	return &Binding{Type: declared, Go: t, cells: r.cells}, nil
}

// checkPlain refuses whatever holds a pointer, even in a field that is not sent: arche
// hides such pointers from the garbage collector.
func checkPlain(t reflect.Type, path string) error {
	remedy := "keep that outside the component, and an index or an ecs.Entity in it"
	switch t.Kind() {
	case reflect.Struct:
		if t == reflect.TypeFor[arche.Relation]() {
			return fmt.Errorf("%s is a relation, whose target is not in the component: use a field of the type ecs.Entity", path)
		}
		for n := range t.NumField() {
			if err := checkPlain(t.Field(n).Type, path+"."+t.Field(n).Name); err != nil {
				return err
			}
		}
		return nil
	case reflect.Array:
		return checkPlain(t.Elem(), path+"[]")
	case reflect.String:
		remedy = "use a number or a [16]byte, or send the text as a variable"
	case reflect.Slice, reflect.Map:
		remedy = "use an array of a fixed length, and a count"
	case reflect.Pointer, reflect.UnsafePointer, reflect.Interface, reflect.Func, reflect.Chan:
	default:
		return nil
	}
	return fmt.Errorf("%s is a %v, which holds a pointer: %s", path, t, remedy)
}

func (r *reflector) node(t reflect.Type, offset uintptr, outer tag, path string) (Node, error) {
	float := Node{Kind: max(outer.draw, Float), Precision: outer.precision}
	switch kind := t.Kind(); {
	case t.ConvertibleTo(reflect.TypeFor[arche.Entity]()):
		return r.leaf(Node{Kind: Entity}, t, offset), nil
	case t.ConvertibleTo(reflect.TypeFor[mgl64.Quat]()) || t.ConvertibleTo(reflect.TypeFor[mgl32.Quat]()):
		return r.quaternion(t, offset, float, path)
	case kind == reflect.Struct:
		return r.fields(t, offset, outer, path)
	case kind == reflect.Array:
		return r.array(t, offset, outer, path)
	case kind == reflect.Bool:
		return r.leaf(Node{Kind: Bool}, t, offset), nil
	case kind >= reflect.Int && kind <= reflect.Int64:
		return r.leaf(Node{Kind: Int}, t, offset), nil
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return r.leaf(Node{Kind: Uint}, t, offset), nil
	case kind == reflect.Float32 || kind == reflect.Float64:
		return r.leaf(float, t, offset), nil
	}
	return Node{}, fmt.Errorf("%s is a %v, which cannot be sent: use floats or integers, or tag it `net:\"-\"`", path, t)
}

func (r *reflector) leaf(n Node, t reflect.Type, offset uintptr) Node {
	r.cells = append(r.cells, cell{offset: uint32(offset), size: uint8(t.Size()), kind: n.Kind})
	return n
}

func (r *reflector) quaternion(t reflect.Type, offset uintptr, n Node, path string) (Node, error) {
	switch n.Kind {
	case Float:
		n.Kind = Quat
	case Loop:
		return n, fmt.Errorf("%s is a quaternion, which is no loop: tag it step or angle", path)
	default:
		n.Kind = Rotation
	}
	w, v := t.Field(0), t.Field(1)
	for axis := range uintptr(3) {
		r.leaf(n, w.Type, offset+v.Offset+axis*w.Type.Size())
	}
	return r.leaf(n, w.Type, offset+w.Offset), nil
}

func (r *reflector) array(t reflect.Type, offset uintptr, outer tag, path string) (Node, error) {
	n := Node{Kind: Array, Length: t.Len()}
	// New refuses an array that is too long, so there is no need to list all of it.
	for place := 0; place < min(t.Len(), MaxParts+1) && len(r.cells) <= MaxParts || place == 0 && t.Len() > 0; place++ {
		element, err := r.node(t.Elem(), offset+uintptr(place)*t.Elem().Size(), outer, path+"[]")
		if err != nil {
			return n, err
		}
		n.Fields = []Node{element}
	}
	return n, nil
}

func (r *reflector) fields(t reflect.Type, offset uintptr, outer tag, path string) (Node, error) {
	n := Node{Kind: Struct}
	for place := range t.NumField() {
		field, first := t.Field(place), len(r.cells)
		if field.Name == "_" || field.Tag.Get("net") == "-" && !r.whole {
			continue
		}
		inner, err := r.field(&field, offset, outer, path+"."+field.Name)
		if err != nil {
			return n, err
		}
		if len(r.cells) > first {
			inner.Name = field.Name
			n.Fields = append(n.Fields, inner)
		}
	}
	return n, nil
}

func (r *reflector) field(field *reflect.StructField, offset uintptr, outer tag, path string) (Node, error) {
	text, first := field.Tag.Get("net"), len(r.cells)
	if text == "" || text == "-" || text == "press" {
		n, err := r.node(field.Type, offset+field.Offset, outer, path)
		if text == "press" && err == nil {
			err = markPresses(r.cells[first:], path)
		}
		return n, err
	}
	own, err := parseTag(text, outer)
	if err != nil {
		return Node{}, fmt.Errorf("%s %w", path, err)
	}
	n, err := r.node(field.Type, offset+field.Offset, own, path)
	for _, c := range r.cells[first:] {
		if c.kind.IsFloat() {
			return n, err
		}
	}
	return n, cmp.Or(err, fmt.Errorf("%s has the tag %q, which is for floats: make it a float, or remove the tag", path, text))
}
