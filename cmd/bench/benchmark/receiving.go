package benchmark

import (
	"errors"
	"fmt"
	"slices"
	"time"

	arche "github.com/mlange-42/arche/ecs"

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

// sender is the server that makes a workload's packets.
type sender struct {
	world       *ecs.World
	transformID ecs.ID
	entities    []ecs.Entity
	far         *netsync.Line
	packets     []netsync.Packet
}

func (w *workload) now() time.Time {
	return time.Unix(0, 0).Add(time.Duration(w.frame) * time.Second / frameRate)
}

func newReceiving(w *workload, config *interp.Config, extend func(*ecs.World)) (*receiving, error) {
	w.sender = &sender{world: ecs.NewWorld(tickRate)}
	s := w.sender
	server, err := netsync.NewServer(s.world, &netsync.ServerConfig{
		History: interp.Off, Spread: interp.Off, Limits: netsync.Limits{Visible: len(w.poses)}, Now: w.now,
	})
	if err != nil {
		return nil, err
	}
	s.world.AddSystem(server)
	s.transformID = ecs.ComponentID[components.Transform](s.world.Arche)
	s.entities = populate(arche.NewBuilder(s.world.Arche, s.transformID), len(w.poses))
	for slot, e := range s.entities {
		if _, err := server.Replicate(e, &netsync.Spawn{ID: uint64(slot + 1)}); err != nil {
			return nil, err
		}
	}

	r := &receiving{workload: w, world: ecs.NewWorld(frameRate)}
	config.Extrapolation = interp.Estimated
	playback := netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed}, Motion: config}
	r.client, err = netsync.NewClient(r.world, &netsync.ClientConfig{Playback: playback, Now: w.now})
	if err != nil {
		return nil, err
	}
	r.world.AddSystem(r.client)
	if extend != nil {
		extend(r.world)
	}
	var hello netsync.Hello
	r.near, hello = r.client.Connect()
	s.far, err = server.Accept(hello)
	return r, err
}

func (r *receiving) prepare() error {
	s := r.sender
	for packet, ok := r.near.Take(); ok; packet, ok = r.near.Take() {
		s.far.Put(packet, r.now())
	}
	s.packets = s.packets[:0]
	if len(r.senders) == 0 {
		return nil
	}
	for slot, pose := range r.update {
		*(*components.Transform)(s.world.Get(s.entities[slot], s.transformID)) = components.Transform{
			Position: pose.Position, Rotation: pose.Rotation, Scale: [3]float64{1, 1, 1},
		}
	}
	s.world.Step()
	for packet, ok := s.far.Take(); ok; packet, ok = s.far.Take() {
		// Each packet keeps the buffer that it had in the last tick.
		s.packets = slices.Grow(s.packets, 1)[:len(s.packets)+1]
		kept := &s.packets[len(s.packets)-1]
		packet.Data = append(kept.Data[:0], packet.Data...)
		*kept = packet
	}
	return nil
}

func (r *receiving) step() error {
	for _, packet := range r.sender.packets {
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
	if e, ok := r.client.Entity(uint64(slot + 1)); ok && r.world.Has(e, id) {
		return *(*components.Transform)(r.world.Get(e, id))
	}
	return interp.Transform{}
}

func (r *receiving) schedule() *ecs.World { return r.world }
