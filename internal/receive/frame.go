package receive

import (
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
	if ok {
		r.step(renderTick)
	} else {
		r.step(never)
	}
	r.recordFrame(wire.Message{Type: wire.TypeFrame, At: now, HasAt: true})
	return renderTick, ok
}

// FrameAt steps the world to a render tick of the caller's choice.
func (r *Receiver) FrameAt(renderTick float64) {
	r.step(renderTick)
	r.recordFrame(wire.Message{Type: wire.TypeFrame, Tick: renderTick})
}

// Events returns what happened in the last frame, in order. The list is good
// until the next.
func (r *Receiver) Events() []systems.Event { return r.events }

func (r *Receiver) step(renderTick float64) {
	r.system.SetRenderTick(renderTick)
	r.system.Update(r.world)
	clear(r.events)
	r.events = r.events[:0]
	for _, event := range r.system.Events() {
		if r.list(&event) {
			r.events = append(r.events, event)
		}
	}
	r.resetDespawns = nil
	r.advanceHistory()
	r.frames++
	if r.frames%sweepEvery == 0 {
		r.sweep(renderTick)
	}
}

// list completes an event, and says whether the game should see it.
func (r *Receiver) list(event *systems.Event) bool {
	if event.Type == systems.Emitted {
		r.pending = max(r.pending-eventSize-len(event.Data), 0)
		if event.Entity.IsZero() { // it overtook the spawn
			event.Entity = r.subject(event.ID, event.Tick).entityOrZero()
		}
		return true
	}
	l := r.lives.of(event.Entity)
	if l == nil {
		return true
	}
	event.ID = l.id
	switch event.Type {
	case systems.Spawned:
		if l.stage != scheduled {
			return false
		}
		event.Name, event.Data = l.kind, l.data
		r.pending -= len(l.data)
		l.stage = shown
		l.data = nil
	case systems.Despawned:
		seen := l.stage == shown
		l.stage = gone
		l.owned = false
		r.owned.remove(l)
		return seen
	}
	return true
}
