package predict

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// MaxEffects bounds what one step emits and spawns.
const MaxEffects = 64

// Projectile is an entity that a step spawns. It is in the world, and absolute.
type Projectile struct {
	Kind                   string
	Position               mgl64.Vec3
	Rotation               mgl64.Quat
	Velocity, Acceleration mgl64.Vec3
	Seconds                float64
}

// Effect is what a step has emitted, or with a Projectile spawned.
type Effect struct {
	wire.Effect
	Projectile *Projectile
	// Tick is the command's render tick. From is where the pawn of a projectile was in that view.
	Tick float64
	From mgl64.Vec3
}

// Step is one command's step of one pawn.
type Step struct {
	Body    Body
	Pawn    *Pawn
	Command int64

	stepper *Stepper
	// boarded is a container that the body is known to be able to ride in.
	boarded    uint64
	teleported bool
	effects    int
	draws      uint32
}

// Stepper runs commands.
type Stepper struct {
	View    View
	Seconds float64
	// Effects gathers those of the steps, unless Muted is set.
	Effects []Effect
	Muted   bool
	// Misuse is told of a step that does what it may not.
	Misuse func(*Pawn, error)

	step Step
	// before and first are working memory for [Stepper.RunTwice].
	before, first []int64
}

// Run steps each of the view's pawns in turn, from its State with its Input.
func (s *Stepper) Run(number int64) {
	for _, pawn := range s.View.Pawns {
		step := &s.step
		*step = Step{Pawn: pawn, Command: number, stepper: s}
		step.Body.Read(pawn.State)
		step.boarded = step.Body.Container
		pawn.Rule.Run(step, pawn.State[BodyParts:], pawn.Input)
		step.finish()
	}
}

// RunTwice is [Stepper.Run] after a muted rehearsal. It reports where the two came out differently, if they did.
func (s *Stepper) RunTwice(number int64) (Difference, bool) {
	s.before, s.first = s.before[:0], s.first[:0]
	for _, pawn := range s.View.Pawns {
		s.before = append(s.before, pawn.State...)
	}
	s.Muted = true
	s.Run(number)
	s.Muted = false
	for _, pawn := range s.View.Pawns {
		start := len(s.first)
		s.first = append(s.first, pawn.State...)
		copy(pawn.State, s.before[start:])
	}
	s.Run(number)
	first := s.first
	for _, pawn := range s.View.Pawns {
		if d, differs := firstDifference(pawn, first[:len(pawn.State)], pawn.State); differs {
			return d, true
		}
		first = first[len(pawn.State):]
	}
	return Difference{}, false
}

// finish keeps the body, unless the step has spoiled it.
func (s *Step) finish() {
	if container := s.Body.Container; container != s.boarded && !s.View().canBoard(s.Pawn.ID, container) {
		s.Misuse(fmt.Errorf("it set Body.Container to %d, which it does not see or cannot ride in: use Board", container))
		return
	}
	if bad := s.Body.Write(s.Pawn.State); bad >= 0 {
		s.Misuse(fmt.Errorf("it made %s too large, or not a number", s.Pawn.Rule.Field(bad)))
	} else if s.teleported {
		CountTeleport(s.Pawn.State)
	}
}

// Misuse reports something that the step may not do.
func (s *Step) Misuse(err error) { s.stepper.Misuse(s.Pawn, err) }

// Seconds returns the length of the step.
func (s *Step) Seconds() float64 { return s.stepper.Seconds }

// View returns the world as the client had it.
func (s *Step) View() *View { return &s.stepper.View }

// World returns the body's absolute pose in the view. If its container is not there, that is its local pose.
func (s *Step) World() interp.Pose {
	if place, ok := s.Body.Place().Into(0, s.View()); ok {
		return place.Pose
	}
	return s.Body.Place().Pose
}

// Board moves the body into a container, or with 0 into the world. It keeps its pose and its
// velocity in the world. It is false, and changes nothing, if that cannot be done.
func (s *Step) Board(container uint64) bool {
	changes := container != s.Body.Container
	ok := s.View().board(&s.Body, s.Pawn.ID, container)
	if ok && changes {
		s.boarded = container
	}
	return ok
}

// Teleport says that the body's new pose is a jump.
func (s *Step) Teleport() { s.teleported = true }

// Emit adds an effect.
func (s *Step) Emit(name string, data []byte) {
	if len(data) > wire.MaxEffectData {
		s.Misuse(fmt.Errorf("it emitted %d bytes: the most is %d", len(data), wire.MaxEffectData))
	} else if effect := s.add(name); effect != nil {
		effect.Data = slices.Clone(data)
	}
}

// Spawn adds a projectile.
func (s *Step) Spawn(p Projectile) {
	if p.Rotation == (mgl64.Quat{}) {
		p.Rotation.W = 1
	}
	w := interp.Waypoint{Position: p.Position, Rotation: p.Rotation, Velocity: p.Velocity, AngularVelocity: p.Acceleration}
	if w.Validate() != nil || !(p.Seconds >= 0) {
		s.Misuse(fmt.Errorf("it spawned a projectile that is not finite, or has negative Seconds: %+v", p))
	} else if effect := s.add(p.Kind); effect != nil {
		effect.Projectile, effect.From = new(p), s.World().Position
		effect.Projectile.Rotation = p.Rotation.Normalize()
	}
}

// add returns nil if the effect is not to be kept.
func (s *Step) add(name string) *Effect {
	s.effects++
	switch {
	case s.effects > MaxEffects:
		s.Misuse(fmt.Errorf("it emitted and spawned more than %d times", MaxEffects))
	case len(name) > wire.MaxName || !utf8.ValidString(name):
		s.Misuse(fmt.Errorf("it used the name %.40q: a name must be UTF-8 of at most %d bytes", name, wire.MaxName))
	case !s.stepper.Muted:
		list := append(s.stepper.Effects, Effect{Effect: wire.Effect{Number: s.Command, ID: s.Pawn.ID, Name: name}, Tick: s.View().stamp.Tick})
		s.stepper.Effects = list
		return &list[len(list)-1]
	}
	return nil
}

// Random returns a number from 0 up to 1 that depends only on the entity, the command, and
// how many the step has drawn. It uses 32-bit arithmetic, which JavaScript has too.
func (s *Step) Random() float64 {
	s.draws++
	return float64(scramble(scramble(scramble(uint32(s.Pawn.ID))+uint32(s.Command))+s.draws)) / (1 << 32)
}

// scramble makes each bit of the result depend on every bit of x.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}
