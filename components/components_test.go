package components_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// layout lists the kind and the offset of every scalar in a type, and fails on
// anything that holds a pointer.
func layout(t *testing.T, typ reflect.Type, offset uintptr) (scalars []string) {
	switch kind := typ.Kind(); {
	case kind == reflect.Struct:
		for field := range typ.Fields() {
			scalars = append(scalars, layout(t, field.Type, offset+field.Offset)...)
		}
	case kind == reflect.Array:
		for i := range uintptr(typ.Len()) {
			scalars = append(scalars, layout(t, typ.Elem(), offset+i*typ.Elem().Size())...)
		}
	case kind > reflect.Complex128:
		t.Errorf("a component holds a %v, which arche would corrupt", typ)
	}
	if scalars == nil {
		scalars = []string{fmt.Sprint(typ.Kind(), "@", offset)}
	}
	return scalars
}

// The interpolation system hands arche's columns to the store as they are.
func TestComponentsArePointerFreeAndLaidOutAsTheStoresColumns(t *testing.T) {
	for _, pair := range [][2]any{
		{components.InterpolationComponent{}, interp.Hidden},
		{components.Container{}, interp.Aboard{}},
		{components.Transform{}, interp.Transform{}},
		{ecs.Entity{}, interp.ID{}},
	} {
		component, column := reflect.TypeOf(pair[0]), reflect.TypeOf(pair[1])
		if got, want := layout(t, component, 0), layout(t, column, 0); !slices.Equal(got, want) || component.Size() != column.Size() {
			t.Errorf("%v is laid out as %v, and %v as %v", component, got, column, want)
		}
	}
	layout(t, reflect.TypeFor[components.Velocity](), 0)
}
