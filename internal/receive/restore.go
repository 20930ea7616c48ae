package receive

// A game may reset its world between rounds, which removes the receiver's entities
// with its own, and arche then gives the same handles out again. The sender knows
// nothing of it, and says no more of what rests, so the receiver mends it alone:
//
//  1. When the system notices the reset, the receiver lets go of every handle, and
//     salvages each life's waypoints and values, and the events that wait.
//  2. Before the next message or frame, when the world cannot be locked, each life
//     gets a new entity and all that was salvaged, and is listed as spawned again.

import (
	"bytes"
	"math"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// maxKeptData bounds the spawns' payloads that are kept to be listed again, in bytes.
const maxKeptData = 256 << 20

// restorer is what a receiver keeps so that it can outlast a reset of its world.
type restorer struct {
	// done is [Options.Restored].
	done func(successors map[ecs.Entity]ecs.Entity)
	// keptData is the bytes in every life's keptData.
	keptData int

	// due says that the world has been reset, and that these wait to be restored.
	due    bool
	lives  []salvagedLife
	events []systems.Event
}

type salvagedLife struct {
	*life
	was ecs.Entity
	// waypoints are absolute, and name their containers by the old handles.
	waypoints []interp.Waypoint
	values    map[string][]interp.TimedValue
}

// ownedPose is where the game had an owned entity in the last frame.
type ownedPose struct {
	// transform is absolute.
	transform components.Transform
	local     interp.Pose
	container *life
}

// keepData keeps the payload of a spawn that is being listed.
func (k *restorer) keepData(l *life) {
	if k.done != nil && k.keptData+len(l.data) <= maxKeptData {
		l.keptData = bytes.Clone(l.data) // the game may write to its own
		k.keptData += len(l.data)
	}
}

func (k *restorer) dropData(l *life) {
	k.keptData -= len(l.keptData)
	l.keptData = nil
}

// keepOwnedPoses notes what only the world knows of the entities that the game moves.
func (r *Receiver) keepOwnedPoses() {
	if r.restorer.done == nil {
		return
	}
	for _, l := range r.owned {
		if !r.present(l) || r.transformOf(l.entity) == nil {
			continue
		}
		if l.ownedPose == nil {
			l.ownedPose = new(ownedPose)
		}
		p := l.ownedPose
		*p = ownedPose{transform: *r.transformOf(l.entity)}
		p.transform.Position = p.transform.Position.Sub(r.system.Origin())
		if c := r.containerIn(l.entity); c != nil {
			p.local, p.container = c.Local, r.lives.of(c.Entity)
		}
	}
}

// noticeReset must come before any use of a life's entity. It leaves the world alone.
func (r *Receiver) noticeReset() {
	if r.bound.WasReset() {
		driver.NoticeReset(r.system)
	}
}

// salvage is called by the system, before that forgets the old entities.
func (r *Receiver) salvage() {
	r.bound = access.Bind(r.world)
	r.resetDespawns = nil
	r.events = r.controls.DropHandles(r.events)
	k := &r.restorer
	if k.done == nil {
		r.forgetLives()
		return
	}
	k.due = true
	k.events = append(k.events, r.controls.TakeScheduled()...)
	for _, l := range r.lives.byIndex {
		if l != nil {
			r.salvageLife(l)
		}
	}
	r.lives.byIndex = nil
	r.shortcut.clear()
}

func (r *Receiver) salvageLife(l *life) {
	past := r.system.Store().Explain(systems.ID(l.entity))
	salvaged := salvagedLife{l, l.entity, past.Waypoints, past.Variables}
	l.entity = ecs.Entity{}
	// An entity in its last frame has left the store, and only awaits its despawn.
	if l.stage == shown && l.end <= r.system.RenderTick() && (l.owned || len(past.Waypoints) == 0) {
		r.markGone(l)
	}
	if l.stage == gone {
		return
	}
	for i := range salvaged.waypoints {
		w := &salvaged.waypoints[i]
		if w.Container == (interp.ID{}) {
			w.Position = w.Position.Sub(r.system.Origin())
			w.Marks |= interp.Absolute
		}
		// A scale is given for every waypoint, and counts as reported unless it is zero.
		if w.Marks&interp.HasScale == 0 && (i > 0 || !access.Scaled(&w.Scale)) {
			w.Scale = [3]float64{}
		}
	}
	r.restorer.lives = append(r.restorer.lives, salvaged)
}

// Restore brings the entities back if the world has been reset. Messages and frames
// do so themselves.
func (r *Receiver) Restore() {
	r.noticeReset()
	if r.restorer.due {
		r.restore()
	}
}

func (r *Receiver) restore() {
	k := &r.restorer
	lives, events := k.lives, k.events
	k.due, k.lives, k.events = false, nil, nil

	// A container needs its entity before its passengers can name it.
	successors := make(map[ecs.Entity]ecs.Entity, len(lives))
	for _, s := range lives {
		if s.owned {
			r.restoreOwned(s.life)
		} else {
			r.ensureEntity(s.life)
		}
		successors[s.was] = s.entity
	}
	// All of this was accepted once, so none of it can be refused.
	for _, s := range lives {
		r.restoreMotion(&s, successors)
		if s.stage == awaited {
			continue
		}
		s.respawning = s.stage == shown
		_ = r.system.Schedule(systems.Event{Type: systems.Spawned, Tick: s.start, Entity: s.entity, ID: s.id})
	}
	for _, event := range events {
		// The others are void, or are made again.
		if event.Type == systems.Emitted || event.Type == systems.Revoked || event.Type == systems.Faulted {
			event.Entity = successors[event.Entity]
			_ = r.system.Schedule(event)
		}
	}
	for _, s := range lives {
		if s.stage != awaited && !math.IsInf(s.end, 1) {
			_ = r.scheduleDespawn(s.life)
		}
	}
	r.RewriteComponents()
	k.done(successors)
}

// restoreOwned gives a life an entity that the game moves, where the game had it.
func (r *Receiver) restoreOwned(l *life) {
	transform := components.At([3]float64{})
	if l.ownedPose != nil {
		transform = l.ownedPose.transform
	}
	transform.Position = transform.Position.Add(r.system.Origin())
	write := func(e ecs.Entity) { *r.transformOf(e) = transform }
	r.lives.bind(l, r.world.NewEntityFn(write, r.transform, r.container))
}

func (r *Receiver) restoreMotion(s *salvagedLife, successors map[ecs.Entity]ecs.Entity) {
	if p := s.ownedPose; s.owned && p != nil {
		*r.containerIn(s.entity) = components.Container{Entity: p.container.entityOrZero(), Local: p.local}
	}
	for _, w := range s.waypoints {
		container, ok := successors[systems.Entity(w.Container)]
		if ok || w.Container == (interp.ID{}) {
			w.Container = systems.ID(container)
			_ = r.system.AddWaypoint(s.entity, &w)
		}
	}
	for _, v := range r.system.Store().Variables() {
		for _, held := range s.values[v.Name()] {
			if s.owned {
				_ = v.Set(systems.ID(s.entity), held.Tick, held.Value)
			} else {
				// A sender is silent for longer than an interval only while a value rests.
				_ = v.Push(systems.ID(s.entity), held.Tick, held.Value, interp.Rest)
			}
		}
	}
}
