package netsync

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
)

// ComponentConfig holds the settings of a replicated component. The zero value, and nil, send
// it under the name of its Go type to every client that sees the entity.
type ComponentConfig struct {
	// Name is what a server and its clients call the component. It is a letter, and then
	// letters, digits, '_', '.' or '-', in up to 64 bytes.
	Name string
	// OwnerOnly sends it only to the client that owns or controls the entity. A client ignores this.
	OwnerOnly bool
	// Visible, if set, says whether a client that sees an entity may have its component. It
	// is asked at each send, and must not change the world or the server. A client ignores it.
	Visible func(*Peer, ecs.Entity) bool
}

func (c *ComponentConfig) audience() send.Audience {
	switch {
	case c.OwnerOnly:
		return send.Owner
	case c.Visible != nil:
		return send.Chosen
	}
	return send.Everyone
}

// SendComponent has a server replicate the arche component T. From then on the game adds,
// writes and removes it as any other, and each change is sent for its own tick.
//
// T may hold booleans, integers, floats, mathgl's vectors and quaternions, [ecs.Entity], and
// arrays and structs of those. A field's tag says how its floats are sent and drawn:
//
//	`net:"precision=0.01"`  rounded to that step, which takes fewer bits
//	`net:"number"`          blended from value to value, in place of stepping
//	`net:"angle"`           blended the short way round, in radians, or as a quaternion
//	`net:"loop"`            blended the short way round, wrapping at 1
//	`net:"-"`               not sent
//
// Call it before clients join. Those that have must resume, which they do by themselves.
func SendComponent[T any](s *Server, config *ComponentConfig) error {
	if s == nil {
		return errors.New("the server is nil")
	}
	return s.sendComponent(reflect.TypeFor[T](), config)
}

func (s *Server) sendComponent(t reflect.Type, config *ComponentConfig) error {
	binding, c, err := bindComponent(t, config)
	switch {
	case err != nil:
		return err
	case c.OwnerOnly && c.Visible != nil:
		return fmt.Errorf("component %s has both OwnerOnly and Visible: set only one", binding.Name)
	case s.kindOf(binding.Go) >= 0:
		return fmt.Errorf("the component %v is registered already", binding.Go)
	}
	stream := s.streamConfig
	stream.Components = append(slices.Clone(stream.Components), binding.Type)
	if err := stream.Validate(); err != nil {
		return err
	}
	s.turn.take()
	defer s.turn.give()
	s.streamConfig, s.audiences = stream, append(s.audiences, c)
	s.replicas.Components.Declare(binding, arche.TypeID(s.world, t), c.audience(), s.config.misuseLogger())
	s.restartConnections("the server has declared more components")
	return nil
}

// ReceiveComponent has a client give its entities the arche component T, as the server had it
// at the render tick. Fields are paired with the server's by name, and are drawn as its tags
// say. One that the server lacks is left to the game.
//
// If a field is of another kind at the server, the error names it: here if the client has
// connected, and otherwise from [Client.Err].
func ReceiveComponent[T any](c *Client, config *ComponentConfig) error {
	if c == nil {
		return errors.New("the client is nil")
	}
	return c.receiveComponent(reflect.TypeFor[T](), config)
}

func (c *Client) receiveComponent(t reflect.Type, config *ComponentConfig) error {
	binding, _, err := bindComponent(t, config)
	if err != nil {
		return err
	}
	return c.receiver.Bind(binding, arche.TypeID(c.world.Arche, t))
}

func bindComponent(t reflect.Type, config *ComponentConfig) (binding *schema.Binding, c ComponentConfig, err error) {
	if config != nil {
		c = *config
	}
	switch t {
	case reflect.TypeFor[components.Transform](), reflect.TypeFor[components.Container](), reflect.TypeFor[components.InterpolationComponent]():
		return nil, c, fmt.Errorf("%v needs no registering: Replicate sends an entity's pose", t)
	default:
		binding, err = schema.Bind(t, c.Name)
		return binding, c, err
	}
}

// NewestComponent returns the newest value of an entity's component that a client has
// received, which may be ahead of the render tick. It is false if the entity has none then.
// It panics if T was not given to [ReceiveComponent].
func NewestComponent[T any](c *Client, e ecs.Entity) (value T, ok bool) {
	// The cast is sound because the id, and so the binding, is that of T.
	ok, bound := c.receiver.NewestComponent(e, ecs.ComponentID[T](c.world.Arche), unsafe.Pointer(&value))
	if !bound {
		panic(fmt.Sprintf("netsync: the client does not receive the component %v: call ReceiveComponent first", reflect.TypeFor[T]()))
	}
	return value, ok
}

// RewoundComponent returns an entity's component as a view's client drew it. It is false if
// that client had none then, as when it was not in the audience. It panics if T was not given
// to [SendComponent].
func RewoundComponent[T any](v View, e ecs.Entity) (value T, ok bool) {
	ok = v.component(e, reflect.TypeFor[T](), unsafe.Pointer(&value))
	return value, ok
}

// component writes to a value, which must be of the type t.
func (v View) component(e ecs.Entity, t reflect.Type, to unsafe.Pointer) bool {
	if v.peer == nil {
		return false
	}
	s := v.peer.server
	kind := s.kindOf(t)
	if kind < 0 {
		panic(fmt.Sprintf("netsync: the server does not send the component %v: call SendComponent first", t))
	}
	s.replicas.Ready()
	for i := range s.replicas.Lives(e) {
		if !v.at().Had(i) {
			continue
		}
		drawn, ok := v.at().Component(i, kind)
		if ok {
			s.replicas.Components.Types()[kind].Write(to, &drawn, nil, v.entityOf)
		}
		return ok
	}
	return false
}

// entityOf returns the entity that a network id stood for at the view's client, or the zero entity.
func (v View) entityOf(id uint64) ecs.Entity {
	return v.peer.server.replicas.Entity(v.at().Named(id))
}

// kindOf returns the place of a Go type among the server's components, or -1.
func (s *Server) kindOf(t reflect.Type) int {
	for kind, component := range s.replicas.Components.Types() {
		if component.Go == t {
			return kind
		}
	}
	return -1
}

// allows reports whether the client is in the audience of an entity's private component.
func (p *Peer) allows(kind int, i send.Index) bool {
	s := p.server
	if visible := s.audiences[kind].Visible; visible != nil {
		return visible(p, s.replicas.Entity(i))
	}
	return p.moves(i)
}

// takeFeatures adds to what the client's connection understands.
func (p *Peer) takeFeatures(more wire.Features) {
	p.conn.features |= more
	if p.conn.hello.Protocol != Binary {
		p.conn.features &^= wire.Parts
	}
	p.reader.SendComponents(p.conn.features.Has(wire.Components))
}
