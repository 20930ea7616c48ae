package bots

import (
	"cmp"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// These are the inputs with which a client asks the server to move its player, and to shove it.
const sailInput, shoveInput = "sail", "shove"

const shoveSpeed = 40

// Marina is the part of a server's game that turns players into sailors.
type Marina struct {
	// Home is the absolute position around which sailors begin.
	Home mgl64.Vec3

	world  *ecs.World
	server *netsync.Server
	shoves int
}

// NewMarina has a server simulate sailors.
func NewMarina(world *ecs.World, server *netsync.Server) (*Marina, error) {
	// The viewer knows by this component that it may ask to sail.
	err := netsync.SendComponent[Sailor](server, &netsync.ComponentConfig{OwnerOnly: true})
	return &Marina{world: world, server: server}, cmp.Or(err, netsync.Simulate(server, StepSailor))
}

// Take answers a message, if it is for the marina.
func (m *Marina) Take(message netsync.Message) {
	if message.Type != netsync.Input {
		return
	}
	switch string(message.Data) {
	case sailInput:
		for _, player := range message.Peer.Owned() {
			m.enlist(player, message.Peer)
		}
	case shoveInput:
		m.Shove(message.Peer)
	}
}

func (m *Marina) enlist(player ecs.Entity, peer *netsync.Peer) {
	place := m.Home.Add(m.server.Interpolation().Origin()).Add(spread(int(peer.ID() % 1000)).Mul(4))
	ecs.Set(m.world.Arche, player, components.At(place))
	ecs.Set(m.world.Arche, player, components.Container{})
	ecs.Set(m.world.Arche, player, Sailor{})
	if err := cmp.Or(m.server.SetController(player, peer), m.server.Teleport(player)); err != nil {
		peer.Kick(err.Error())
	}
}

// Shove pushes a client's sailor, each time in another direction.
func (m *Marina) Shove(peer *netsync.Peer) {
	for _, sailor := range peer.Controlled() {
		m.shoves++
		velocity := ecs.Get[components.Velocity](m.world.Arche, sailor)
		velocity.Linear = velocity.Linear.Add(spread(m.shoves).Mul(shoveSpeed))
	}
}

// spread returns the nth of a series of directions, each far from those just before it.
func spread(n int) mgl64.Vec3 {
	const goldenAngle = 2.4
	sin, cos := math.Sincos(goldenAngle * float64(n))
	return mgl64.Vec3{cos, sin, 0}
}
