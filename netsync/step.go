package netsync

import (
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/control"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/interp"
)

// Step is what a step function knows of one command for one entity. The function must be pure: it may read
// only its arguments and constants, and change only the body and its state. A client runs it
// again for the same command whenever it has to.
//
// Positions are absolute, whatever the origin, and entities are named by their network ids.
// So a step is the same at both ends, and in JavaScript.
type Step struct {
	// Body is the entity's, for the step to change.
	Body *Body
	// ID is the entity's network id.
	ID uint64
	// Seconds is the length of every step: 1 ÷ [ServerConfig.StepRate].
	Seconds float64
	// Command counts the client's steps.
	Command int64

	step *predict.Step
}

// Body is where an entity is and how it moves, in its container's space or else in the world.
// The library moves nothing by the velocities: the step does that. At the server they are
// the entity's Velocity component.
type Body struct {
	Position mgl64.Vec3
	Rotation mgl64.Quat
	// The velocities are per second. A vehicle's are what a passenger takes on when it steps off.
	Velocity, AngularVelocity mgl64.Vec3
	// Container is a network id, or 0 for the world. Change it with [Step.Board].
	Container uint64
}

// Seen is an entity as the client drew it when it made a command.
type Seen struct {
	ID   uint64
	Kind string
	// Transform is absolute.
	Transform interp.Transform
	// Container is a network id or 0, and Local the pose in that.
	Container uint64
	Local     interp.Pose
}

// Projectile is an entity that a step spawns, in the world.
type Projectile struct {
	Kind     string
	Position mgl64.Vec3
	Rotation mgl64.Quat
	// The client flies it by these until it has eased over to the server's path.
	Velocity, Acceleration mgl64.Vec3
	// Seconds, if not zero, is when it will hit something. The client stops it there.
	Seconds float64
}

// Sample returns an entity as the client drew it, with any extrapolation and without
// correction. One that the client controls is where its steps have it.
func (s *Step) Sample(id uint64) (Seen, bool) {
	seen, ok := s.step.View().Sample(id)
	return Seen(seen), ok
}

// All yields the other entities of a kind, or with "" of every kind, as [Step.Sample] has them.
// The order is the same at both ends.
func (s *Step) All(kind string) iter.Seq[Seen] {
	return func(yield func(Seen) bool) {
		for seen := range s.step.View().All(kind, s.ID) {
			if !yield(Seen(seen)) {
				return
			}
		}
	}
}

// World returns the body's absolute pose, under its containers as the client drew them.
func (s *Step) World() interp.Pose { return s.step.World() }

// Board moves the body into a container, or with 0 into the world. It keeps its pose and its velocity
// in the world, so a body that steps off a ship flies on with the deck. Board is false, and
// changes nothing, if the client did not draw the container, or if that rides in the entity.
func (s *Step) Board(container uint64) bool { return s.step.Board(container) }

// Teleport says that the body's new pose is a jump, not a move.
func (s *Step) Teleport() { s.step.Teleport() }

// Emit makes an effect, such as a shot or a footstep, with up to 1 KiB of data. The client lists it at
// once, and later as confirmed or cancelled. The server's game polls it as [StepEmitted], and other
// clients get it as an event about the entity.
func (s *Step) Emit(name string, data []byte) { s.step.Emit(name, data) }

// Spawn makes a projectile. The client has an entity for it at once. The server replicates one with a
// Transform and a Velocity, which its game polls as [StepSpawned] and moves from then on.
func (s *Step) Spawn(p Projectile) { s.step.Spawn(predict.Projectile(p)) }

// Random returns a number from 0 up to 1 that is the same at both ends. The client can foresee it.
func (s *Step) Random() float64 { return s.step.Random() }

// newRule makes a step function one of words.
func newRule[S, I any](world *ecs.Arche, step func(*Step, *S, I)) (*control.Rule, error) {
	if step == nil {
		return nil, fmt.Errorf("the step function for %v is nil", reflect.TypeFor[S]())
	}
	state, err := schema.BindStepped(reflect.TypeFor[S](), "")
	if err != nil {
		return nil, fmt.Errorf("the state of a step function: %w", err)
	}
	input, err := schema.BindStepped(reflect.TypeFor[I](), "input")
	if err != nil {
		return nil, fmt.Errorf("the input for %s: %w", state.Name, err)
	}
	// The casts are sound because each binding was made from the type of its value.
	r := &stepper[S, I]{step: step}
	r.rule = control.Rule{Binding: state, Component: ecs.ComponentID[S](world), InputBinding: input, InputValue: unsafe.Pointer(&r.given)}
	r.rule.Rule = predict.Rule{State: state.Type, Input: input.Type, Presses: input.Presses(), Run: r.run}
	r.bad = r.reportBad
	return &r.rule, nil
}

// stepper holds the values that a step function is called with.
type stepper[S, I any] struct {
	rule control.Rule
	step func(*Step, *S, I)

	face  Step
	state S
	// input is a command's, and given the game's latest.
	input, given I
	value        schema.Value
	bad          func(part int, value float64)
}

func (r *stepper[S, I]) run(step *predict.Step, state, input []int64) {
	var blank S
	r.state, r.value = blank, schema.Value{Type: r.rule.Input, Words: input}
	r.rule.Write(unsafe.Pointer(&r.state), state)
	r.rule.InputBinding.Write(unsafe.Pointer(&r.input), &r.value, nil, nil)
	r.face = Step{Body: (*Body)(&step.Body), ID: step.Pawn.ID, Seconds: step.Seconds(), Command: step.Command, step: step}
	r.step(&r.face, &r.state, r.input)
	r.rule.Binding.Read(unsafe.Pointer(&r.state), state, nil, r.bad)
	predict.Clamp(r.rule.State, state)
}

func (r *stepper[S, I]) reportBad(part int, value float64) {
	r.face.step.Misuse(fmt.Errorf("it made %s %v, which is out of range", r.rule.State.Path(part), value))
}
