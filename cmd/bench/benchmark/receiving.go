package benchmark

import (
	"errors"
	"fmt"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// receiving is a netsync client that a real server feeds, with no socket between
// them. Only the client's work is timed, and only its memory is counted.
type receiving struct {
	*workload
	world  *ecs.World
	client *netsync.Client
	near   *netsync.Line
}

func (w *workload) now() time.Time {
	return time.Unix(0, 0).Add(time.Duration(w.frame) * time.Second / frameRate)
}

func newReceiving(w *workload, config *interp.Config, extend func(*ecs.World)) (*receiving, error) {
	var err error
	w.sender, err = newSender(w)
	if err != nil {
		return nil, err
	}
	r := &receiving{workload: w, world: ecs.NewWorld(frameRate)}
	config.Extrapolation = interp.Estimated
	playback := netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed}, Motion: config}
	if w.mixed {
		playback.Clock = interp.ClockConfig{}
	}
	r.client, err = netsync.NewClient(r.world, &netsync.ClientConfig{Playback: playback, EvenFrames: w.mixed, Now: w.now})
	if err != nil {
		return nil, err
	}
	r.world.AddSystem(r.client)
	if extend != nil {
		extend(r.world)
	}
	var hello netsync.Hello
	r.near, hello = r.client.Connect()
	w.sender.far, err = w.sender.server.Accept(hello)
	return r, err
}

func (r *receiving) prepare() error {
	s := r.sender
	for packet, ok := r.near.Take(); ok; packet, ok = r.near.Take() {
		s.far.Put(packet, r.now())
	}
	return s.serve()
}

func (r *receiving) step() error {
	for _, packet := range r.sender.arriving() {
		if !r.near.Put(packet, r.now()) {
			return errors.New("the client's inbox is full")
		}
	}
	r.world.Step()
	r.renderTick, _ = r.client.RenderTick()
	if err := r.client.Err(); err != nil {
		return fmt.Errorf("the client gave up: %w", err)
	}
	return nil
}

func (r *receiving) transform(slot int32) interp.Transform {
	id := ecs.ComponentID[components.Transform](r.world.Arche)
	if e, ok := r.client.Entity(r.sender.ids[slot]); ok && r.world.Has(e, id) {
		return *(*components.Transform)(r.world.Get(e, id))
	}
	return interp.Transform{}
}

func (r *receiving) schedule() *ecs.World { return r.world }
