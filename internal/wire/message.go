package wire

import (
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Limits on what a message may hold, in either encoding.
const (
	// MaxID is the greatest network id: the last integer before a JavaScript
	// number starts to skip.
	MaxID = 1 << 53
	// MaxName bounds a kind and the name of an event or a variable, in bytes.
	MaxName = 255
	// MaxData bounds the payload of a spawn or an event, in bytes.
	MaxData = 64 << 10
	// MaxVars bounds how many variables a stream declares.
	MaxVars = 256
)

// AtOnce is the tick of an event that is not to wait. Every client has drawn past it,
// since a world's ticks start at 0.
const AtOnce = -1 << 16

// Type says which fields of a [Message] are used.
type Type uint8

// The types of message, with the fields that each uses.
const (
	TypeNone          Type = iota // a blank line
	TypeConfig                    // Config; first in a stream
	TypeWaypoint                  // ID, Tick, HasPose, Pose, Container, Vars, Name (the kind), Data
	TypeDespawn                   // ID, Tick
	TypeEvent                     // ID (0 for the world), Tick, Name, Data, Seq (from a client, or to one that is moving)
	TypeTick                      // Tick, At, Seq (the last that the game has read)
	TypeShift                     // Delta
	TypeFrame                     // At if HasAt, or else Tick
	TypeRewind                    // Tick
	TypeSettings                  // Config; the settings changed while running
	TypeReset                     // Config; a new timeline starts, with none of the old one's entities
	TypeComponent                 // ID, Tick, Key
	TypeMisprediction             // Misprediction; only in a recording

	// These pass only between a server and a client.
	TypeWelcome  // ID (the client's), Seq (the last that the server has had), Welcome
	TypeOwn      // ID, Seq (the epoch); from a server also Tick, HasPose, Pose, Container
	TypeDisown   // ID, Tick
	TypeInput    // Seq, Tick (the render tick), Data
	TypePlayback // Playback
	TypeAck      // Tick (of the last snapshot that the client has read)
	TypeDropped  // Seq (of the last input or event that was dropped unread)
	TypeCommand  // Command
	TypeControl  // Control
	TypeState    // State
	TypeEffect   // Effect
	TypeMove     // Move, Seq (the last that the former server had)
)

// Message is one decoded message. A decoder fills the same one again and again,
// so Vars, Data, Key, Command, State and Effect are good only until the next is read.
type Message struct {
	Type Type
	// ID is the entity's network id.
	ID uint64
	// Tick is the message's tick, or the render tick of a frame or a rewind.
	Tick float64
	// At is local time, counted from any fixed moment.
	At    time.Duration
	HasAt bool

	// HasPose is false for a waypoint that only sets variables.
	HasPose bool
	// Pose has an absolute position. Its Tick and Container are unused, because
	// the message has its own. Its marks Rest and Teleport apply to Vars too, with
	// or without a pose.
	Pose interp.Waypoint
	// Container is a network id, or 0 for the world.
	Container uint64
	Vars      []Var

	// Name is an entity's kind or an event's name.
	Name string
	// Data is the game's own payload.
	Data []byte

	// Seq numbers a client's inputs and events, from 1.
	Seq uint64

	Key      *Key
	Delta    mgl64.Vec3
	Config   *Config
	Welcome  *Welcome
	Playback *Playback
	Move     *Move

	Command       *Command
	Control       *Control
	State         *State
	Effect        *Effect
	Misprediction *Misprediction
}

// Reset empties the message for another use, and keeps the memory of Vars.
func (m *Message) Reset(t Type) { *m = Message{Type: t, Vars: m.Vars[:0]} }

// Var is one variable's value in a waypoint.
type Var struct {
	Name  string
	Value interp.Value
}
