package mesh

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// record says who owns an entity. It is stored as JSON under the entity's id.
// Only the owner writes a record, and each write names the revision it replaces.
type record struct {
	Epoch uint64 `json:"epoch"`
	Owner int    `json:"owner"`
	// Boot is the run of the owner that simulates the entity. While Boot is 0 the
	// record is an offer: nobody simulates the entity, and Members hold all its state.
	// Otherwise it has Members only while they arrive, or while they leave if Leaving is set.
	Boot    uint64 `json:"boot,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
	// Tick is the last tick that the members were simulated for.
	Tick int64 `json:"tick,omitempty"`
	// Members are the entity and its passengers, each after its container.
	Members []member `json:"members,omitempty"`
	// Declared is the config line for their components.
	Declared string `json:"declared,omitempty"`
	// Player is the client that follows the members, if there is one.
	Player *travel.Player `json:"player,omitempty"`
}

// member is the saved state of an entity in an offer. Nothing in it is rounded.
type member struct {
	identity
	// Transform is absolute. Local is used only if there is a Container.
	Transform interp.Transform     `json:"transform"`
	Container uint64               `json:"container,omitempty"`
	Local     interp.Pose          `json:"local,omitzero"`
	Velocity  *components.Velocity `json:"velocity,omitempty"`
	// MoveRate is that of its Spawn. Its waypoint is then Lead ticks after the record's.
	MoveRate float64 `json:"moveRate,omitempty"`
	Lead     float64 `json:"lead,omitempty"`
	// Shown, if set, is that waypoint's pose.
	Shown *shownPose `json:"shown,omitempty"`
	// Marks are those of its waypoint.
	Marks  interp.Marks `json:"marks,omitempty"`
	Values []namedValue `json:"values,omitempty"`
	State  []byte       `json:"state,omitempty"`
	// Components holds a line for each that it has.
	Components string `json:"components,omitempty"`
	// Pinned is set only in a save.
	Pinned bool `json:"pinned,omitempty"`
}

// shownPose is absolute, or in a container.
type shownPose struct {
	interp.Pose
	Container uint64 `json:",omitempty"`
}

// namedValue is a variable's value. One of its typed fields is set, or none for a null.
type namedValue struct {
	Name   string      `json:"name"`
	Number *float64    `json:"number,omitempty"`
	Vector *mgl64.Vec3 `json:"vector,omitempty"`
	Bool   *bool       `json:"bool,omitempty"`
	Text   []byte      `json:"text,omitzero"`
}

func nameValue(name string, v interp.Value) namedValue {
	n := namedValue{Name: name}
	switch v.Type() {
	case interp.NumberType:
		n.Number = new(v.Number())
	case interp.VectorType:
		n.Vector = new(v.Vector())
	case interp.BoolType:
		n.Bool = new(v.Bool())
	case interp.TextType:
		n.Text = append([]byte{}, v.Text()...)
	}
	return n
}

func (n *namedValue) value() interp.Value {
	switch {
	case n.Number != nil:
		return interp.NumberValue(*n.Number)
	case n.Vector != nil:
		return interp.VectorValue(*n.Vector)
	case n.Bool != nil:
		return interp.BoolValue(*n.Bool)
	case n.Text != nil:
		return interp.TextValue(string(n.Text))
	}
	return interp.Value{}
}

// waypoint returns the member's pose as other workers would have been sent it.
func (m *member) waypoint(tick int64) wire.Message {
	t := &m.Transform
	w := interp.Waypoint{Tick: float64(tick) + m.Lead, Position: t.Position, Rotation: t.Rotation, Marks: m.Marks}
	container := m.Container
	if m.Shown != nil {
		w.Position, w.Rotation, container = m.Shown.Position, m.Shown.Rotation, m.Shown.Container
	} else if m.Container != 0 {
		w.Position, w.Rotation = m.Local.Position, m.Local.Rotation
	}
	if w.Rotation == (mgl64.Quat{}) {
		w.Rotation.W = 1
	}
	if m.Marks&interp.HasScale != 0 {
		w.Scale = t.Scale
	}
	if m.Velocity != nil && m.Marks&interp.Rest == 0 && m.Shown == nil {
		w.Velocity, w.AngularVelocity = m.Velocity.Linear, m.Velocity.Angular
	}
	return wire.Message{Type: wire.TypeWaypoint, ID: m.ID, Tick: w.Tick, HasPose: true, Pose: w, Container: container}
}

// waitsFor says whether a run may claim the record.
func (r *record) waitsFor(run sender) bool {
	return r.Owner == run.region && r.Boot < run.boot && len(r.Members) > 0 && !r.Leaving
}

// validate finds whatever would stop a worker from taking the members over.
func (r *record) validate() error {
	if r.Boot == 0 && len(r.Members) == 0 {
		return errors.New("it offers no entity")
	}
	return r.validateMembers()
}

func (r *record) validateMembers() error {
	if r.Tick < 0 || r.Tick > maxTick {
		return errors.New("its tick is out of range")
	}
	seen := make(map[uint64]bool, len(r.Members))
	for i := range r.Members {
		m := &r.Members[i]
		if seen[m.ID] {
			return fmt.Errorf("entity %d is in it twice", m.ID)
		}
		seen[m.ID] = true
		if err := m.validate(r.Tick); err != nil {
			return fmt.Errorf("entity %d: %w", m.ID, err)
		}
	}
	return nil
}

func (m *member) validate(tick int64) error {
	if m.ID == 0 || m.ID >= wire.MaxID || len(m.Kind) > wire.MaxName || len(m.Data) > wire.MaxData-labelRoom {
		return errors.New("its id, kind or data is out of range")
	}
	if m.MoveRate != 0 && m.MoveRate < 1 || m.Lead < 0 || m.Lead > maxAhead {
		return errors.New("its move rate or its lead is out of range")
	}
	w := m.waypoint(tick)
	return w.Pose.Validate()
}

func decodeRecord(data []byte) (*record, error) {
	r := &record{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, err
	}
	return r, r.validate()
}

// heldRecord returns the record of an entity that a worker simulates.
func heldRecord(by sender, epoch uint64) []byte {
	data, _ := json.Marshal(&record{Epoch: epoch, Owner: by.region, Boot: by.boot}) // whole numbers cannot fail
	return data
}
