package receive

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// varMarks are the marks of a waypoint that hold for its variables.
const varMarks = interp.Rest | interp.Teleport

func (r *Receiver) waypoint(m *wire.Message) error {
	l := r.lives.at(m.ID, m.Tick)
	if err := r.checkWaypoint(m, l); err != nil {
		return fmt.Errorf("entity %d: %w", m.ID, err)
	}
	if l == nil {
		l = r.lives.add(m.ID, math.Inf(1))
	}
	if l.owned && l.predicted {
		return r.takeValues(l, m)
	} else if l.owned {
		return nil
	}
	r.record(m)
	r.shortcut.drop(l)
	r.ensureEntity(l)
	if m.HasPose {
		l.aboard = r.containerOf(l, m)
	}
	r.rewind.newest = max(r.rewind.newest, m.Tick)
	if !r.present(l) {
		return nil
	}
	if err := r.pushAndRemember(l, m); err != nil {
		return err
	}
	if m.Tick < l.start && l.stage < shown {
		return r.spawn(l, m)
	}
	return nil
}

// checkWaypoint finds every fault before anything changes, and leaves the
// message's variables in r.values.
func (r *Receiver) checkWaypoint(m *wire.Message, l *life) error {
	if m.ID == 0 {
		return errors.New("an id must be above 0")
	}
	if err := checkTick(m.Tick); err != nil {
		return err
	}
	if m.HasPose {
		if err := m.Pose.Validate(); err != nil {
			return err
		}
	}
	r.values = r.values[:0]
	for _, v := range m.Vars {
		variable := r.system.Store().Variable(v.Name)
		if variable == nil {
			return fmt.Errorf("variable %.60q is unknown: declare it in the config's vars", v.Name)
		}
		if err := variable.Check(v.Value); err != nil {
			return err
		}
		r.values = append(r.values, variable)
	}
	more := 0
	if m.HasPose && m.Container != 0 && r.lives.at(m.Container, m.Tick) == nil {
		more++
	}
	if l == nil {
		more++
	}
	if l == nil || l.stage == awaited {
		if err := r.roomOnTimeline(m); err != nil {
			return err
		}
	}
	if more > 0 {
		return r.lives.room(m.ID, more)
	}
	return nil
}

// ensureEntity gives a life its entity. The game does not see the entity until
// its spawn is listed.
func (r *Receiver) ensureEntity(l *life) {
	if l.entity.IsZero() && l.stage < gone {
		r.lives.bind(l, r.world.NewEntity(r.interpolation))
	}
}

func (r *Receiver) push(l *life, m *wire.Message) error {
	// A passenger whose container has gone stays where it was.
	if m.HasPose && (l.aboard == nil || r.present(l.aboard)) {
		w := waypointOf(m, l.aboard.entityOrZero())
		if err := r.system.AddWaypoint(l.entity, &w); err != nil {
			return err
		}
	}
	for i, v := range m.Vars {
		if err := r.values[i].Push(systems.ID(l.entity), m.Tick, v.Value, m.Pose.Marks&varMarks); err != nil {
			return err
		}
	}
	return nil
}

// spawn schedules a life's spawn. An earlier waypoint that comes out of order
// schedules the spawn again, and only the first that comes due is listed.
func (r *Receiver) spawn(l *life, m *wire.Message) error {
	first := l.stage == awaited
	if first || l.kind == "" && l.data == nil && r.roomOnTimeline(m) == nil {
		l.kind, l.data = m.Name, bytes.Clone(m.Data)
		r.pending += len(l.data)
	}
	l.start = m.Tick
	l.stage = scheduled
	l.waiting = nil
	if err := r.system.Schedule(systems.Event{Type: systems.Spawned, Tick: m.Tick, Entity: l.entity, ID: l.id}); err != nil {
		return err
	}
	if !first {
		return nil
	}
	r.reattachOrphans(l)
	if !math.IsInf(l.end, 1) {
		return r.scheduleDespawn(l)
	}
	return nil
}
