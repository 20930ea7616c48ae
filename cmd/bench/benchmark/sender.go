package benchmark

import (
	"errors"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// In a game, the snapshot of each second's middle is this many frames late, and holds up those behind it.
const lateFrames = 6

// sender is the server that makes a workload's packets.
type sender struct {
	*workload
	world  *ecs.World
	server *netsync.Server
	far    *netsync.Line

	transformID, containerID ecs.ID
	// entities and ids are by slot.
	entities []ecs.Entity
	ids      []uint64
	lastID   uint64
	// In a game, every entity has both variables, and the stamina of those that move changes with each update.
	stamina, team *systems.Var[float64]

	// packets wait until a frame. delivered says that they have had it.
	packets   []netsync.Packet
	until     int
	delivered bool
}

func newSender(w *workload) (s *sender, err error) {
	s = &sender{workload: w, world: ecs.NewWorld(tickRate), ids: make([]uint64, len(w.poses))}
	config := &netsync.ServerConfig{History: interp.Off, Spread: interp.Off, Limits: netsync.Limits{Visible: len(w.poses)}, Now: w.now}
	if w.mixed {
		config.Limits.Visible += len(w.poses)/100 + 1 // a new entity need not wait for the place of the one that it replaces
	}
	s.server, err = netsync.NewServer(s.world, config)
	if err != nil {
		return nil, err
	}
	s.world.AddSystem(s.server)
	s.transformID, s.containerID = ecs.ComponentID[components.Transform](s.world.Arche), ecs.ComponentID[components.Container](s.world.Arche)
	if w.mixed {
		var errs [2]error
		s.stamina, errs[0] = systems.NewVar[float64](s.server.Interpolation(), "stamina", interp.Number, interp.Simulation)
		s.team, errs[1] = systems.NewVar[float64](s.server.Interpolation(), "team", interp.Step, interp.Simulation)
		err = errors.Join(errs[:]...)
	}
	s.entities = populate(arche.NewBuilder(s.world.Arche, s.transformID), len(w.poses))
	for slot := int32(0); err == nil && int(slot) < len(s.entities); slot++ {
		err = s.replicate(slot)
	}
	return s, err
}

func (s *sender) replicate(slot int32) error {
	e := s.entities[slot]
	if ship := s.shipOf(slot); ship >= 0 {
		ecs.Set(s.world.Arche, e, components.Container{Entity: s.entities[ship]})
	}
	s.lastID++
	s.ids[slot] = s.lastID
	_, err := s.server.Replicate(e, &netsync.Spawn{ID: s.lastID})
	if s.mixed {
		err = errors.Join(err, s.stamina.Set(e, 100), s.team.Set(e, float64(slot%4)))
	}
	return err
}

// serve does the server's part of the workload's frame.
func (s *sender) serve() error {
	if s.delivered {
		s.packets, s.delivered = s.packets[:0], false
	}
	for _, slot := range s.replaced {
		s.world.RemoveEntity(s.entities[slot])
		s.entities[slot] = s.world.NewEntity(s.transformID)
		if err := s.replicate(slot); err != nil {
			return err
		}
	}
	if len(s.senders) == 0 {
		return nil
	}
	for slot := range s.update {
		if err := s.move(int32(slot)); err != nil {
			return err
		}
	}
	s.world.Step()
	if s.mixed && int(s.tick)%tickRate == tickRate/2 {
		s.until = s.frame + lateFrames
	}
	for packet, ok := s.far.Take(); ok; packet, ok = s.far.Take() {
		// Each packet keeps the buffer that it had in an earlier tick.
		s.packets = slices.Grow(s.packets, 1)[:len(s.packets)+1]
		kept := &s.packets[len(s.packets)-1]
		packet.Data = append(kept.Data[:0], packet.Data...)
		*kept = packet
	}
	return nil
}

func (s *sender) move(slot int32) error {
	e, pose := s.entities[slot], s.update[slot]
	*(*components.Transform)(s.world.Get(e, s.transformID)) = components.Transform{Position: pose.Position, Rotation: pose.Rotation, Scale: [3]float64{1, 1, 1}}
	if s.shipOf(slot) >= 0 {
		(*components.Container)(s.world.Get(e, s.containerID)).Local = pose
	}
	if s.mixed && !s.rests(slot) {
		return s.stamina.Set(e, 100-float64((s.frame+int(slot))%400)/4.1)
	}
	return nil
}

// arriving returns the packets that the client gets in this frame.
func (s *sender) arriving() []netsync.Packet {
	if s.frame < s.until {
		return nil
	}
	s.delivered = true
	return s.packets
}
