package systems

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/interp"
)

// Shift moves the origin: it adds delta to every Transform, the game's own too,
// and to every buffered world position, and lists a [Shifted] event. Poses inside
// containers stay as they are. It costs one pass over the transforms.
//
// Called from a system of an [ecs.World], it takes effect when that system
// returns. Otherwise it does at once.
func (s *InterpolationSystem) Shift(delta mgl64.Vec3) error {
	if err := s.queueShift(delta); err != nil {
		return err
	}
	s.world.Time().Between(s.flush)
	return nil
}

// Origin returns the sum of all shifts. A position minus it is absolute.
func (s *InterpolationSystem) Origin() mgl64.Vec3 { return s.store.Origin() }

func (s *InterpolationSystem) queueShift(delta mgl64.Vec3) error {
	s.ready()
	origin := s.Origin().Add(s.queued()).Add(delta)
	for axis := range origin {
		if !(max(math.Abs(origin[axis]), math.Abs(delta[axis])) <= interp.MaxMagnitude) {
			return fmt.Errorf("shift is %v: it must be finite and keep the origin within ±%g", [3]float64(delta), interp.MaxMagnitude)
		}
	}
	s.shifts = append(s.shifts, delta)
	return nil
}

func (s *InterpolationSystem) queued() (sum mgl64.Vec3) {
	for _, delta := range s.shifts {
		sum = sum.Add(delta)
	}
	return sum
}

func (s *InterpolationSystem) applyShifts() {
	if len(s.shifts) == 0 {
		return
	}
	// What is in the inbox was given relative to the old origin.
	s.drainInbox()
	for table := range s.world.walker.Tables(s.world.Arche, s.world.placed) {
		s.transforms = append(s.transforms, access.Column[interp.Transform](table, s.world.TransformID))
	}
	for _, delta := range s.shifts {
		if !s.shiftStore(delta, s.transforms) {
			continue
		}
		for other := range s.others() {
			other.followShift(delta)
		}
	}
	clear(s.transforms)
	s.shifts, s.transforms = s.shifts[:0], s.transforms[:0]
}

func (s *InterpolationSystem) shiftStore(delta mgl64.Vec3, transforms [][]interp.Transform) bool {
	if err := s.store.Shift(delta, transforms...); err != nil {
		s.fault(ecs.Entity{}, err)
		return false
	}
	s.timeline.list(Event{Type: Shifted, Tick: s.renderTick, Delta: delta})
	return true
}

// Recenter is an optional system that keeps the origin near an entity, so that
// positions around it stay small enough for a renderer's float32. The shift
// happens as the next frame begins, and is in that frame's events.
type Recenter struct {
	// System is the world's interpolation system.
	System *InterpolationSystem
	// Focus is the entity to follow. Nothing happens while it has no Transform.
	// Set it again after a reset of the world.
	Focus ecs.Entity
	// Distance is how far it may stray. The default, 1000, keeps float32 within
	// a tenth of a millimetre if units are metres.
	Distance float64
}

// Initialize does nothing.
func (*Recenter) Initialize(*ecs.Arche) {}

// Update asks for a shift if the focus is too far from the origin. The shift is
// in whole units, so that adding it up loses nothing.
func (r *Recenter) Update(w *ecs.Arche) {
	s := r.System
	if s == nil {
		panic("systems: Recenter.System is nil: set it to the world's interpolation system")
	}
	s.ready()
	if w != nil && w != s.world.Arche {
		panic("systems: Recenter.System serves another world: set it to this world's interpolation system")
	}
	if !s.living(r.Focus) || s.world.Transform(r.Focus) == nil {
		return
	}
	distance := r.Distance
	if !(distance > 0) {
		distance = 1000
	}
	p := s.world.Transform(r.Focus).Position.Add(s.queued())
	delta := mgl64.Vec3{-math.Round(p[0]), -math.Round(p[1]), -math.Round(p[2])}
	if p.Len() > distance && delta != (mgl64.Vec3{}) {
		if err := s.queueShift(delta); err != nil {
			s.fault(r.Focus, err)
		}
	}
}

// Finalize does nothing.
func (*Recenter) Finalize(*ecs.Arche) {}
