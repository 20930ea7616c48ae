package load

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

const (
	frameRate = 60
	// maxWatched bounds how many entities are held against their paths, so
	// that checking stays a small part of the load.
	maxWatched = 256
)

// The observer is the game on a client that only looks. What it gathers belongs
// to the goroutine that steps it.
type observer struct {
	*run
	world  *ecs.World
	client *netsync.Client

	transform, container, interpolation ecs.ID

	heard        netsync.ClientStats
	skippedUntil float64

	watched []*watch
	all     accuracy
	players []accuracy // of each, if there are few
	plots   []*Plot
	history history

	frames, inSight, sightSum, shifts, crossings, teleports int
	err                                                     error
}

func (s *Scenario) observerConfig() *netsync.ClientConfig {
	c := &netsync.ClientConfig{Protocol: s.Protocol, Token: s.Token, Record: s.Record}
	c.Playback.Clock.Delay = s.Delay
	return c
}

// newObserver schedules a client's world.
func newObserver(r *run, world *ecs.World, client *netsync.Client) *observer {
	o := &observer{
		run: r, world: world, client: client, history: newHistory(r.Duration),
		transform:     ecs.ComponentID[components.Transform](world.Arche),
		container:     ecs.ComponentID[components.Container](world.Arche),
		interpolation: ecs.ComponentID[components.InterpolationComponent](world.Arche),
	}
	if r.Clients <= maxListedPlayers && !r.Predict {
		o.players = make([]accuracy, r.Clients)
	}
	world.AddSystem(client, ecs.SystemFunc(o.update))
	return o
}

func (o *observer) update(*ecs.Arche) {
	for _, event := range o.client.Events() {
		o.note(event)
	}
	tick, ok := o.client.RenderTick()
	elapsed, counting := o.elapsed()
	store := o.client.Interpolation().Store()
	defer store.ResetStats()
	if !ok {
		return
	}
	o.noteSnapshots()
	var frame accuracy
	for _, w := range o.watched {
		if s, ok := o.look(w, tick); ok && counting {
			frame.add(s)
			if w.player > 0 && o.players != nil {
				o.players[w.player-1].add(s)
			}
		}
	}
	if !counting {
		return
	}
	o.frames++
	o.sightSum += o.inSight
	if _, ok := o.client.Player(); ok {
		o.sightSum-- // the one that a relay gives it, which nobody sees
	}
	o.all.merge(frame)
	o.history.add(elapsed, o.heard.Delay, store.Stats(), frame.worst, o.heap)
	if o.Cast && elapsed.Seconds() >= float64(o.shifts*shiftEvery)+2.5 {
		o.shifts++
		o.err = cmp.Or(o.err, o.client.Interpolation().Shift(shiftDelta(o.shifts).Mul(-0.7)))
	}
}

func (o *observer) note(event systems.Event) {
	switch event.Type {
	case systems.Spawned:
		o.inSight++
		if path, ok := o.truth.find(event.ID); ok && len(o.watched) < maxWatched {
			o.watched = append(o.watched, &watch{truePath: path, entity: event.Entity, plot: o.plotFor(path)})
		}
	case systems.Despawned:
		o.inSight--
		o.watched = slices.DeleteFunc(o.watched, func(w *watch) bool { return w.entity == event.Entity })
	case systems.Faulted:
		o.err = cmp.Or(o.err, event.Err)
	}
}

// noteSnapshots finds the stretches that the server skipped for a stalled link.
func (o *observer) noteSnapshots() {
	now := o.client.Stats()
	if now.Tick-o.heard.Tick > float64(now.Snapshots-o.heard.Snapshots)*o.TickRate/o.SendRate+0.5 {
		o.skippedUntil = now.Tick
	}
	o.heard = now
}

// informed reports whether the link has delivered all there is to know of an
// entity at a tick. One that rests cannot tell that its next move is overdue.
func (o *observer) informed(w *watch, tick float64) bool {
	return tick >= o.skippedUntil && tick <= o.heard.Tick && (w.player == 0 || tick <= w.newest)
}

// steady reports whether an entity, and any ship that it is on, is drawn from
// waypoints alone, with no guess in play.
func (o *observer) steady(e ecs.Entity) bool {
	if e.IsZero() {
		return true
	}
	if !o.world.Alive(e) || !o.world.Has(e, o.container) {
		return false
	}
	state := o.state(e)
	return (state == interp.Interpolated || state == interp.Resting) &&
		!o.client.Interpolation().Store().Correcting(systems.ID(e)) && o.steady(o.shipOf(e))
}

func (o *observer) state(e ecs.Entity) interp.State {
	return (*components.InterpolationComponent)(o.world.Get(e, o.interpolation)).State
}

func (o *observer) shipOf(e ecs.Entity) ecs.Entity {
	return (*components.Container)(o.world.Get(e, o.container)).Entity
}
