package schema_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/internal/schema"
)

func bind[T any](t *testing.T) *schema.Binding {
	t.Helper()
	b, err := schema.Bind(reflect.TypeFor[T](), "C")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func wordsOf[T any](t *testing.T, value T) (*schema.Binding, []int64) {
	b := bind[T](t)
	words := make([]int64, len(b.Parts))
	b.Read(unsafe.Pointer(&value), words, func(arche.Entity) uint64 { return 0 }, func(part int, _ float64) { t.Errorf("%s is bad", b.Path(part)) })
	return b, words
}

// carry sends a value to another version of its type.
func carry[From, To any](t *testing.T, value From, into To) (To, error) {
	from, words := wordsOf(t, value)
	to := bind[To](t)
	mapping, err := schema.Match(from.Type, to.Type)
	if err == nil {
		to.Write(unsafe.Pointer(&into), &schema.Value{Type: from.Type, Words: words}, mapping, func(uint64) arche.Entity { return arche.Entity{} })
	}
	return into, err
}

type everything struct {
	On     bool
	Least  int64
	Most   uint64
	Small  int8
	Wait   time.Duration
	Exact  float64
	Single float32
	At     mgl64.Vec3
	Turn   mgl32.Quat
	Grid   [2][2]struct{ A, B uint8 }
	hidden int16
}

func TestEveryKindOfFieldComesBackExactly(t *testing.T) {
	want := everything{
		true, math.MinInt64, math.MaxUint64, -128, time.Hour, 1.0 / 3, 0.1, mgl64.Vec3{1, -2, 1e17},
		mgl32.Quat{W: 4, V: mgl32.Vec3{1, 2, 3}}, [2][2]struct{ A, B uint8 }{{{1, 2}, {3, 4}}, {{5, 6}, {7, 255}}}, -7,
	}
	if got, err := carry(t, want, everything{}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if path := bind[everything](t).Path(21); path != "C.Grid[1][1].B" {
		t.Errorf("part 21 is %s", path)
	}
}

func TestTagsRoundAndLeaveOut(t *testing.T) {
	type tagged struct {
		Inner struct {
			Coarse float64
			Fine   float64 `net:"precision=0.001"`
			Count  int
		} `net:"number, precision=0.5"`
		Local complex64 `net:"-"`
		_     int32
	}
	var sent tagged
	sent.Inner.Coarse, sent.Inner.Fine, sent.Inner.Count, sent.Local = 1.3, 1.2344, 9, 1
	got, _ := carry(t, sent, tagged{Local: 2})
	if got.Inner.Coarse != 1.5 || got.Inner.Fine != 1.234 || got.Inner.Count != 9 || got.Local != 2 {
		t.Errorf("got %+v", got)
	}
	if parts := bind[tagged](t).Parts; len(parts) != 3 || parts[1].Kind != schema.Number {
		t.Errorf("the parts are %+v", parts)
	}
}

func TestVersionsOfATypeMeetByName(t *testing.T) {
	type older struct {
		Gone  bool
		HP    int32
		Owed  int16
		Slots [3]uint16
		Speed float64
	}
	type newer struct {
		Slots [2]uint8
		Speed float32 `net:"precision=1"`
		Added int
		Owed  uint8
		HP    int8
	}
	got, err := carry(t, older{true, -1000, -5, [3]uint16{7, 300, 9}, 2.5}, newer{Added: 42})
	if want := (newer{[2]uint8{7, 255}, 2.5, 42, 0, -128}); got != want || err != nil {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	_, err = carry(t, struct{ Slots [2]struct{ N float32 } }{}, struct{ Slots [1]struct{ N int } }{})
	if err == nil || !strings.Contains(err.Error(), "C.Slots[].N is an integer here and a float at the sender") {
		t.Errorf("the error is %v", err)
	}
}

func TestARefusalNamesTheFieldAndTheRemedy(t *testing.T) {
	for want, value := range map[string]any{
		"C.Name is a string, which holds a pointer: use a number":       struct{ Name string }{},
		"C.Bag[].Items is a []int, which holds a pointer: use an array": struct{ Bag [2]struct{ Items []int } }{},
		"C.Seen is a map[int]bool":                                      struct{ Seen map[int]bool }{},
		"C.Next is a *int": struct {
			Next *int `net:"-"`
		}{},
		"C.When.loc is a *time.Location": struct{ When time.Time }{},
		"C.Relation is a relation":       struct{ arche.Relation }{},
		"C.Z is a complex128":            struct{ Z complex128 }{},
		`C.HP has the tag "number", which is for floats`: struct {
			HP int `net:"number"`
		}{},
		`C.X has "smooth" in its tag`: struct {
			X float32 `net:"smooth"`
		}{},
		"C.X has the precision -1": struct {
			X float32 `net:"precision=-1"`
		}{},
		"C.Q is a quaternion, which is no loop": struct {
			Q mgl64.Quat `net:"loop"`
		}{},
		"past 1024 numbers":        struct{ Cells [1025]bool }{},
		"C.Huge[][] takes it past": struct{ Huge [1 << 10][1 << 10]bool }{},
		"nested more than 8":       [1][1][1][1][1][1][1][1][1]int{},
	} {
		if _, err := schema.Bind(reflect.TypeOf(value), "C"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T gives %v, want %q", value, err, want)
		}
	}
	if _, err := schema.Bind(reflect.TypeFor[struct{ X int }](), ""); err == nil || !strings.Contains(err.Error(), "give it a Name") {
		t.Errorf("a type with no name gives %v", err)
	}
	bind[struct{ Cells [schema.MaxParts]bool }](t)
	bind[[1][1][1][1][1][1][1][1]int](t)
}

func TestAFloatThatCannotBeSentKeepsItsWord(t *testing.T) {
	type floats struct {
		A, B, C float64
		D       float64 `net:"precision=1e-6"`
	}
	b, words, bad := bind[floats](t), []int64{1, 2, 3, 4}, ""
	b.Read(unsafe.Pointer(&floats{math.NaN(), math.Inf(1), math.Copysign(0, -1), 1e12}), words, nil, func(part int, _ float64) { bad += b.Path(part) + " " })
	if !reflect.DeepEqual(words, []int64{1, 2, 0, 4}) || bad != "C.A C.B C.D " {
		t.Errorf("the words are %v, and the bad parts %s", words, bad)
	}
}

type drawn struct {
	Step   float64
	Number float64    `net:"number"`
	Angle  float64    `net:"angle"`
	Loop   float64    `net:"loop"`
	Turn   mgl64.Quat `net:"angle"`
}

func TestBlendsGoTheShortWay(t *testing.T) {
	yaw := func(angle float64) mgl64.Quat { return mgl64.QuatRotate(angle, mgl64.Vec3{0, 0, 1}) }
	b, from := wordsOf(t, drawn{1, 10, 3, 0.9, yaw(0)})
	_, to := wordsOf(t, drawn{2, 20, -3, 0.3, yaw(1).Scale(-1)})
	value := schema.Value{Type: b.Type, Words: from}
	value.Approach(0, to, 10, 2, 8)
	if value.Towards != nil {
		t.Error("the blend has begun before its span")
	}
	value.Approach(0, to, 10, 2, 9)
	var got drawn
	b.Write(unsafe.Pointer(&got), &value, nil, nil)
	if got.Step != 1 || got.Number != 15 || math.Abs(math.Abs(got.Angle)-math.Pi) > 1e-12 || math.Abs(got.Loop-0.1) > 1e-12 ||
		got.Turn.Sub(yaw(0.5)).Len() > 1e-12 {
		t.Errorf("halfway is %+v", got)
	}
}

func TestOnlyASteadyBlendPassesAValueBy(t *testing.T) {
	for middle, want := range map[drawn]bool{
		{Number: 1}: true, {Number: 3}: false, {Number: -1}: false, {Step: 1}: false, {Angle: 1}: false, {Loop: 0.1}: true,
	} {
		b, from := wordsOf(t, drawn{})
		_, by := wordsOf(t, middle)
		_, to := wordsOf(t, drawn{Step: 2, Number: 2, Angle: 3, Loop: 0.2})
		if b.OnTheWay(from, by, to) != want {
			t.Errorf("%+v is on the way: %v", middle, !want)
		}
	}
}
