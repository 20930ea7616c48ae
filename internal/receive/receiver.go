package receive

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Options are a receiver's own settings. Nil gives the defaults.
type Options struct {
	// Record, if set, is given everything that decides the frames, as JSON
	// lines, in one Write for each frame.
	Record io.Writer
	// MaxEntities bounds the ids being tracked, 2,097,152 by default. Those
	// despawned in the last ten seconds count, as do containers still awaited.
	MaxEntities int
	// Rewind keeps a history, as long as the config says.
	Rewind bool
	// Restored, if set, has the receiver bring its entities back after a reset of the
	// world, and is told which new one stands for which old one. Without it, a reset
	// makes the receiver forget them all. It does not go with [Receiver.Adopt].
	Restored func(successors map[ecs.Entity]ecs.Entity)
}

// Receiver applies messages to one world. Only the goroutine that steps the
// world may use it, and not inside a query.
type Receiver struct {
	// BeforeDrawing, if set, is given the render tick of each frame that has one.
	BeforeDrawing func(renderTick float64)

	world    *ecs.Arche
	system   *systems.InterpolationSystem
	controls *driver.Controls[systems.Event]
	// bound tells when the world has been reset.
	bound access.World
	// The components' ids.
	interpolation, transform, container ecs.ID

	config wire.Config
	// begun says that a message has been applied, so it is too late for a config.
	begun  bool
	clock  interp.Clock
	rewind rewindState

	lives      lives
	shortcut   shortcut
	batching   batching
	components componentStore
	recorder   recorder
	restorer   restorer
	playout    playout

	events []systems.Event
	// pending is the memory, in bytes, of the events not yet listed.
	pending int
	// resetDespawns are the despawns of an old timeline, until a frame lists them.
	resetDespawns []systems.Event
	frames        int
	owned         ownedList
	// row and values are working memory for one waypoint.
	row    wire.Message
	values []*interp.Variable
}

// New returns a receiver for a system that has been initialised with the world.
// A frame updates the system. Until a config comes, the system keeps the settings
// that it has.
func New(w *ecs.Arche, system *systems.InterpolationSystem, options *Options) *Receiver {
	options = cmp.Or(options, &Options{})
	driver.NoticeReset(system)
	r := &Receiver{
		controls:      driver.ControlsOf(system),
		bound:         access.Bind(w),
		restorer:      restorer{done: options.Restored},
		playout:       newPlayout(),
		world:         w,
		system:        system,
		interpolation: ecs.ComponentID[components.InterpolationComponent](w),
		transform:     ecs.ComponentID[components.Transform](w),
		container:     ecs.ComponentID[components.Container](w),
		config:        wire.Config{Interp: system.Store().Config()},
		lives:         lives{byID: map[uint64]*life{}, limit: cmp.Or(options.MaxEntities, 1<<21)},
		rewind:        rewindState{wanted: options.Rewind, newest: math.Inf(-1)},
		recorder:      recorder{to: options.Record},
	}
	r.controls.BeforeForgetting, r.controls.ExplainComponents = r.salvage, r.explainComponents
	_ = r.clock.Configure(r.config.ClockConfig()) // the store has accepted these rates
	r.keepHistory()
	return r
}

// Apply takes one message, and keeps none of its memory. After an error nothing
// has changed.
func (r *Receiver) Apply(m *wire.Message) error {
	r.Restore()
	var err error
	switch m.Type {
	case wire.TypeNone, wire.TypeRewind:
		return nil
	case wire.TypeFrame:
		if m.HasAt {
			r.Frame(m.At)
			break
		}
		err = checkTick(m.Tick)
		if err == nil {
			r.FrameAt(m.Tick)
		}
	case wire.TypeConfig, wire.TypeSettings, wire.TypeReset:
		err = r.configure(m)
	case wire.TypeWaypoint:
		err = r.waypoint(m)
	case wire.TypeComponent:
		err = r.component(m)
	case wire.TypeDespawn:
		err = r.despawn(m)
	case wire.TypeEvent:
		err = r.scheduleEvent(m)
	case wire.TypeTick:
		err = r.tick(m)
	case wire.TypeMisprediction:
		r.record(m)
	case wire.TypeShift:
		err = r.system.Shift(m.Delta)
	default:
		return fmt.Errorf("%v: a receiver has no use for this type", m.Type)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", m.Type, err)
	}
	r.begun = r.begun || m.Type != wire.TypeSettings
	return nil
}

func (r *Receiver) tick(m *wire.Message) error {
	if err := checkTick(m.Tick); err != nil {
		return err
	}
	r.record(m)
	if r.clock.Observe(m.Tick, m.At) {
		r.forgetTimeline()
	}
	return nil
}

func checkTick(tick float64) error {
	if math.Abs(tick) <= interp.MaxMagnitude {
		return nil
	}
	return fmt.Errorf("tick is %v: it must be finite and within ±%g", tick, interp.MaxMagnitude)
}

// Config returns the settings in force.
func (r *Receiver) Config() wire.Config { return r.config }

// Clock returns the playout clock, to read. Change it with a settings message,
// so that a recording has the change too.
func (r *Receiver) Clock() *interp.Clock { return &r.clock }

// Entity returns the entity that a network id stands for in this frame.
func (r *Receiver) Entity(id uint64) (ecs.Entity, bool) {
	r.noticeReset()
	for l := r.lives.byID[id]; l != nil; l = l.earlier {
		if l.stage == shown && r.present(l) {
			return l.entity, true
		}
	}
	return ecs.Entity{}, false
}

// EntityAt returns the entity that a message for this id and tick would go to,
// whether or not it has spawned yet.
func (r *Receiver) EntityAt(id uint64, tick float64) (ecs.Entity, bool) {
	r.noticeReset()
	if l := r.lives.at(id, tick); l != nil && r.present(l) {
		return l.entity, true
	}
	return ecs.Entity{}, false
}

// Unended yields the id and the first tick of each entity that has had a waypoint, and no despawn.
func (r *Receiver) Unended(yield func(uint64, float64) bool) {
	for id, l := range r.lives.byID {
		if l.stage != awaited && math.IsInf(l.end, 1) && !yield(id, l.start) {
			return
		}
	}
}

// ID returns an entity's network id, up to the frame that lists its despawn.
func (r *Receiver) ID(e ecs.Entity) (uint64, bool) {
	r.noticeReset()
	if l := r.lives.of(e); l != nil {
		return l.id, true
	}
	return 0, false
}

// Kind returns the kind that an entity spawned with.
func (r *Receiver) Kind(e ecs.Entity) string {
	r.noticeReset()
	if l := r.lives.of(e); l != nil {
		return l.kind
	}
	return ""
}

// Exists reports whether an entity has spawned, by a tick, and not yet gone.
func (r *Receiver) Exists(e ecs.Entity, tick float64) bool {
	r.noticeReset()
	l := r.lives.of(e)
	return l != nil && l.stage == shown && l.start <= tick && tick < l.end
}

// present says that the life has an entity which takes waypoints. The game may
// have removed it from the world without telling anyone.
func (r *Receiver) present(l *life) bool {
	return l.stage < gone && !l.entity.IsZero() && r.world.Alive(l.entity)
}
