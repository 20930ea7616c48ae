package netsync

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// receive applies what has arrived, and deals with a connection that has closed.
func (c *Client) receive() {
	// Asking first means that whatever came before a close is read before it.
	closed := c.conn.closed()
	share := everything
	if closed == nil {
		share = c.shareOfInbox()
	}
	if err := c.readInbox(share); err != nil {
		closed = asCloseError(err)
		c.conn.close(closed.Code, closed.Reason)
	}
	if closed == nil {
		return
	}
	c.conn = nil
	if c.visit.complete() {
		return
	}
	if !closed.final() {
		if closed.Code == closeShutdown && c.visit.ready() {
			c.visit.left = true // the next worker carries the stream on
		} else if closed.Code == closeShutdown {
			c.receiver.PlayOut()
		}
		c.config.Logger.Info("connection lost", "code", closed.Code, "reason", closed.Reason)
		c.redial()
		return
	}
	c.err = closed
	c.endVisit()
	// A game may stop at the error, so this frame must list all that the server said.
	tick := c.system.RenderTick()
	if c.greeted {
		tick = c.receiver.PlayOut()
	}
	if closed.Code != closeLeft {
		c.config.Logger.Error("connection closed for good", "code", closed.Code, "reason", closed.Reason)
		_ = c.system.Schedule(systems.Event{Type: systems.Faulted, Tick: tick, Err: closed}) // Err says it too
	}
}

// applyRows takes a run of plain updates at once.
func (c *Client) applyRows(rows *wire.Snapshot) error {
	c.stats.Updates += uint64(len(rows.IDs))
	if c.tap.Listener != nil {
		c.tap.Listener.Rows(rows)
	}
	if c.prediction.Client != nil {
		c.prediction.NoteRows(rows)
	}
	if !c.owned.Empty() {
		rows.Vars = slices.DeleteFunc(rows.Vars, c.adoptsValue)
	}
	return c.receiver.ApplySnapshot(rows)
}

// adoptsValue takes a value that is for an entity of the client's own, and reports whether it was.
func (c *Client) adoptsValue(u wire.VarUpdate) bool {
	h := c.owned.Held(u.ID)
	if h == nil || !c.isLifeOf(h.Entity, u.ID, u.Tick) {
		return false
	}
	c.adoptValues(h, &wire.Message{Tick: u.Tick, Vars: []wire.Var{u.Var}})
	return true
}

// apply takes one line from the server.
func (c *Client) apply(m *wire.Message) error {
	if !c.conn.welcomed {
		return c.applyGreeting(m)
	}
	if c.prediction.Client != nil {
		if taken, err := c.prediction.Note(m); err != nil && m.Type == wire.TypeControl {
			return &CloseError{closeRefused, err.Error()}
		} else if taken {
			return err
		}
	}
	switch m.Type {
	case wire.TypeTick:
		c.stats.Tick = m.Tick
		c.stats.Snapshots++
		c.outbox.Ack(m.Seq)
		if c.tap.Blind() {
			return nil
		}
		// The clock needs this client's time of arrival, and a recording has no acks.
		m.At, m.HasAt, m.Seq = c.arrived, true, 0
		return c.receiver.Apply(m)
	case wire.TypeWaypoint:
		c.stats.Updates++
		return c.applyWaypoint(m)
	case wire.TypeDespawn:
		c.owned.Despawn(m.ID)
		return c.receiver.Apply(m)
	case wire.TypeEvent, wire.TypeShift, wire.TypeComponent:
		return c.receiver.Apply(m)
	case wire.TypeMove:
		c.takeMove(m)
		return nil
	case wire.TypeDropped:
		c.outbox.Forget(m.Seq)
		return nil
	case wire.TypeOwn:
		c.own(m)
		return nil
	case wire.TypeDisown:
		return c.disown(m)
	case wire.TypePlayback:
		c.sendRate = m.Playback.SendRate
		return c.configure(wire.TypeSettings)
	}
	return fmt.Errorf("a server may not send %v", m.Type)
}

