package netsync_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
)

// randomType is a struct made at run time. Its first field is a stamp, which no two writes share.
type randomType struct {
	reflect.Type
	name string
	// leaves describes each number or boolean, in the order of [flatten].
	leaves []leaf
}

type leaf struct {
	// draw is "step", "number", "angle", "loop", "rotation" or "entity".
	draw      string
	precision float64
}

var (
	entityType  = reflect.TypeFor[ecs.Entity]()
	quatType    = reflect.TypeFor[mgl64.Quat]()
	quat32Type  = reflect.TypeFor[mgl32.Quat]()
	periods     = map[string]float64{"angle": 2 * math.Pi, "loop": 1}
	plainValues = []any{false, int8(0), int16(0), int32(0), 0, int64(0), uint8(0), uint16(0), uint32(0), uint64(0)}
	floatValues = []any{float32(0), 0.0, mgl64.Vec3{}, mgl32.Vec2{}, [2]float64{}}
)

func newRandomType(random *rand.Rand, name string) *randomType {
	t := &randomType{name: name, leaves: []leaf{{draw: "step"}}}
	t.Type = reflect.StructOf(t.fields(random, 0, []reflect.StructField{{Name: "Stamp" + name, Type: reflect.TypeFor[int32]()}}))
	return t
}

func (t *randomType) fields(random *rand.Rand, depth int, fields []reflect.StructField) []reflect.StructField {
	for n := range 1 + random.IntN(5) {
		field := reflect.StructField{Name: fmt.Sprint("F", n)}
		field.Type, field.Tag = t.field(random, depth)
		fields = append(fields, field)
	}
	return fields
}

func (t *randomType) field(random *rand.Rand, depth int) (reflect.Type, reflect.StructTag) {
	l := leaf{"step", []float64{0, 0.01, 0.25}[random.IntN(3)]}
	var of reflect.Type
	switch n := random.IntN(10); {
	case n == 0 && depth < 2:
		return reflect.StructOf(t.fields(random, depth+1, nil)), ""
	case n == 1 && depth < 2:
		first, length := len(t.leaves), 1+random.IntN(3)
		element, tag := t.field(random, depth+1)
		for last := len(t.leaves); len(t.leaves) < first+length*(last-first); {
			t.leaves = append(t.leaves, t.leaves[first:last]...)
		}
		return reflect.ArrayOf(length, element), tag
	case n == 2:
		t.leaves = append(t.leaves, leaf{draw: "entity"})
		return entityType, ""
	case n == 3:
		of, l = []reflect.Type{quatType, quat32Type}[random.IntN(2)], leaf{draw: []string{"step", "rotation"}[random.IntN(2)]}
	case n < 7:
		of, l.draw = reflect.TypeOf(floatValues[random.IntN(len(floatValues))]), []string{"step", "number", "angle", "loop"}[random.IntN(4)]
	default:
		t.leaves = append(t.leaves, leaf{draw: "step"})
		return reflect.TypeOf(plainValues[random.IntN(len(plainValues))]), ""
	}
	eachLeaf(reflect.New(of).Elem(), func(reflect.Value) { t.leaves = append(t.leaves, l) })
	tag := l.draw
	if tag == "rotation" {
		tag = "angle"
	}
	if l.precision != 0 {
		tag += fmt.Sprint(",precision=", l.precision)
	}
	return of, reflect.StructTag(`net:"` + tag + `"`)
}

func eachLeaf(v reflect.Value, visit func(reflect.Value)) {
	switch {
	case v.Type() == quatType || v.Type() == quat32Type:
		eachLeaf(v.Field(1), visit)
		visit(v.Field(0))
	case v.Kind() == reflect.Struct && v.Type() != entityType:
		for n := range v.NumField() {
			eachLeaf(v.Field(n), visit)
		}
	case v.Kind() == reflect.Array:
		for n := range v.Len() {
			eachLeaf(v.Index(n), visit)
		}
	default:
		visit(v)
	}
}

// flatten lists a value's numbers, with each entity's network id.
func flatten(v reflect.Value, id func(ecs.Entity) (uint64, bool)) (numbers []float64) {
	eachLeaf(v, func(v reflect.Value) {
		var number float64
		switch {
		case v.Type() == entityType:
			known, _ := id(v.Interface().(ecs.Entity))
			number = float64(known)
		case v.CanInt():
			number = float64(v.Int())
		case v.CanUint():
			number = float64(v.Uint())
		case v.CanFloat():
			number = v.Float()
		case v.Bool():
			number = 1
		}
		numbers = append(numbers, number)
	})
	return numbers
}

// scramble changes some of a value's fields after its stamp. With gently, it only nudges those that are blended.
func (t *randomType) scramble(v reflect.Value, random *rand.Rand, gently bool, anyEntity func() ecs.Entity) {
	n := -1
	eachLeaf(v, func(v reflect.Value) {
		n++
		bits := random.Uint64() >> (8 * random.IntN(8))
		switch draw := t.leaves[n].draw; {
		case gently && draw == "number":
			v.SetFloat(v.Float() + 0.3)
		case gently || n == 0 || random.IntN(3) > 0:
		case draw == "entity":
			v.Set(reflect.ValueOf(anyEntity()))
		case draw == "loop" || draw == "rotation":
			v.SetFloat(random.Float64())
		case draw == "angle":
			v.SetFloat(math.Pi * (2*random.Float64() - 1))
		case v.CanFloat():
			v.SetFloat(100 * random.NormFloat64())
		case v.CanInt():
			v.SetInt(int64(bits) * int64(1-2*random.IntN(2)))
		case v.CanUint():
			v.SetUint(bits)
		default:
			v.SetBool(!v.Bool())
		}
	})
}

// rounded returns a value's numbers as the wire has them.
func (t *randomType) rounded(numbers []float64) []float64 {
	for n, l := range t.leaves {
		if l.precision != 0 {
			numbers[n] = math.Round(numbers[n]*(1/l.precision)) * l.precision
		}
	}
	return numbers
}

// differs returns the first leaf of a drawn value that is not a share of the way from one to
// the next, or -1. With a share that is not a number, blended leaves are not looked at.
func (t *randomType) differs(drawn, from, to []float64, share float64, sees func(id uint64) bool) int {
	for n, l := range t.leaves {
		want, period := from[n], periods[l.draw]
		switch {
		case l.draw == "entity" && !sees(uint64(want)):
			want = 0
		case l.draw == "step" || l.draw == "entity" || share == 0:
		case math.IsNaN(share) || l.draw == "rotation":
			continue
		case period == 0:
			want += (to[n] - want) * share
		case math.Abs(math.Remainder(to[n]-want, period)) > 0.499*period:
			continue // either way round is as short
		default:
			want = drawn[n] - math.Remainder(drawn[n]-want-math.Remainder(to[n]-want, period)*share, period)
		}
		if !closeTo(drawn[n], want) {
			return n
		}
	}
	return -1
}

// closeTo allows for a field of 32 bits.
func closeTo(a, b float64) bool {
	return math.Abs(a-b) <= 1e-9+1e-7*math.Abs(b) && (b != math.Trunc(b) || math.Abs(a-b) < 0.5)
}
