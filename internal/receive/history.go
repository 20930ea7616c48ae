package receive

import (
	"cmp"
	"math"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// rewindState feeds a history, if one is wanted.
type rewindState struct {
	wanted  bool
	span    time.Duration
	history *systems.History
	// newest is the highest tick of any waypoint.
	newest float64
}

func (p *rewindState) reset() {
	p.newest = math.Inf(-1)
	if p.history != nil {
		p.history.Reset()
	}
}

// keepHistory starts the history afresh if its span has changed.
func (r *Receiver) keepHistory() {
	if span := cmp.Or(r.config.History, interp.Off); r.rewind.wanted && span != r.rewind.span {
		r.rewind.span = span
		r.rewind.history, _ = systems.NewHistory(r.system, span) // the config has been checked
	}
}

// History returns what a rewind reads, or nil without [Options.Rewind].
func (r *Receiver) History() *systems.History {
	r.advanceHistory()
	return r.rewind.history
}

// Newest returns the newest tick that the clock believes, or without one the
// newest of any waypoint.
func (r *Receiver) Newest() (tick float64, ok bool) {
	tick, ok = r.clock.Newest()
	if ok {
		return tick, true
	}
	return r.rewind.newest, !math.IsInf(r.rewind.newest, -1)
}

func (r *Receiver) advanceHistory() {
	if newest, ok := r.Newest(); ok && r.rewind.history != nil {
		r.rewind.history.Advance(newest)
	}
}

// pushAndRemember gives a message to the store and to the history. A waypoint
// that the store drops as late is left out of the history, since no frame drew
// it.
func (r *Receiver) pushAndRemember(l *life, m *wire.Message) error {
	h, store := r.rewind.history, r.system.Store()
	if h == nil || m.HasPose && l.aboard != nil && l.aboard.stage == forgotten {
		return r.push(l, m)
	}
	// Only a waypoint before both the newest one and the render tick can be late.
	newest, buffered := store.Newest(systems.ID(l.entity))
	suspect := m.HasPose && buffered && m.Tick < min(newest.Tick, r.system.RenderTick())
	var late uint64
	if suspect {
		late = store.Stats().Late
	}
	if err := r.push(l, m); err != nil || suspect && store.Stats().Late > late {
		return err
	}
	err := Remember(h, store, l.entity, l.aboard.entityOrZero(), m)
	h.End(l.entity, l.end) // the despawn may have come first
	return err
}

// Remember gives a history a waypoint message just as a receiver gives it to its
// store, so that the two agree. The store is the one that names the variables.
func Remember(h *systems.History, store *interp.Store, e, container ecs.Entity, m *wire.Message) error {
	if m.HasPose {
		w := waypointOf(m, container)
		if err := h.AddWaypoint(e, &w); err != nil {
			return err
		}
	}
	for _, v := range m.Vars {
		if variable := store.Variable(v.Name); variable != nil {
			if err := h.AddValue(e, variable, m.Tick, v.Value, m.Pose.Marks&varMarks); err != nil {
				return err
			}
		}
	}
	return nil
}

func waypointOf(m *wire.Message, container ecs.Entity) interp.Waypoint {
	w := m.Pose
	w.Tick = m.Tick
	w.Container = systems.ID(container)
	w.Marks |= interp.Absolute
	return w
}
