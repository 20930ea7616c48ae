package systems

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/internal/lifetime"
	"github.com/driftless/driftless/interp"
)

// History keeps the recent waypoints of entities, living or dead, so that a
// server can see the world as a client drew it. Give it the very waypoints that
// were sent. It never extrapolates, leaves out correction, and touches no
// entity. It forgets everything when the world is reset. Only one goroutine may use
// it at a time.
type History struct {
	system *InterpolationSystem
	// resets is the system's count when the history last began.
	resets uint64
	span   time.Duration
	// drawn, if set, stands in for the system's settings.
	drawn *interp.Config
	// store has no origin, and ids of its own: a world uses a dead entity's
	// index again while the history still holds it.
	store *interp.Store

	pasts   []past // by the store's index; the first stands for the world
	indexes map[ecs.Entity]uint32
	// latest caches indexes, by the entity's own index. A game adds a waypoint
	// for every entity at every send, and the map would take a fifth of that time.
	latest []uint32
	free   []uint32
	ended  []uint32 // to forget once their end is out of reach

	newest, popped float64 // ticks
}

// maxHistoryUpdates bounds the span, in send intervals, to what a store holds.
const maxHistoryUpdates = interp.MaxWaypoints - 24

// past is an entity's lifetime, from start up to but not including end.
type past struct {
	entity     ecs.Entity
	generation uint32
	start, end float64
}

// NewHistory returns a history that reaches span behind its newest tick, or a
// second if that is zero. With [interp.Off] it holds the newest tick alone. It
// reaches at most 1,000 send intervals, and follows the system's rates, curve
// and origin.
func NewHistory(system *InterpolationSystem, span time.Duration) (*History, error) {
	if system == nil {
		return nil, errNilSystem
	}
	if span < interp.Off {
		return nil, fmt.Errorf("history is %v: it may not be negative", span)
	}
	store, err := interp.NewStore(nil)
	if err != nil {
		return nil, err
	}
	h := &History{system: system, span: max(cmp.Or(span, time.Second), 0), store: store}
	h.Reset()
	return h, nil
}

// Reset forgets everything, for a new timeline.
func (h *History) Reset() {
	h.system.noticeReset()
	h.resets = h.system.resets
	h.store.Reset()
	h.latest = nil
	h.pasts = make([]past, 1)
	h.indexes = map[ecs.Entity]uint32{}
	h.free, h.ended = nil, nil
	h.newest, h.popped = math.Inf(-1), math.Inf(-1)
	h.follow()
}

// ready forgets the entities from before a reset of the world, whose handles may
// name new ones.
func (h *History) ready() {
	if h.system.stale() || h.resets != h.system.resets {
		h.Reset()
	}
}

// Configure makes the history follow these settings and not the system's, for
// a client that has a send rate or a curve of its own.
func (h *History) Configure(config *interp.Config) error {
	if err := h.store.Configure(config); err != nil {
		return err
	}
	h.drawn = new(h.store.Config())
	h.follow()
	return nil
}

func (h *History) follow() {
	config := h.system.Store().Config()
	if h.drawn != nil {
		config = *h.drawn
	}
	config.Extrapolation, config.Correction, config.Goroutines = interp.NoExtrapolation, interp.Off, 1
	if config != h.store.Config() {
		_ = h.store.Configure(&config) // a store has accepted these already
	}
}

// AddWaypoint remembers a waypoint. The entity's lifetime starts with its earliest.
func (h *History) AddWaypoint(e ecs.Entity, w *interp.Waypoint) error {
	if w == nil {
		return fmt.Errorf("entity %v: %w", ID(e), errNilWaypoint)
	}
	h.ready()
	if err := w.Validate(); err != nil {
		return fmt.Errorf("entity %v: %w", ID(e), err)
	}
	kept := *w
	if w.Container != (interp.ID{}) {
		kept.Container = h.id(h.index(Entity(w.Container)))
	} else if w.Marks&interp.Absolute == 0 {
		kept.Position = w.Position.Sub(h.system.Origin())
	}
	i := h.index(e)
	h.pasts[i].start = min(h.pasts[i].start, w.Tick)
	return h.store.Push(h.id(i), &kept)
}

// AddValue remembers a value of one of the system's variables.
func (h *History) AddValue(e ecs.Entity, v *interp.Variable, tick float64, value interp.Value, marks interp.Marks) (err error) {
	if v == nil {
		return fmt.Errorf("entity %v: the variable is nil", ID(e))
	}
	h.ready()
	kept := h.store.Variable(v.Name())
	if kept == nil {
		kept, err = h.store.Declare(v.Name(), v.Kind(), v.Latch())
		if err != nil {
			return err
		}
	}
	i := h.index(e)
	if err := kept.Push(h.id(i), tick, value, marks); err != nil {
		return err
	}
	h.pasts[i].start = min(h.pasts[i].start, tick)
	return nil
}

