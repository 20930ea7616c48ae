package receive

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// maxPending bounds the memory of events that wait for their tick, in bytes.
	// Each counts as its payload and eventSize.
	maxPending = 256 << 20
	eventSize  = 256
	// tombstoneSeconds is how long a despawn is remembered, so that a late waypoint
	// does not bring the entity back.
	tombstoneSeconds = 10
	// never is before any tick that a sender would use.
	never = -interp.MaxMagnitude
)

func (r *Receiver) roomOnTimeline(m *wire.Message) error {
	if r.pending+eventSize+len(m.Data) > maxPending {
		return fmt.Errorf("%d MiB of events and spawns wait for their ticks already, which is the most", maxPending>>20)
	}
	return nil
}

func (r *Receiver) scheduleEvent(m *wire.Message) error {
	if err := r.roomOnTimeline(m); err != nil {
		return err
	}
	event := systems.Event{Type: systems.Emitted, Tick: m.Tick, ID: m.ID, Name: m.Name, Data: m.Data}
	event.Entity = r.subject(m.ID, m.Tick).entityOrZero()
	if err := r.system.Schedule(event); err != nil {
		return err
	}
	r.pending += eventSize + len(m.Data)
	r.playout.lastEvent = max(r.playout.lastEvent, m.Tick)
	r.record(m)
	return nil
}

// subject returns the life that an event is about. An event at the very tick of a
// despawn, such as an explosion, is about the entity that despawns.
func (r *Receiver) subject(id uint64, tick float64) *life {
	for _, t := range [...]float64{tick, math.Nextafter(tick, never)} {
		if l := r.lives.at(id, t); l != nil && l.start <= tick {
			return l
		}
	}
	return nil
}

func (r *Receiver) despawn(m *wire.Message) error {
	if err := checkTick(m.Tick); err != nil {
		return err
	}
	l := r.lives.at(m.ID, m.Tick)
	if l == nil || l.stage != awaited && l.start > m.Tick {
		// Unless the despawn is a repeat, it ends a life whose waypoints have not
		// come.
		if before := r.lives.at(m.ID, math.Nextafter(m.Tick, math.Inf(-1))); before != nil && before.end == m.Tick {
			return nil
		}
		if err := r.lives.room(m.ID, 1); err != nil {
			return err
		}
		r.lives.closing = append(r.lives.closing, r.lives.add(m.ID, m.Tick))
		r.record(m)
		return nil
	}
	r.record(m)
	if math.IsInf(l.end, 1) {
		r.lives.closing = append(r.lives.closing, l)
	}
	l.end = m.Tick
	r.shortcut.drop(l)
	if l.stage == awaited {
		return nil
	}
	return r.scheduleDespawn(l)
}

func (r *Receiver) scheduleDespawn(l *life) error {
	if r.rewind.history != nil {
		r.rewind.history.End(l.entity, l.end)
	}
	if !r.present(l) {
		return nil
	}
	return r.system.Schedule(systems.Event{Type: systems.Despawned, Tick: l.end, Entity: l.entity, ID: l.id})
}

// sweep forgets the lives that no message should name any more.
func (r *Receiver) sweep(renderTick float64) {
	if newest, ok := r.Newest(); ok && r.rewind.history != nil {
		renderTick = min(renderTick, newest) // a rewind reaches back from there
	}
	long := renderTick - max(tombstoneSeconds, r.config.History.Seconds())*r.clock.Config().TickRate
	r.lives.closing = slices.DeleteFunc(r.lives.closing, func(l *life) bool {
		open := math.IsInf(l.end, 1)
		switch {
		case l.stage == forgotten || open && l.stage != awaited:
			return true
		case open && (l.wanted() || l.awaitsFor(long)) || !open && l.end > long:
			return false
		}
		if r.rewind.history != nil {
			r.rewind.history.End(l.entity, never)
		}
		r.forget(l)
		return true
	})
}

func (r *Receiver) forget(l *life) {
	if r.present(l) {
		r.system.Clear(l.entity)
		r.world.RemoveEntity(l.entity)
	}
	r.pending -= len(l.data)
	r.shortcut.drop(l)
	r.owned.remove(l)
	r.restorer.dropData(l)
	r.components.drop(l)
	r.lives.remove(l)
}

// forgetTimeline drops everything that a sender said before it restarted. The
// next frame lists the events that were still to come, with what has become of predicted
// effects, and then a despawn for each entity that the game has seen.
func (r *Receiver) forgetTimeline() {
	waiting := r.controls.TakeScheduled()
	r.system.Reset()
	for _, l := range r.lives.byIndex {
		if l == nil || !r.present(l) {
			continue
		}
		if l.stage == shown {
			r.resetDespawns = append(r.resetDespawns, systems.Event{Type: systems.Despawned, Tick: never, Entity: l.entity, ID: l.id})
		} else {
			r.world.RemoveEntity(l.entity)
		}
	}
	r.forgetLives()
	for _, event := range waiting {
		if event.Type == systems.Emitted || event.Effect != 0 {
			r.carryOver(event)
		}
	}
	for _, event := range r.resetDespawns {
		_ = r.system.Schedule(event) // the queue has just been emptied
	}
}

// carryOver has the next frame list an event of the old timeline.
func (r *Receiver) carryOver(event systems.Event) {
	event.Tick = never
	if !r.bound.Living(event.Entity) {
		event.Entity = ecs.Entity{}
	}
	_ = r.system.Schedule(event) // it was accepted before
	// What the client has predicted is not counted.
	if event.Effect == 0 {
		r.pending += eventSize + len(event.Data)
	}
}

// forgetLives starts afresh, and leaves the world and the system alone.
func (r *Receiver) forgetLives() {
	r.lives = lives{byID: map[uint64]*life{}, limit: r.lives.limit}
	r.shortcut.clear()
	r.pending = 0
	r.owned = nil
	r.components.words, r.components.active, r.components.referring = 0, nil, nil
	r.restorer.keptData = 0
	r.playout = newPlayout()
	r.rewind.reset()
}
