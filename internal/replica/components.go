package replica

import (
	"log/slog"
	"slices"
	"unsafe"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/systems"
)

// Component is a type of the game's that is replicated.
type Component struct {
	*schema.Binding
	ID ecs.ID

	watch columnWatch
	// reported holds the parts that have been logged as not being numbers.
	reported sparse.Set[int32]
}

// Components reads the game's components into the sender, at every tick.
type Components struct {
	set    *Set
	logger *slog.Logger
	types  []*Component
	// newborn holds the entities that have been added in this tick, and noted those that have
	// been read in the middle of it. No column need differ for either.
	newborn sparse.Set[send.Index]
	noted   []send.Index
	// renamed holds, by arche's ids, the entities that have gained or lost a network id in this tick.
	renamed    sparse.Set[int32]
	anyRenamed bool
	// mirrored holds the entities whose components come from [Components.Mirror].
	mirrored sparse.Set[send.Index]

	words []int64 // scratch
}

// Declare adds a type. The logger is told of a field that cannot be sent.
func (c *Components) Declare(binding *schema.Binding, id ecs.ID, audience send.Audience, logger *slog.Logger) {
	c.types = append(c.types, &Component{Binding: binding, ID: id, watch: newColumnWatch(id, int(binding.Go.Size()))})
	c.logger = logger
	c.words = make([]int64, schema.MaxParts)
	c.set.sender.Components.Declare(binding.Type, audience)
}

// Types lists what has been declared, in the order of the sender's kinds.
func (c *Components) Types() []*Component { return c.types }

func (c *Components) added(e ecs.Entity, i send.Index) {
	if len(c.types) > 0 {
		c.newborn.Add(i)
		c.noted = append(c.noted, i)
		c.rename(e)
	}
}

func (c *Components) dropped(i send.Index) {
	if len(c.types) > 0 {
		c.mirrored.Remove(i)
		c.rename(c.set.Entity(i))
	}
}

func (c *Components) rename(e ecs.Entity) {
	c.renamed.Add(int32(e.ID()))
	c.anyRenamed = true
}

// reset follows one of the world, whose new entities may have the handles of the old.
func (c *Components) reset() {
	for _, t := range c.types {
		clear(t.watch.shadows)
	}
}

// Capture ends a tick. It offers the sender every component that has changed.
func (c *Components) Capture() {
	if len(c.types) == 0 {
		return
	}
	s := c.set
	s.Ready()
	for kind, t := range c.types {
		changed, left := t.watch.scan(s.world.Arche)
		for batch := range slices.Chunk(changed, send.BatchSize) {
			c.captureRows(kind, batch)
		}
		for _, e := range left {
			c.capture(kind, s.Directory.Find(e))
		}
		if c.anyRenamed && len(t.References) > 0 {
			c.captureReferrers(kind)
		}
	}
	for _, i := range c.noted {
		c.captureAll(i)
	}
	for _, i := range c.noted {
		c.newborn.Remove(i)
	}
	c.noted = c.noted[:0]
	if c.anyRenamed {
		c.renamed.Clear()
		c.anyRenamed = false
	}
}

// captureReferrers reads the components that name an entity whose network id has changed.
func (c *Components) captureReferrers(kind int) {
	t := c.types[kind]
	for e, component := range t.watch.rows {
		for _, part := range t.References {
			if c.renamed.Has(int32(t.Reference(component, part).ID())) {
				c.capture(kind, c.set.Directory.Find(e))
				break
			}
		}
	}
}

// note reads an entity's components now, in case it is removed before the end of the tick.
func (c *Components) note(i send.Index) {
	if len(c.types) > 0 {
		c.captureAll(i)
		c.noted = append(c.noted, i)
	}
}

func (c *Components) captureAll(i send.Index) {
	for kind := range c.types {
		c.capture(kind, i)
	}
}

// capture reads an entity's component, or its absence.
func (c *Components) capture(kind int, i send.Index) {
	s, id := c.set, c.types[kind].ID
	switch e := s.Entity(i); {
	case !s.sender.Entities.Alive(i) || c.mirrored.Has(i) || !s.world.Alive(e):
	case s.world.Has(e, id):
		c.offer(kind, i, s.world.Get(e, id))
	default:
		s.sender.Components.Offer(kind, i, s.TickOf(i), nil, false)
	}
}

// captureRows is [Components.capture] for a batch of entities that are known to have the component.
func (c *Components) captureRows(kind int, rows []changedRow) {
	var room [send.BatchSize]send.Index
	indexes := room[:len(rows)]
	for n := range rows {
		indexes[n] = c.set.Directory.Find(rows[n].entity)
	}
	c.set.sender.Components.Expect(kind, indexes)
	for n, i := range indexes {
		if i != send.None && !c.mirrored.Has(i) {
			c.offer(kind, i, rows[n].component)
		}
	}
}

func (c *Components) offer(kind int, i send.Index, component unsafe.Pointer) {
	s, t := c.set, c.types[kind]
	// A float that cannot be sent keeps its last word.
	words := c.words[:len(t.Parts)]
	clear(words[copy(words, s.sender.Components.Newest(kind, i)):])
	t.Read(component, words, c.IDOf, func(part int, value float64) { c.report(t, s.Entity(i), part, value) })
	s.sender.Components.Offer(kind, i, s.TickOf(i), words, c.newborn.Has(i))
}

// IDOf returns the network id of any entity, or 0 if it is not replicated.
func (c *Components) IDOf(e ecs.Entity) uint64 {
	return c.set.sender.Entities.ID(c.set.Directory.Find(e))
}

func (c *Components) report(t *Component, e ecs.Entity, part int, value float64) {
	if !t.reported.Has(int32(part)) {
		t.reported.Add(int32(part))
		c.logger.Error("a component's field is not finite or is out of range, so clients keep its last value: this is not logged again",
			"field", t.Path(part), "value", value, "entity", systems.ID(e))
	}
}

// SetMirrored says whether an entity's components come from [Components.Mirror], or from the world.
func (c *Components) SetMirrored(i send.Index, mirrored bool) {
	switch {
	case i == send.None:
	case mirrored:
		c.mirrored.Add(i)
	default:
		c.mirrored.Remove(i)
		c.note(i)
	}
}

// Mirror takes a component of an entity that this world draws, at the tick that its source gave.
func (c *Components) Mirror(kind int, i send.Index, tick timeline.Tick, words []int64) {
	if c.mirrored.Has(i) {
		c.set.sender.Components.Offer(kind, i, tick, words, c.newborn.Has(i))
	}
}