// End says that the entity is gone from a tick on. Until it is called, the
// history keeps the entity's last waypoint.
func (h *History) End(e ecs.Entity, tick float64) {
	h.ready()
	i, ok := h.indexes[e]
	if !ok || !(tick < h.pasts[i].end) {
		return
	}
	if math.IsInf(h.pasts[i].end, 1) {
		h.ended = append(h.ended, i)
	}
	h.pasts[i].end = tick
}

// Advance sets the newest tick, and forgets what is more than the span before
// it. Call it once a tick. Until the first call nothing is forgotten or clamped.
func (h *History) Advance(newest float64) {
	h.ready()
	h.follow()
	h.newest = newest
	if oldest := h.oldest(); oldest > h.popped {
		h.forget(oldest)
	}
}

// forget pops the store up to a tick, and drops the entities that end by then.
func (h *History) forget(oldest float64) {
	// The update would carry passengers on past the end of their container.
	for _, i := range h.ended {
		if end := h.pasts[i].end; end < oldest && h.store.Carries(h.id(i)) {
			despawn.Add(h.store, h.id(i), end)
		}
	}
	h.popped = oldest
	h.store.Update(oldest)
	h.ended = slices.DeleteFunc(h.ended, func(i uint32) bool {
		p := &h.pasts[i]
		if p.end > oldest {
			return false
		}
		h.store.Clear(h.id(i))
		delete(h.indexes, p.entity)
		*p = past{generation: p.generation + 1}
		h.free = append(h.free, i)
		return true
	})
}

func (h *History) oldest() float64 {
	c := h.store.Config()
	return h.newest - min(h.span.Seconds(), maxHistoryUpdates/c.SendRate)*c.TickRate
}

// Clamp returns the nearest tick that the history reaches. The other methods
// clamp their ticks in the same way.
func (h *History) Clamp(tick float64) float64 {
	h.ready()
	if math.IsInf(h.newest, -1) {
		return tick
	}
	if tick < h.newest {
		return max(tick, h.oldest())
	}
	return h.newest
}

// Sample returns an entity's pose at a tick, relative to today's origin. It is
// not ok if the entity did not exist then or cannot be placed. If it existed
// with variables alone, it is ok and the state is hidden.
func (h *History) Sample(e ecs.Entity, tick float64) (sample interp.Sample, ok bool) {
	tick = h.Clamp(tick)
	i := h.indexes[e]
	if !h.pasts[i].spans(tick) {
		return sample, false
	}
	sample = lifetime.Sample(h.store, h.id(i), tick, h.endOf)
	if sample.State == interp.Hidden {
		return interp.Sample{}, !h.store.Has(h.id(i))
	}
	sample.Transform.Position = sample.Transform.Position.Add(h.system.Origin())
	if sample.Container == (interp.ID{}) {
		sample.Local = sample.Transform.Pose()
	} else {
		sample.Container = ID(h.pasts[sample.Container.Index].entity)
	}
	return sample, true
}

// endOf returns the tick at which an entity of the store ends, or minus infinity if
// it has been forgotten.
func (h *History) endOf(id interp.ID) float64 {
	if p := &h.pasts[id.Index]; p.generation == id.Generation {
		return p.end
	}
	return math.Inf(-1)
}

// Value returns an entity's variable at a tick.
func (h *History) Value(e ecs.Entity, v *interp.Variable, tick float64) (value interp.Value, ok bool) {
	if v == nil {
		panic("systems: the variable is nil: pass the Variable of a Var")
	}
	tick = h.Clamp(tick)
	i, kept := h.indexes[e], h.store.Variable(v.Name())
	if kept == nil || !h.pasts[i].spans(tick) {
		return value, false
	}
	return kept.Sample(h.id(i), tick)
}

// All yields the entities that existed at a tick. Some may since have been
// removed from the world.
func (h *History) All(tick float64) iter.Seq[ecs.Entity] {
	return func(yield func(ecs.Entity) bool) {
		tick := h.Clamp(tick)
		for _, p := range h.pasts {
			if p.spans(tick) && !yield(p.entity) {
				return
			}
		}
	}
}

func (p *past) spans(tick float64) bool { return p.start <= tick && tick < p.end }

func (h *History) id(i uint32) interp.ID {
	return interp.ID{Index: i, Generation: h.pasts[i].generation}
}

// index finds the entity's past, or starts one that spans nothing yet.
func (h *History) index(e ecs.Entity) uint32 {
	if missing := int(e.ID()) + 1 - len(h.latest); missing > 0 {
		h.latest = append(h.latest, make([]uint32, missing)...)
	}
	guess := &h.latest[e.ID()]
	if *guess == 0 || h.pasts[*guess].entity != e {
		*guess = h.find(e)
	}
	return *guess
}

func (h *History) find(e ecs.Entity) uint32 {
	i, ok := h.indexes[e]
	if ok {
		return i
	}
	if n := len(h.free); n > 0 {
		i = h.free[n-1]
		h.free = h.free[:n-1]
	} else {
		i = uint32(len(h.pasts))
		h.pasts = append(h.pasts, past{})
	}
	h.pasts[i] = past{entity: e, generation: h.pasts[i].generation, start: math.Inf(1), end: math.Inf(1)}
	h.indexes[e] = i
	return i
}
