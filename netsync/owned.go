package netsync

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// holding is an entity that the server has granted. [authority.Client] decides
// what becomes of it, and this file does that to the world and the connection.
type holding = authority.Holding[ecs.Entity]

// Owned returns the entities that the client moves. They have no
// InterpolationComponent: the game writes each one's Transform, or aboard a
// container its local pose, and sets its variables.
//
// [systems.Granted] lists an entity that has become the client's, or that the
// server has put somewhere else, and [systems.Revoked] one that it has lost.
func (c *Client) Owned() []ecs.Entity {
	var list []ecs.Entity
	for h := range c.owned.AllHeld {
		list = append(list, h.Entity)
	}
	return list
}

// Player returns the first entity that the client owns, or else the first that it controls.
func (c *Client) Player() (ecs.Entity, bool) {
	for h := range c.owned.AllHeld {
		return h.Entity, true
	}
	for e := range c.prediction.Entities {
		return e, true
	}
	return ecs.Entity{}, false
}

// Teleport says that the pose which the game has written to an owned entity is
// a jump, not a move.
func (c *Client) Teleport(e ecs.Entity) error {
	for h := range c.owned.AllHeld {
		if h.Entity == e {
			h.Changes.Teleport()
			return nil
		}
	}
	return fmt.Errorf("entity %v is not the client's", systems.ID(e))
}

func (c *Client) own(grant *wire.Message) {
	h, moved := c.owned.Own(grant)
	if h == nil {
		return
	}
	if moved {
		c.place(h)
	}
	c.confirm(h)
}

// takeOver gives the game each entity that has been drawn up to its grant.
func (c *Client) takeOver() {
	// A second after an entity has rejoined, no older waypoint is still to come. The render
	// tick may have run on through a stall, so the snapshots must have come as far.
	c.owned.ForgetHandbacks(min(c.renderTick, c.stats.Tick) - c.streamConfig.Interp.TickRate)
	c.owned.TakeOver(c.renderTick, c.giveToGame)
	if len(c.serverVars) > 0 {
		for h := range c.owned.AllHeld {
			c.observeValues(h)
		}
	}
}

func (c *Client) giveToGame(h *holding) error {
	if err := c.receiver.Own(h.Entity, true); err != nil {
		return err
	}
	for i, v := range c.system.Store().Variables() {
		if value, _, ok := v.Newest(systems.ID(h.Entity)); ok {
			h.Changes.Adopt(i, value)
		}
	}
	c.place(h)
	c.confirm(h)
	return nil
}

// place puts an entity at the pose of its grant, and tells the game.
func (c *Client) place(h *holding) {
	container, found := c.receiver.EntityAt(h.Grant.Container, h.Grant.Tick)
	if h.Grant.HasPose && (found || h.Grant.Container == 0) {
		c.world.WritePose(h.Entity, container, c.system.Origin(), &h.Grant.Pose)
	}
	c.addEvent(systems.Event{Type: systems.Granted, Entity: h.Entity, ID: h.Grant.ID, Name: c.receiver.Kind(h.Entity)})
}

// confirm tells the server that the poses which follow start from the grant.
func (c *Client) confirm(h *holding) {
	if c.Connected() {
		c.conn.sendLine(&wire.Message{Type: wire.TypeOwn, ID: h.Grant.ID, Seq: h.Grant.Seq})
	}
}

func (c *Client) disown(m *wire.Message) error {
	h := c.owned.Disown(m.ID, m.Tick, c.renderTick)
	if h == nil {
		return nil
	}
	c.sendLastPose(h)
	c.addEvent(systems.Event{Type: systems.Revoked, Entity: h.Entity, ID: m.ID, Name: c.receiver.Kind(h.Entity)})
	return c.receiver.Own(h.Entity, false)
}

// adoptValues gives an owned entity those of a waypoint's variables that the
// game has never set, or may not set.
func (c *Client) adoptValues(h *holding, m *wire.Message) {
	if len(m.Vars) == 0 {
		return
	}
	c.observeValues(h)
	for i, v := range c.system.Store().Variables() {
		for _, sent := range m.Vars {
			if sent.Name != v.Name() || h.Changes.SetByGame(i) {
				continue
			}
			err := v.Set(systems.ID(h.Entity), m.Tick, sent.Value)
			if err == nil {
				h.Changes.Adopt(i, sent.Value)
			}
		}
	}
}

// observeValues finds the variables of an owned entity that the game has set. One that
// is the server's alone gets the server's value back.
func (c *Client) observeValues(h *holding) {
	for i, v := range c.system.Store().Variables() {
		value, tick, ok := v.Newest(systems.ID(h.Entity))
		if !ok {
			continue
		}
		if !slices.Contains(c.serverVars, v.Name()) {
			h.Changes.Observe(i, value)
		} else if servers, known := h.Changes.Overrule(i); known && servers != value {
			_ = v.Set(systems.ID(h.Entity), tick, servers) // it has taken that value before
		}
	}
}
