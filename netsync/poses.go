package netsync

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// defaultRate stands in for a tick rate or a send rate that a server leaves out.
	defaultRate = 20
	// maxDefaultPoseRate keeps the client of a fast server within its message rate.
	maxDefaultPoseRate = 120
)

// sendPoses sends what has changed of the owned entities, if a send is due.
func (c *Client) sendPoses(now time.Duration) {
	serverRate := cmp.Or(c.streamConfig.Interp.SendRate, defaultRate)
	poseRate := cmp.Or(c.config.PoseRate, min(serverRate, maxDefaultPoseRate))
	stamp, due := c.stamper.Next(now, c.time.Elapsed, seconds(1/poseRate))
	// Poses that cannot leave now are worth less than the next ones.
	if !due || c.owned.Empty() || c.conn.line.Congested() {
		return
	}
	tick, begun := c.tickOf(stamp), false
	for h := range c.owned.AllHeld {
		if h.State != authority.HoldMoving {
			continue
		}
		changed := c.takeChanges(h, tick, &c.item[0])
		if !changed {
			continue
		}
		if !begun {
			c.conn.beginMessage(tick)
			begun = true
		}
		c.conn.addWaypoint(h.Grant.ID, c.item[:])
	}
	if begun {
		c.conn.sendMessage()
	}
}

// sendLastPose tells the server where the next owner is to carry on from.
func (c *Client) sendLastPose(h *holding) {
	tick := c.tickOf(c.stamper.At(c.time.Elapsed))
	changed := c.takeChanges(h, tick, &c.item[0])
	if !changed {
		return
	}
	c.item[0].Stop()
	c.conn.beginMessage(tick)
	c.conn.addWaypoint(h.Grant.ID, c.item[:])
	c.conn.sendMessage()
}

func (c *Client) tickOf(stamp time.Duration) float64 {
	return wire.RoundTick(stamp.Seconds() * cmp.Or(c.streamConfig.Interp.TickRate, defaultRate))
}

// takeChanges fills in what has changed of an owned entity, which then counts as
// sent. It reports whether anything has.
func (c *Client) takeChanges(h *holding, tick float64, item *wire.Item) bool {
	*item = wire.Item{Vars: item.Vars[:0]}
	item.SetTick(tick)

	c.observeValues(h)
	for i, v := range c.system.Store().Variables() {
		value, send := h.Changes.Value(i)
		if !send {
			continue
		}
		if index := wire.Index(c.streamConfig.Vars, v.Name()); index >= 0 {
			item.Vars = append(item.Vars, wire.Setting{Index: index, Value: wire.Narrow(v.Kind(), value)})
		}
	}
	slices.SortFunc(item.Vars, func(a, b wire.Setting) int { return a.Index - b.Index })

	if present, ok := c.readPose(h, tick); ok {
		if marked, send := h.Changes.Pose(present); send {
			item.Point, item.HasPose = marked, true
		}
	} else if rest, send := h.Changes.NoPose(); send {
		item.Point, item.HasPose = rest, true
		item.SetTick(tick)
	}
	h.Changes.Sent()
	return item.HasPose || len(item.Vars) > 0
}

// readPose returns where the game has put an owned entity. If that is no pose
// that the wire can carry, the game is told once.
func (c *Client) readPose(h *holding, tick float64) (wire.Point, bool) {
	if c.world.Transform(h.Entity) == nil {
		return wire.Point{}, false
	}
	container, aboard := c.ID(c.world.Carrier(h.Entity))
	pose := interp.Waypoint{Tick: tick}
	c.world.ReadPose(h.Entity, c.system.Origin(), aboard, h.Changes.Scaled(), &pose)
	// The server rounds again, more coarsely unless the entity is a container.
	point, err := c.precision.Quantise(&pose, container, true)
	if err != nil && !h.Changes.Faulty {
		c.addEvent(systems.Event{Type: systems.Faulted, Entity: h.Entity, ID: h.Grant.ID, Err: err})
	}
	h.Changes.Faulty = err != nil
	return point, err == nil
}
