package replica

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/restamp"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Config holds what a set works with. Only Reset may be nil.
type Config struct {
	World *ecs.Arche
	// System holds the world's origin and variables.
	System *systems.InterpolationSystem
	Sender *send.Sender
	Map    *interest.Map[send.Index]
	// Up is the axis that the map leaves out.
	Up     interp.Axis
	Logger *slog.Logger
	// Reset, if set, is called once the set has noticed that the world was reset.
	Reset func()
}

// Set is a world's replicated entities.
type Set struct {
	Directory
	Components Components
	// Sharer is nil unless a mesh has set it.
	Sharer Sharer
	// IDs, if set, gives out the ids in place of the set.
	IDs    func() uint64
	world  access.World
	time   *ecs.Time
	system *systems.InterpolationSystem
	sender *send.Sender
	logger *slog.Logger
	reset  func()

	flags       []flags
	authorities sparse.Table[send.Index, authority.Server[*Owner]]
	trails      sparse.Table[send.Index, trail]
	substitutes sparse.Table[send.Index, substitute]
	pace        restamp.Pace
	attention   attention
	variables   []variable
	lastID      uint64

	locator locator
	scanner scanner
	ends    ends
	slow    slowMovers
}

type flags uint8

const (
	// teleports: its next point is a teleport.
	teleports flags = 1 << iota
	// forwarded: its points come from [Set.Forward].
	forwarded
	// faulty: its pose was bad, and that has been logged.
	faulty
	// substituted: clients are not sent the pose that it has in the world.
	substituted
)

// New returns an empty set.
func New(c *Config) *Set {
	s := &Set{
		Directory: newDirectory(), world: access.Bind(c.World), time: ecs.TimeOf(c.World),
		system: c.System, sender: c.Sender, logger: c.Logger, reset: c.Reset,
	}
	s.locator = locator{world: &s.world, system: c.System, directory: &s.Directory, sender: c.Sender, places: c.Map, up: c.Up}
	s.pace = restamp.NewPace(float64(c.Sender.Schedule().Second))
	s.attention.directory, s.Components.set = &s.Directory, s
	s.scanner = newScanner(&s.locator, &s.attention, &s.slow.underWay)
	return s
}

// Ready drops every entity if the world has been reset, after which an old handle
// may name a new entity. It must come before any handle is used.
func (s *Set) Ready() {
	if !s.world.WasReset() {
		return
	}
	s.world = access.Bind(s.world.Arche)
	for index := range s.entities {
		if i := send.Index(index); s.sender.Entities.Alive(i) {
			s.Drop(i)
		}
	}
	s.forgetHandles()
	s.Components.reset()
	if s.reset != nil {
		s.reset()
	}
}

// Find returns the index of a replicated entity, or None.
func (s *Set) Find(e ecs.Entity) send.Index {
	s.Ready()
	return s.Directory.Find(e)
}

// World returns the set's view of its world.
func (s *Set) World() *access.World { return &s.world }

// Now returns the world's tick.
func (s *Set) Now() timeline.Tick { return timeline.Tick(s.time.Tick) }

// Passing returns how many ticks really pass in some time, at the loop's present pace.
func (s *Set) Passing(d time.Duration) timeline.Ticks {
	return timeline.Ticks(d.Seconds() * s.pace.Rate())
}

// Living reports whether an index is that of a replicated entity which is still
// in the world.
func (s *Set) Living(i send.Index) bool {
	s.Ready()
	return s.sender.Entities.Alive(i) && s.world.Living(s.Entity(i))
}

// Require is [Set.Find] with an error for an entity that is not replicated.
func (s *Set) Require(e ecs.Entity) (send.Index, error) {
	if i := s.Find(e); i != send.None {
		return i, nil
	}
	return send.None, fmt.Errorf("entity %v is not replicated: call Replicate first", systems.ID(e))
}

// NextID returns a network id that has never been given out, and that no entity has.
func (s *Set) NextID() uint64 {
	if s.IDs != nil {
		return s.IDs()
	}
	s.lastID++
	for s.sender.Entities.Find(s.lastID) != send.None {
		s.lastID++
	}
	return s.lastID
}

// Spawn says how an entity is replicated.
type Spawn struct {
	// ID is the network id, or 0 for the next.
	ID   uint64
	Kind string
	Data []byte
	// Always shows the entity to every client.
	Always bool
	// MoveRate is for [Set.SetMoveRate].
	MoveRate float64
}

// Check returns why an entity cannot be added under an id, or nil.
func (s *Set) Check(e ecs.Entity, id uint64) error {
	s.Ready()
	holder := s.sender.Entities.Find(id)
	switch {
	case !s.world.Living(e):
		return fmt.Errorf("entity %v is not alive in the server's world", systems.ID(e))
	case s.Find(e) != send.None:
		return fmt.Errorf("entity %v is already replicated", systems.ID(e))
	case id >= wire.MaxID:
		return fmt.Errorf("network id is %d: it must be below 2^53", id)
	case s.Living(holder):
		return fmt.Errorf("network id %d is taken by entity %v", id, systems.ID(s.Entity(holder)))
	case s.sender.Entities.Len() >= wire.MaxSlots:
		return fmt.Errorf("a server replicates at most %d entities", wire.MaxSlots)
	}
	return nil
}

