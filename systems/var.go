package systems

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// VarType is what a [Var] can hold. A whole number is rounded as it is read, and
// is exact up to 2⁵³.
type VarType interface {
	~float64 | ~float32 | ~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~bool | ~string | mgl64.Vec3
}

// Var is a value of the game's own that entities carry on the timeline of their
// poses, such as a speed or an animation cycle. Reading one allocates nothing.
type Var[T VarType] struct {
	system   *InterpolationSystem
	variable *interp.Variable
}

// NewVar declares a variable under a name, which a sender and its receivers must
// agree on. A vector needs the kind Vector, and a bool or a string the kind Step.
func NewVar[T VarType](s *InterpolationSystem, name string, kind interp.Kind, latch interp.Latch) (*Var[T], error) {
	if s == nil {
		return nil, fmt.Errorf("variable %q: %w", name, errNilSystem)
	}
	if err := fits[T](name, kind); err != nil {
		return nil, err
	}
	variable, err := s.store.Declare(name, kind, latch)
	if err != nil {
		return nil, err
	}
	return &Var[T]{s, variable}, nil
}

// FindVar returns a variable that has been declared already, such as by a server.
func FindVar[T VarType](s *InterpolationSystem, name string) (*Var[T], error) {
	if s == nil {
		return nil, fmt.Errorf("variable %q: %w", name, errNilSystem)
	}
	variable := s.store.Variable(name)
	if variable == nil {
		return nil, fmt.Errorf("variable %q is unknown: declare it with NewVar", name)
	}
	if err := fits[T](name, variable.Kind()); err != nil {
		return nil, err
	}
	return &Var[T]{s, variable}, nil
}

func fits[T VarType](name string, kind interp.Kind) error {
	var zero T
	holds := valueOf(zero).Type()
	if (holds == interp.VectorType) != (kind == interp.Vector) || holds > interp.VectorType && kind != interp.Step {
		return fmt.Errorf("variable %q: the kind %v cannot hold a %T", name, kind, zero)
	}
	return nil
}

func valueOf[T VarType](value T) interp.Value {
	switch v := reflect.ValueOf(&value).Elem(); {
	case v.CanFloat():
		return interp.NumberValue(v.Float())
	case v.CanInt():
		return interp.NumberValue(float64(v.Int()))
	case v.CanUint():
		return interp.NumberValue(float64(v.Uint()))
	case v.Kind() == reflect.Bool:
		return interp.BoolValue(v.Bool())
	case v.Kind() == reflect.String:
		return interp.TextValue(v.String())
	}
	return interp.VectorValue(*any(&value).(*mgl64.Vec3))
}

// From gives its type to what a lookup of the untyped variable returns, as in
// v.From(view.Value(e, v.Variable())). It is false if nothing was found, or a
// value of another type.
func (*Var[T]) From(value interp.Value, found bool) (result T, ok bool) {
	holds := interp.NumberType
	switch v := reflect.ValueOf(&result).Elem(); {
	case v.CanFloat():
		v.SetFloat(value.Number())
	case v.CanInt():
		v.SetInt(int64(math.Round(value.Number())))
	case v.CanUint():
		v.SetUint(uint64(max(math.Round(value.Number()), 0)))
	case v.Kind() == reflect.Bool:
		v.SetBool(value.Bool())
		holds = interp.BoolType
	case v.Kind() == reflect.String:
		// The cast is sound because T's kind, and so its underlying type, is string.
		*(*string)(unsafe.Pointer(&result)) = value.Text()
		holds = interp.TextType
	default:
		*any(&result).(*mgl64.Vec3) = value.Vector()
		holds = interp.VectorType
	}
	return result, found && value.Type() == holds
}

// Get returns an entity's value at the render tick, or what the game last Set.
// It is false if the entity has none.
func (v *Var[T]) Get(e ecs.Entity) (T, bool) {
	if v.system.stale() {
		return v.From(interp.Value{}, false)
	}
	return v.From(v.variable.Sample(ID(e), v.system.renderTick))
}

// Newest returns the newest value that an entity has been given, which may be ahead of the
// render tick. It is false if the entity has none.
func (v *Var[T]) Newest(e ecs.Entity) (T, bool) {
	value, _, ok := v.variable.Newest(ID(e))
	return v.From(value, ok && !v.system.stale())
}

// Set gives one of the game's own entities its present value.
func (v *Var[T]) Set(e ecs.Entity, value T) error {
	s := v.system
	if err := s.check(e, interp.ID{}); err != nil {
		return err
	}
	tick := s.renderTick
	if time := s.world.Time(); time != nil {
		tick = float64(time.Tick)
	}
	return v.variable.Set(ID(e), tick, valueOf(value))
}

// Add gives an interpolated entity its value at a tick, as AddWaypoint does for
// its pose.
func (v *Var[T]) Add(e ecs.Entity, tick float64, value T) error {
	if err := v.system.check(e, interp.ID{}); err != nil {
		return err
	}
	return v.variable.Push(ID(e), tick, valueOf(value), 0)
}

// Variable returns the untyped variable behind v.
func (v *Var[T]) Variable() *interp.Variable { return v.variable }
