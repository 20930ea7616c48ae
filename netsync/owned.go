package netsync

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// owner is a client's side of ownership.
type owner struct {
	holdings []*holding
	// returned are entities given back, whose older waypoints must not be drawn.
	returned []returned
	stamps   stamper
	item     [1]wire.Item
}

// holding is one entity that the server has granted.
type holding struct {
	grant wire.Message
	// entity is zero until the render tick reaches the grant.
	entity ecs.Entity

	last wire.Point
	sent bool // last has been, on this connection and in this epoch
	// placed says that the game has yet to see where the server put it.
	placed   bool
	teleport bool
	faulty   bool
	values   []heldValue
}

type heldValue struct {
	value interp.Value
	// ours says that the game has set it, so the server only echoes it.
	ours bool
	// due says that it has changed since it was last sent.
	due bool
}

type returned struct {
	id   uint64
	tick float64
}

// Owned returns the entities that the client moves. They have no
// InterpolationComponent: the game writes each one's Transform, or aboard a
// container its local pose, and sets its variables.
//
// [systems.Granted] lists an entity that has become the client's, or that the
// server has put somewhere else, and [systems.Revoked] one that it has lost.
func (c *Client) Owned() []ecs.Entity {
	var list []ecs.Entity
	for _, h := range c.holdings {
		if c.holds(h) {
			list = append(list, h.entity)
		}
	}
	return list
}

// Player returns the first entity that the client owns.
func (c *Client) Player() (ecs.Entity, bool) {
	if i := slices.IndexFunc(c.holdings, c.holds); i >= 0 {
		return c.holdings[i].entity, true
	}
	return ecs.Entity{}, false
}

// holds is false from the frame that lists the entity's despawn.
func (c *Client) holds(h *holding) bool {
	e, ok := c.receiver.Entity(h.grant.ID)
	return ok && e == h.entity
}

// Teleport says that the pose which the game has written to an owned entity is
// a jump, not a move.
func (c *Client) Teleport(e ecs.Entity) error {
	for _, h := range c.holdings {
		if h.entity == e && c.holds(h) {
			h.teleport = true
			return nil
		}
	}
	return fmt.Errorf("entity %v is not the client's", systems.ID(e))
}

func (c *Client) holding(id uint64) int {
	return slices.IndexFunc(c.holdings, func(h *holding) bool { return h.grant.ID == id })
}

func (c *Client) own(m *wire.Message) {
	i := c.holding(m.ID)
	if i < 0 {
		if len(c.holdings) == maxRecords {
			return // no server grants so many
		}
		i, c.holdings = len(c.holdings), append(c.holdings, &holding{})
	}
	h := c.holdings[i]
	if e, _ := c.receiver.EntityAt(m.ID, m.Tick); e != h.entity {
		*h = holding{} // the id is another entity's now
	}
	moved := h.grant.Seq != m.Seq
	h.grant, h.grant.Vars = *m, nil
	if !c.holds(h) {
		return
	}
	if moved {
		c.place(h)
	}
	c.confirm(h)
}

// takeOver starts to move each granted entity once it has been drawn up to the
// pose that it was granted at.
func (c *Client) takeOver() {
	c.returned = slices.DeleteFunc(c.returned, func(r returned) bool { return r.tick+c.told.Interp.TickRate < c.renderTick })
	c.holdings = slices.DeleteFunc(c.holdings, func(h *holding) bool {
		if !h.entity.IsZero() {
			return !c.holds(h)
		}
		e, ok := c.receiver.EntityAt(h.grant.ID, h.grant.Tick)
		if now, _ := c.receiver.Entity(h.grant.ID); !ok || now != e || c.renderTick < h.grant.Tick {
			return false
		}
		if c.receiver.Own(e, true) != nil {
			return true
		}
		h.entity = e
		for _, v := range c.system.Store().Variables() {
			value, _, _ := v.Newest(systems.ID(e))
			h.values = append(h.values, heldValue{value: value})
		}
		c.place(h)
		c.confirm(h)
		return false
	})
}

// withdraw forgets a grant that was never taken up, of an entity that has gone.
func (c *Client) withdraw(id uint64) {
	c.holdings = slices.DeleteFunc(c.holdings, func(h *holding) bool { return h.grant.ID == id && h.entity.IsZero() })
}

func (c *Client) place(h *holding) {
	container, found := c.receiver.EntityAt(h.grant.Container, h.grant.Tick)
	if h.grant.HasPose && (found || h.grant.Container == 0) {
		c.write(h.entity, container, &h.grant.Pose)
	}
	h.teleport, h.placed = false, true
	c.list(systems.Event{Type: systems.Granted, Entity: h.entity, ID: h.grant.ID, Name: c.receiver.Kind(h.entity)})
}

func (c *Client) confirm(h *holding) {
	if h.sent = false; c.Connected() {
		c.sendOne(&wire.Message{Type: wire.TypeOwn, ID: h.grant.ID, Seq: h.grant.Seq})
	}
}

func (c *Client) disown(m *wire.Message) error {
	i := c.holding(m.ID)
	if i < 0 {
		return nil
	}
	h := c.holdings[i]
	if c.holdings = slices.Delete(c.holdings, i, i+1); !c.holds(h) {
		return nil
	}
	c.sendLastPose(h)
	// The entity moves on from where the game left it, which is drawn now. The
	// server's waypoints must come after that, even if the link had stalled.
	c.returned = slices.DeleteFunc(c.returned, func(r returned) bool { return r.id == m.ID })
	c.returned = append(c.returned, returned{m.ID, max(m.Tick, c.renderTick+wire.TickStep)})
	c.list(systems.Event{Type: systems.Revoked, Entity: h.entity, ID: m.ID, Name: c.receiver.Kind(h.entity)})
	return c.receiver.Own(h.entity, false)
}

// waypoint applies one, with care for an entity that is or was the client's.
func (c *Client) waypoint(m *wire.Message) error {
	if i := c.holding(m.ID); i >= 0 && c.holds(c.holdings[i]) {
		c.takeValues(c.holdings[i], m)
		return nil
	}
	i := slices.IndexFunc(c.returned, func(r returned) bool { return r.id == m.ID && m.Tick < r.tick })
	if i < 0 || !m.HasPose {
		return c.receiver.Apply(m)
	}
	if m.HasPose = false; len(m.Vars) > 0 {
		if err := c.receiver.Apply(m); err != nil {
			return err
		}
	}
	if m.Pose.Marks&interp.Rest == 0 {
		return nil
	}
	m.HasPose, m.Tick, m.Vars = true, c.returned[i].tick, m.Vars[:0]
	return c.receiver.Apply(m)
}

// takeValues gives an owned entity the variables that the server sets.
func (c *Client) takeValues(h *holding, m *wire.Message) {
	if len(m.Vars) == 0 {
		return
	}
	c.noteValues(h)
	for j, v := range c.system.Store().Variables() {
		for _, sent := range m.Vars {
			if sent.Name == v.Name() && !h.values[j].ours && v.Set(systems.ID(h.entity), m.Tick, sent.Value) == nil {
				h.values[j].value = sent.Value
			}
		}
	}
}
