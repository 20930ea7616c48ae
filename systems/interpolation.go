package systems

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/interp"
)

// InterpolationSystem pops consumed waypoints and writes the Transform of every
// entity that has an InterpolationComponent. It also places the game's own
// passengers, and lists what happens as the render tick moves on.
//
// It serves one world, and only its [Inbox] may be used from another goroutine.
// If the world has several, each draws the entities that it has waypoints for. When
// the world is reset, it forgets all that it held about the old entities.
type InterpolationSystem struct {
	driverSeat
	driverPort //nolint:unused // driver.ControlsOf reaches it
	store      *interp.Store
	world      binding
	// resets counts the resets of the world that have been noticed.
	resets  uint64
	sharing sharing

	renderTick    float64
	renderTickSet bool
	// drawnAt is the tick at which the store was last updated.
	drawnAt float64

	inbox    Inbox
	timeline timeline
	watched  []watch
	// shifts wait for the running system to return, or for the next update.
	shifts []mgl64.Vec3
	// flush is applyShifts, made once because a method value allocates.
	flush func()
	// carriers is how many containers the last update had.
	carriers int
	// misplaced holds the game's passengers whose fault has been reported.
	misplaced map[ecs.Entity]bool

	columns    []interp.Columns
	transforms [][]interp.Transform
}

// These let a schedule and a receiver drive the system, and export nothing.
type (
	driverSeat = driver.Seat
	driverPort = driver.Port[Event] //nolint:unused // the system embeds it
)

// NewInterpolationSystem returns a system to add to a world. A nil config gives
// the defaults.
func NewInterpolationSystem(config *interp.Config) (*InterpolationSystem, error) {
	store, err := interp.NewStore(config)
	if err != nil {
		return nil, err
	}
	s := &InterpolationSystem{store: store, drawnAt: math.Inf(-1)}
	s.flush = s.applyShifts
	s.driverSeat = driver.NewSeat(s.noticeReset)
	*driver.ControlsOf(s) = driver.Controls[Event]{Update: s.update, TakeScheduled: s.takeScheduled, DropHandles: dropHandles}
	return s, nil
}

// Initialize binds the system to its world. It panics if it has another.
func (s *InterpolationSystem) Initialize(w *ecs.Arche) {
	if w == nil {
		panic("systems: the world is nil: pass the one that the InterpolationSystem is to serve")
	}
	switch s.world.Arche {
	case nil:
		s.bind(w)
	case w:
		s.world.roster.Join(s) // it may have been finalised
	default:
		panic("systems: the InterpolationSystem already serves another world: make one for each")
	}
}

// Update draws one frame at the render tick.
func (s *InterpolationSystem) Update(w *ecs.Arche) {
	s.Initialize(w)
	// A client updates its own system. If that is in the schedule too, a second
	// update would list events that the client never sees.
	if driver.ControlsOf(s).BeforeForgetting == nil || s.renderTick != s.drawnAt {
		s.update()
	}
}

func (s *InterpolationSystem) update() {
	s.ready()
	if !s.renderTickSet {
		if time := s.world.Time(); time != nil {
			s.renderTick = float64(time.Tick)
		}
	}

	s.timeline.beginFrame()
	s.finishDespawns()
	s.applyShifts()
	s.drainInbox()
	s.listUpdates()
	s.runTimeline()
	s.draw(s.renderTick)
	s.drawLastFrames()
	s.finishSpawns()
	s.timeline.endFrame()
	s.placeOwnPassengers()
	s.store.Prune(func(id interp.ID) bool { return s.world.Living(Entity(id)) })
}

func (s *InterpolationSystem) draw(tick float64) {
	s.makeSpawnRows()
	s.noteContainers(tick)
	s.updateStore(tick, s.gather())
	s.drawnAt = tick
	for _, fault := range s.store.Faults() {
		s.fault(Entity(fault.ID), fmt.Errorf("entity %v: %w", fault.ID, fault.Err))
	}
}

// gather returns the columns to draw: the world's, and those of the entities
// that are about to spawn.
func (s *InterpolationSystem) gather() []interp.Columns {
	w := &s.world
	clear(s.columns)
	s.columns = append(s.columns[:0], s.timeline.spawning.Columns)
	for table := range w.walker.Tables(w.Arche, w.drawn) {
		// Each of these types is laid out as the component that it stands for,
		// which a test checks.
		c := interp.Columns{
			IDs:        access.EntitiesAs[interp.ID](table),
			Transforms: access.Column[interp.Transform](table, w.TransformID),
			States:     access.Column[interp.State](table, w.InterpolatedID),
			Containers: access.Column[interp.Aboard](table, w.ContainerID),
		}
		if c.Transforms != nil {
			s.markPutBack(&c)
			s.columns = append(s.columns, c)
		} else {
			clear(c.States) // so that a Transform added later is written in full
		}
	}
	return s.columns
}

// Finalize gives back the memory of every waypoint.
func (s *InterpolationSystem) Finalize(*ecs.Arche) {
	s.Reset()
	if s.world.roster != nil {
		s.world.roster.Leave(s)
	}
}

// Reset forgets all waypoints, values and scheduled events, as for a new
// timeline. It keeps the entities, the origin and the declared variables.
func (s *InterpolationSystem) Reset() {
	s.store.Reset()
	s.drawnAt = math.Inf(-1)
	s.inbox.take()
	s.timeline = timeline{despawning: s.timeline.despawning}
	s.watched, s.misplaced, s.columns = nil, nil, nil
}

// Store returns the waypoint store, for its samples, settings and statistics.
// [ID] names an entity in it.
func (s *InterpolationSystem) Store() *interp.Store { return s.store }

// SetRenderTick chooses the tick that updates draw from now on, such as the one
// that an [interp.Clock] gives. Until it is called they draw the world's own
// tick. It panics if the tick is not finite.
func (s *InterpolationSystem) SetRenderTick(tick float64) {
	if !(math.Abs(tick) <= interp.MaxMagnitude) {
		panic(fmt.Sprintf("systems: the render tick is %v: it must be within ±%g", tick, interp.MaxMagnitude))
	}
	s.renderTick = tick
	s.renderTickSet = true
}

// RenderTick returns the tick that is being drawn.
func (s *InterpolationSystem) RenderTick() float64 { return s.renderTick }
