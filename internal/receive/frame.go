package receive

import (
	"bytes"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// sweepEvery spreads the cost of forgetting over this many frames.
const sweepEvery = 64

// Frame steps the world to the render tick that the clock gives for a local
// time. It is not ok until the clock has a tick.
func (r *Receiver) Frame(now time.Duration) (renderTick float64, ok bool) {
	renderTick, ok = r.clock.Advance(now)
	if least := r.playout.least; least > never && (!ok || renderTick < least) {
		r.FrameAt(least)
		return least, true
	}
	if ok {
		r.step(renderTick)
	} else {
		r.step(never)
	}
	r.recordFrame(wire.Message{Type: wire.TypeFrame, At: now, HasAt: true})
	return renderTick, ok
}

// Glance is [Receiver.Frame] that only runs the clock and BeforeDrawing. What it leaves undrawn and unlisted waits for the next frame.
func (r *Receiver) Glance(now time.Duration) (renderTick float64, ok bool) {
	renderTick, ok = r.clock.Advance(now)
	if ok && r.BeforeDrawing != nil {
		r.BeforeDrawing(renderTick)
	}
	clear(r.events)
	r.events = r.events[:0]
	return renderTick, ok
}

// FrameAt steps the world to a render tick of the caller's choice.
func (r *Receiver) FrameAt(renderTick float64) {
	r.step(renderTick)
	r.recordFrame(wire.Message{Type: wire.TypeFrame, Tick: renderTick})
}

// Events returns what happened in the last frame, in order. The list is good
// until the next.
func (r *Receiver) Events() []systems.Event {
	r.noticeReset()
	return r.events
}

func (r *Receiver) step(renderTick float64) {
	r.Restore()
	if r.BeforeDrawing != nil && renderTick > never {
		r.BeforeDrawing(renderTick)
	}
	r.system.SetRenderTick(renderTick)
	r.controls.Update()
	clear(r.events)
	r.events = r.events[:0]
	for _, event := range r.system.Events() {
		if r.list(&event) {
			r.events = append(r.events, event)
		}
	}
	r.resetDespawns = nil
	r.playout.drawn = renderTick
	r.drawComponents(renderTick)
	r.keepOwnedPoses()
	r.advanceHistory()
	r.frames++
	if r.frames%sweepEvery == 0 {
		r.sweep(renderTick)
	}
}

// list completes an event, and says whether the game should see it.
func (r *Receiver) list(event *systems.Event) bool {
	if event.Type == systems.Emitted && event.Effect == 0 {
		r.pending = max(r.pending-eventSize-len(event.Data), 0)
		if event.Entity.IsZero() { // it overtook the spawn
			event.Entity = r.subject(event.ID, event.Tick).entityOrZero()
		}
		return true
	}
	l := r.lives.of(event.Entity)
	if l == nil {
		return !r.endedSooner(event)
	}
	event.ID = l.id
	switch event.Type {
	case systems.Spawned:
		return r.listSpawn(l, event)
	case systems.Despawned:
		seen := l.stage == shown && !l.respawning
		r.markGone(l)
		return seen
	}
	return true
}

// endedSooner reports whether an event is the despawn of a life that a later message has cut shorter.
func (r *Receiver) endedSooner(event *systems.Event) bool {
	for l := r.lives.byID[event.ID]; l != nil && event.Type == systems.Despawned; l = l.earlier {
		if l.entity == event.Entity {
			return l.end < event.Tick
		}
	}
	return false
}

func (r *Receiver) listSpawn(l *life, event *systems.Event) bool {
	switch {
	case l.stage == scheduled:
		event.Name, event.Data = l.kind, l.data
		r.restorer.keepData(l)
		r.pending -= len(l.data)
		l.stage = shown
		l.data = nil
	case l.stage == shown && l.respawning:
		event.Name, event.Data = l.kind, bytes.Clone(l.keptData)
		l.respawning = false
	default:
		return false
	}
	return true
}

func (r *Receiver) markGone(l *life) {
	l.stage = gone
	l.owned = false
	r.owned.remove(l)
	r.restorer.dropData(l)
}
