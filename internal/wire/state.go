package wire

import (
	"fmt"

	"github.com/driftless/driftless/internal/schema"
)

// Limits on prediction.
const (
	// MaxControls bounds the entities that one client controls.
	MaxControls = 1024
	// MaxEffectData bounds the payload of an effect, in bytes.
	MaxEffectData = 1024
	// MinStepRate is the fewest commands in a second.
	MinStepRate = 10
	// MaxStepRate is the most.
	MaxStepRate = 240
	// behindStep is the precision of [State.Behind].
	behindStep = 1.0 / 8
)

// Control tells a client what a number in its states and commands stands for.
type Control struct {
	Number uint32
	// ID and Kind are the entity's.
	ID       uint64
	Kind     string
	StepRate float64
	// State has the name of the step function.
	State, Input *schema.Type
	// Presses lists the input's parts that are true for one command at a time.
	Presses []int
}

// Causes are what a server knows of that may have spoiled a prediction.
type Causes uint8

const (
	// Stalled says that the server ran steps with no command, or could not use a command's view.
	Stalled Causes = 1 << iota
	// Changed says that the game changed a controlled entity.
	Changed
	// Reassigned says that the client gained or lost an entity.
	Reassigned
	// Refused says that a command came too early, or that its stamps were moved.
	Refused
	// Moved says that the client has just come from another worker, and may have stepped against waypoints of that one.
	Moved
	causeBits = iota
)

// CauseNames is in the order of the bits.
var CauseNames = []string{"stall", "server", "control", "refused", "move"}

// State is what a server has made of a client's commands.
type State struct {
	// Number is the last command that it has run, and Behind by how many steps its clock is past that.
	Number int64
	Behind float64
	// Idle says that it is running steps with no input, and takes no command from before this state.
	Idle bool
	// Causes are those since the last state.
	Causes Causes
	// Controls lists what the client controls, in rising order.
	Controls []uint32
	// Words are those that differ from the last state of the connection.
	Words []Word
}

// Effect is something that a step emitted or spawned on the server.
type Effect struct {
	Number int64
	// ID is the entity that was stepped.
	ID uint64
	// Name is an effect's name, or the kind of what was spawned.
	Name string
	Data []byte
	// Spawned is the id of what was spawned, or 0.
	Spawned uint64
}

// Misprediction is the first part in which a predicted state differed from the server's.
type Misprediction struct {
	Number            int64
	ID                uint64
	Field             string
	Predicted, Actual float64
	Cause             string
}

// StateWriter writes the states and effects of one connection. The zero value starts a connection.
type StateWriter struct {
	w      bitWriter
	number int64
}

// State writes a state.
func (f *Frame) State(s *StateWriter, state *State) {
	w := &s.w
	w.int(state.Number - s.number)
	s.number = state.Number
	w.golomb(zigzag(int64(state.Behind/behindStep)), stampOrder)
	w.uint(uint64(state.Causes)<<1 | flagIf(state.Idle, 1))
	last := uint32(0)
	for _, control := range state.Controls {
		w.uint(uint64(control - last))
		last = control
	}
	w.uint(0)
	w.words(state.Words)
	f.record(opState, w)
}

// Effect writes an effect. It comes before the state that covers its command.
func (f *Frame) Effect(s *StateWriter, effect *Effect) {
	w := &s.w
	w.int(effect.Number - s.number)
	w.uint(effect.ID)
	putBytes(w, effect.Name)
	putBytes(w, effect.Data)
	w.uint(effect.Spawned)
	f.record(opEffect, w)
}

func (p *predictionDecoder) readState(m *Message) {
	r, s := &p.r, &p.state
	s.Number += r.int()
	s.Behind = float64(unzigzag(r.golomb(stampOrder))) * behindStep
	flags := r.uint()
	s.Idle, s.Causes, s.Controls = flags&1 != 0, Causes(flags>>1), s.Controls[:0]
	control := uint64(0)
	for gap := r.uint(); gap != 0 && len(s.Controls) <= MaxControls; gap = r.uint() {
		control += gap
		s.Controls = append(s.Controls, uint32(control))
	}
	if s.Number < 0 || s.Number > maxNumber || control > maxControl || len(s.Controls) > MaxControls {
		r.fail(fmt.Errorf("a state has the number %d and %d controls, up to %d: one of those is out of range", s.Number, len(s.Controls), control))
	}
	s.Words = r.words(s.Words[:0])
	m.Reset(TypeState)
	m.State = s
}

func (p *predictionDecoder) readEffect(m *Message) {
	r := &p.r
	p.effect = Effect{Number: p.state.Number + r.int(), ID: r.uint(), Name: r.text("a name", MaxName), Data: r.bytes("an effect's payload", MaxEffectData), Spawned: r.uint()}
	if e := &p.effect; e.ID == 0 || e.Number < 0 || e.Number > maxNumber {
		r.fail(fmt.Errorf("an effect has the id %d and the command %d: one of those is out of range", e.ID, e.Number))
	}
	m.Reset(TypeEffect)
	m.Effect = &p.effect
}