// Add starts to replicate an entity that [Set.Check] has passed.
func (s *Set) Add(e ecs.Entity, spawn Spawn) send.Index {
	if spawn.ID == 0 {
		spawn.ID = s.NextID()
	} else if holder := s.sender.Entities.Find(spawn.ID); holder != send.None {
		s.Drop(holder)
	}
	i := s.sender.Add(spawn.ID, spawn.Kind, spawn.Data)
	s.add(e, i)
	s.flags = sparse.Reach(s.flags, i)
	if spawn.Always {
		s.locator.always.Add(i)
	}
	s.slow.postponed.Delete(i)
	s.SetMoveRate(i, spawn.MoveRate)
	s.attention.attend(i)
	s.ends.watch(i)
	s.Components.added(e, i)
	return i
}

// Drop stops replicating an entity. It ends at the last pose that was noted, if any.
func (s *Set) Drop(i send.Index) {
	end := s.endSlowMover(i, s.conclude(i))
	if owner := s.Owner(i); owner != nil {
		s.disown(owner, i)
	}
	s.authorities.Delete(i)
	s.trails.Delete(i)
	s.substitutes.Delete(i)
	s.slow.setsOff.Delete(i)
	s.attention.forget(i)
	s.flags[i] = 0
	s.Components.dropped(i)
	s.end(i)
	s.locator.remove(i)
	s.sender.Entities.Remove(i, s.Now(), end)
}

// Finish ends the sender's send.
func (s *Set) Finish() {
	s.ends.clear()
	s.sender.Finish(s.free)
}

// Teleport says that the pose which the game has written is a jump.
func (s *Set) Teleport(i send.Index) {
	s.flags[i] |= teleports
	s.attention.attend(i)
	if a := s.authorities.Find(i); a != nil {
		a.Regrant()
	}
}

// Forward takes a waypoint in place of the entity's Transform, until the entity
// loses its InterpolationComponent. Its position is relative to the origin unless
// it is marked as absolute.
func (s *Set) Forward(i send.Index, w *interp.Waypoint) error {
	e, log := systems.ID(s.Entity(i)), &s.sender.Log
	if s.Owner(i) != nil {
		return fmt.Errorf("entity %v has an owner, whose poses are sent", e)
	}
	// A source that takes over starts from the waypoint that was last sent.
	if repeated := log.Has(i) && timeline.Tick(w.Tick) == log.NewestTick(i); !repeated {
		absolute, container := *w, send.None
		if w.Container != (interp.ID{}) {
			var err error
			if container, err = s.Require(systems.Entity(w.Container)); err != nil {
				return fmt.Errorf("the container of entity %v: %w", e, err)
			}
		} else if w.Marks&interp.Absolute == 0 {
			absolute.Position = w.Position.Sub(s.system.Origin())
		}
		entry, err := s.quantise(i, &absolute, container)
		if err != nil {
			return fmt.Errorf("entity %v: %w", e, err)
		}
		s.wakeForwarded(i, &entry)
		s.offer(i, &entry)
	}
	s.flags[i] |= forwarded
	s.attention.attend(i)
	return nil
}

// take offers the log an entity's pose, which is absolute or in the container.
func (s *Set) take(i send.Index, w *interp.Waypoint, container send.Index) error {
	entry, err := s.quantise(i, w, container)
	if err == nil {
		s.offer(i, &entry)
	}
	return err
}

// quantise makes an entity's next point of a pose. It uses up a teleport that is due.
func (s *Set) quantise(i send.Index, w *interp.Waypoint, container send.Index) (send.Entry, error) {
	entities := &s.sender.Entities
	if container != send.None {
		s.carry(container)
	}
	point, err := s.sender.Precision().Quantise(w, entities.ID(container), entities.Carries(i))
	if err != nil {
		return send.Entry{}, err
	}
	entry := send.Entry{Point: point, Carrier: container}
	if s.flags[i]&teleports != 0 {
		s.flags[i] &^= teleports
		entry.Marks |= interp.Teleport
	}
	return entry, nil
}

func (s *Set) offer(i send.Index, entry *send.Entry) {
	a, before := s.authorities.Find(i), s.sender.Container(i)
	if !s.sender.Log.Offer(i, entry, a != nil && a.Changing()) {
		return
	}
	if entry.Has(interp.Teleport) {
		s.sender.Entities.Teleported(i, s.sender.Schedule().Present(s.Now()))
	}
	if entry.Carrier != before {
		s.locator.crossed(i, before, entry.At())
	}
}

// carry makes an entity a container. The scanner knows only the plain rotation,
// so a container is attended to from then on.
func (s *Set) carry(container send.Index) {
	s.sender.Entities.Carry(container)
	if s.sender.Entities.Alive(container) {
		s.attention.attend(container)
	}
}

// Report calls sent with each point of the send that is under way, as clients get
// it, but none that was forwarded.
func (s *Set) Report(sent func(ecs.Entity, *interp.Waypoint), scratch *wire.Message) {
	for index := range s.flags {
		i := send.Index(index)
		if s.flags[i]&forwarded != 0 || !s.sender.Entities.Alive(i) {
			continue
		}
		for point := range s.sender.Fresh(i) {
			if point.Container != 0 && !s.sender.Entities.Alive(point.Carrier) {
				continue
			}
			s.sender.Precision().Restore(&point.Point, scratch)
			w := &scratch.Pose
			w.Tick, w.Container = point.Tick(), systems.ID(s.Entity(point.Carrier))
			w.Marks |= interp.Absolute
			sent(s.Entity(i), w)
		}
	}
}