// applyWaypoint takes care with an entity that is or was the client's.
func (c *Client) applyWaypoint(m *wire.Message) error {
	// The id's next life may begin while the game still has this one.
	if h := c.owned.Held(m.ID); h != nil && c.isLifeOf(h.Entity, m.ID, m.Tick) {
		c.adoptValues(h, m)
		return nil
	}
	rejoin, stale := c.owned.Stale(m.ID, m.Tick)
	if !stale || !m.HasPose {
		return c.receiver.Apply(m)
	}
	// The game has moved the entity beyond this pose, so only the variables count.
	if len(m.Vars) > 0 {
		m.HasPose = false
		if err := c.receiver.Apply(m); err != nil {
			return err
		}
	}
	if c.owned.Jumped(m.ID, m.Pose.Marks&interp.Teleport != 0) {
		m.Pose.Marks |= interp.Teleport
	}
	if e, _ := c.receiver.EntityAt(m.ID, m.Tick); m.Pose.Marks&(interp.Rest|interp.Teleport) == 0 || !c.isLifeOf(e, m.ID, rejoin) {
		return nil
	}
	// No waypoint follows a rest, so this one is where the entity must end up. After a
	// jump, it must not glide there.
	m.HasPose, m.Tick, m.Vars = true, rejoin, m.Vars[:0]
	return c.receiver.Apply(m)
}

// isLifeOf reports whether an id names an entity at a tick.
func (c *Client) isLifeOf(e ecs.Entity, id uint64, tick float64) bool {
	named, exists := c.receiver.EntityAt(id, tick)
	return exists && named == e
}

// applyGreeting takes the two lines with which a connection begins.
func (c *Client) applyGreeting(m *wire.Message) error {
	switch {
	case m.Type == wire.TypeConfig && c.conn.config == nil:
		c.conn.config = m.Config
		return c.checkVariables(m.Config.Vars)
	case m.Type == wire.TypeWelcome && c.conn.config != nil:
		return c.applyWelcome(m)
	}
	return fmt.Errorf("the server began with %v: it must begin with config and welcome", m.Type)
}

func (c *Client) applyWelcome(m *wire.Message) error {
	resumed := m.Welcome.Resumed && c.greeted
	change := wire.TypeConfig
	if resumed {
		change = wire.TypeSettings
	} else if c.greeted {
		if err := c.meetStranger(); err != nil {
			return err
		}
		change = wire.TypeReset
		c.forgetSession()
	}
	if c.greeted && !c.screen.Moving() {
		c.stats.Reconnects++
	}
	c.streamConfig, c.precision = *c.conn.config, m.Welcome.Precision
	c.serverVars = m.Welcome.ServerVars
	if err := c.configure(change); err != nil {
		return &CloseError{closeRefused, err.Error()}
	}
	c.greeted, c.conn.welcomed = true, true
	if p := &c.prediction; p.Client != nil && resumed {
		p.Connected()
	} else if p.Client != nil {
		p.Reset()
	}
	c.conn.acks.wanted = m.Welcome.Features.Has(wire.Acks)
	if c.config.Protocol == JSON {
		toJSON := &transcoder{decoder: wire.NewPeerDecoder(c.precision, &c.streamConfig)}
		c.conn.line.SetConverter(toJSON.convert)
	}
	c.config.Logger.Info("connected", "peer", m.ID, "resumed", resumed)
	// The server learns the client's features from this, so it goes before all else.
	c.reported = playbackReport{}
	c.reportPlayback(c.elapsed())
	if c.visit.ready() {
		c.passProof()
	}
	missed := c.outbox.After(m.Seq)
	for i := range missed {
		c.conn.sendLine(&missed[i])
	}
	return nil
}

// forgetSession is for a server that takes the client for a new player.
func (c *Client) forgetSession() {
	c.owned, c.stamper = authority.NewClient(c.receiver), authority.Stamper{}
	c.outbox.Clear()
	c.screen.ForgetEntities()
	c.sendRate, c.stats.Tick, c.readTick = 0, 0, 0
}

// checkVariables refuses a server that lacks a variable which the game reads.
func (c *Client) checkVariables(serverVars []wire.Declaration) error {
	if !c.greeted {
		c.gameVars = declarations(c.system.Store().Variables())
	}
	for _, v := range c.gameVars {
		i := wire.Index(serverVars, v.Name)
		if i < 0 {
			return &CloseError{closeRefused, fmt.Sprintf("variable %q is declared by the client but not by the server", v.Name)}
		}
		if kind := serverVars[i].Kind; kind != v.Kind {
			return &CloseError{closeRefused, fmt.Sprintf("variable %q is of the kind %v at the client and %v at the server", v.Name, v.Kind, kind)}
		}
	}
	return nil
}
