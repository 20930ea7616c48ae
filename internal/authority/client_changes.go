package authority

import (
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Changes decides what an owner still has to tell the server of one entity. For
// each send, call [Changes.Observe] and [Changes.Value] for every variable, then
// [Changes.Pose], and then [Changes.Sent]. Variables are named by their index.
type Changes struct {
	// Faulty says that the entity's pose could not be sent, and that the game has
	// been told so.
	Faulty bool

	last wire.Point
	// posed says that last was sent in this epoch.
	posed bool
	// synced says that the server has been sent last and the game's values, on
	// this connection and in this epoch.
	synced   bool
	teleport bool
	values   []heldValue
}

type heldValue struct {
	value interp.Value
	// adopted says that the value is the server's.
	adopted bool
	// setByGame says that the server only echoes the variable from now on.
	setByGame bool
	// unsent says that it has changed since it was last sent.
	unsent bool
}

// restart is for an entity that the server has placed, which overrules a jump
// that the game has not yet sent.
func (c *Changes) restart() { c.synced, c.teleport, c.posed = false, false, false }

// Resend makes the next send carry the pose and every value that the game has set.
func (c *Changes) Resend() { c.synced = false }

// Teleport makes the next pose a jump.
func (c *Changes) Teleport() { c.teleport = true }

// Scaled reports whether the last pose had a scale, so that the next must too.
func (c *Changes) Scaled() bool { return c.last.Marks&interp.HasScale != 0 }

// Pose takes the entity's present pose, and returns it as it is to be sent. The
// first unchanged pose is marked as a rest, and those after it are not sent.
func (c *Changes) Pose(p wire.Point) (marked wire.Point, send bool) {
	if c.teleport {
		p.Marks |= interp.Teleport
	} else if c.synced && p.SamePose(&c.last) {
		if c.last.Marks&interp.Rest != 0 {
			return p, false
		}
		p.Stop()
	}
	c.last, c.teleport, c.posed = p, false, true
	return p, true
}

// NoPose is for an entity that has no pose that can be sent. It returns the last one
// as a rest, unless that has been sent already, so that watchers do not guess on.
func (c *Changes) NoPose() (rest wire.Point, send bool) {
	if !c.posed || c.last.Marks&interp.Rest != 0 {
		return c.last, false
	}
	c.last.Marks &^= interp.Teleport
	c.last.Stop()
	return c.last, true
}

// Observe takes a variable's present value. One that differs from the last was
// set by the game.
func (c *Changes) Observe(variable int, value interp.Value) {
	if held := c.held(variable); value != held.value {
		*held = heldValue{value: value, setByGame: true, unsent: true}
	}
}

// SetByGame reports whether the server's values of a variable are to be ignored.
func (c *Changes) SetByGame(variable int) bool { return c.held(variable).setByGame }

// Adopt notes that a variable now has a value from the server.
func (c *Changes) Adopt(variable int, value interp.Value) {
	held := c.held(variable)
	held.value, held.adopted = value, true
}

// Overrule is for a variable that the game may not set. It returns the server's last
// value, if there has been one, and leaves nothing to send.
func (c *Changes) Overrule(variable int) (value interp.Value, known bool) {
	held := c.held(variable)
	held.setByGame, held.unsent = false, false
	return held.value, held.adopted
}

// Value returns a variable's value, and whether it is to be sent.
func (c *Changes) Value(variable int) (value interp.Value, send bool) {
	held := c.held(variable)
	return held.value, held.unsent || held.setByGame && !c.synced
}

// Sent ends a send.
func (c *Changes) Sent() {
	c.synced = true
	for i := range c.values {
		c.values[i].unsent = false
	}
}

func (c *Changes) held(variable int) *heldValue {
	for len(c.values) <= variable {
		c.values = append(c.values, heldValue{})
	}
	return &c.values[variable]
}
