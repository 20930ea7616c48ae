package receive

import (
	"fmt"
	"io"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// flushSize is the most that a recorder holds back between frames, in bytes.
const flushSize = 1 << 20

// recorder writes down the messages that were applied, as whole lines.
type recorder struct {
	to           io.Writer // nil when not recording
	err          error
	lines        []byte
	started      bool
	leastVersion int
	// origin is the sum of the shifts recorded.
	origin mgl64.Vec3
}

// RecordError returns the error that ended the recording. Receiving goes on
// without it.
func (r *Receiver) RecordError() error { return r.recorder.err }

func (r *Receiver) record(m *wire.Message) {
	c := &r.recorder
	if c.to == nil {
		return
	}
	if !c.started {
		r.recordConfig(wire.TypeConfig)
	}
	c.lines = wire.AppendLine(c.lines, m)
	if len(c.lines) >= flushSize {
		c.flush()
	}
}

// recordConfig writes the settings in force, with the variables that the game
// declared itself.
func (r *Receiver) recordConfig(t wire.Type) {
	if r.recorder.to == nil {
		return
	}
	config := r.config
	config.Vars, config.Components = nil, r.components.declared
	config.Version = max(config.NeededVersion(), r.recorder.leastVersion)
	for _, v := range r.system.Store().Variables() {
		config.Vars = append(config.Vars, wire.Declaration{Name: v.Name(), Kind: v.Kind(), Latch: v.Latch()})
	}
	if !r.recorder.started {
		t = wire.TypeConfig
		r.recorder.started = true
	}
	r.record(&wire.Message{Type: t, Config: &config})
}

func (r *Receiver) recordRows(s *wire.Snapshot, from, to int) {
	for row := from; row < to && r.recorder.to != nil; row++ {
		s.Message(row, &r.row)
		r.record(&r.row)
	}
}

// recordFrame adds what the game did to this frame: its shifts, whoever asked
// for them, and the poses of its own entities, which may carry passengers.
func (r *Receiver) recordFrame(frame wire.Message) {
	c := &r.recorder
	// A client may draw frames while it waits for its server's settings.
	if c.to == nil || !c.started {
		return
	}
	for _, event := range r.events {
		if event.Type == systems.Shifted {
			r.recordShift(event.Delta)
		}
	}
	// The origin may have moved before the recording began.
	r.recordShift(r.system.Origin().Sub(c.origin))
	for _, l := range r.owned {
		if r.pin(l, &r.row) {
			r.record(&r.row)
		}
	}
	r.row = frame
	r.record(&r.row)
	c.flush()
}

func (r *Receiver) recordShift(delta mgl64.Vec3) {
	if delta != (mgl64.Vec3{}) {
		r.recorder.origin = r.recorder.origin.Add(delta)
		r.record(&wire.Message{Type: wire.TypeShift, Delta: delta})
	}
}

func (c *recorder) flush() {
	if c.to == nil || len(c.lines) == 0 {
		return
	}
	if _, err := c.to.Write(c.lines); err != nil {
		c.to = nil
		c.err = fmt.Errorf("the recording has stopped: %w", err)
	}
	c.lines = c.lines[:0]
}
