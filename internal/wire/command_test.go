package wire

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/driftless/driftless/interp"
)

func newPredictionDecoder() *Decoder {
	precision, _ := NewPrecision(0, 0)
	return &Decoder{precision: precision}
}

func randomWordList(random *rand.Rand) (words []Word) {
	control := uint32(1)
	for range random.IntN(4) {
		control += random.Uint32N(2)
		words = append(words, Word{control, random.Uint32N(1040), (random.Int64N(2*MaxWord+1) - MaxWord) >> random.IntN(55)})
	}
	return words
}

// predictionMessage returns a binary message of random commands, an effect and a state, and the same as lines.
func predictionMessage(random *rand.Rand, f *Frame, commands *CommandWriter, states *StateWriter) (message []byte, lines string) {
	f.Begin(nil, 0, 0)
	for range 1 + random.IntN(3) {
		c := Command{Number: random.Int64N(1 << random.IntN(48)), Inputs: randomWordList(random)}
		c.Horizon = RoundTick((random.Float64() - 0.1) * float64(int64(1)<<random.IntN(38)))
		c.Tick, c.Curve, c.Extrapolation = RoundStamp(c.Horizon-random.Float64()), interp.Curve(random.IntN(2)), interp.Extrapolation(random.IntN(3))
		if random.IntN(3) == 0 {
			c.Holds = []Hold{{1 + random.Uint64N(maxInteger), RoundStamp(random.Float64())}}
		}
		commands.Add(&c)
		lines += string(AppendLine(nil, &Message{Type: TypeCommand, Command: &c}))
	}
	f.Commands(commands)
	effect := Effect{Number: random.Int64N(1000), ID: 7, Name: "bang", Data: []byte{byte(random.Uint32())}, Spawned: random.Uint64N(3)}
	state := State{Number: random.Int64N(1000), Behind: float64(random.IntN(99)-9) / 8, Idle: random.IntN(2) == 0, Causes: Causes(random.IntN(16))}
	state.Controls, state.Words = []uint32{1, 2, 9}[:random.IntN(4)], randomWordList(random)
	f.Effect(states, &effect)
	f.State(states, &state)
	lines += string(AppendLine(AppendLine(nil, &Message{Type: TypeEffect, Effect: &effect}), &Message{Type: TypeState, State: &state}))
	return f.End(), lines
}

func TestCommandsAndStatesAreTheSameInBothEncodings(t *testing.T) {
	random, d := rand.New(rand.NewPCG(17, 1)), newPredictionDecoder()
	var f Frame
	var commands CommandWriter
	var states StateWriter
	for range 2000 {
		message, want := predictionMessage(random, &f, &commands, &states)
		var got [2]string
		gather := func(into *string) func(*Message) error {
			return func(m *Message) error {
				if m.Type != TypeTick {
					*into += string(AppendLine(nil, m))
				}
				return nil
			}
		}
		errs := [2]error{d.Binary(message, gather(&got[0])), d.Text([]byte(want), gather(&got[1]))}
		if errs != [2]error{} || got != [2]string{want, want} {
			t.Fatalf("%v: got\n%s\nand\n%s\nfor\n%s", errs, got[0], got[1], want)
		}
	}
}

const controlLine = `{"type":"control","control":3,"id":7,"kind":"hero","name":"Runner","step_rate":60,` +
	`"state":{"Fuel":"float 0.5"},"input":{"Move":[2,"int"],"Jump":"bool"},"presses":[2]}` + "\n"

func TestAControlDeclaresItsTypes(t *testing.T) {
	var d LineDecoder
	var m Message
	if err := d.Decode([]byte(controlLine), &m); err != nil || string(AppendLine(nil, &m)) != controlLine || !reflect.DeepEqual(m.Control.Presses, []int{2}) {
		t.Errorf("%v: %s", err, AppendLine(nil, &m))
	}
	for from, to := range map[string]string{`"step_rate":60`: `"step_rate":1`, `"control":3`: `"control":0`, `[2]}`: `[2,1]}`, `"int"`: `"text"`, `"Runner"`: `""`} {
		if d.Decode([]byte(strings.Replace(controlLine, from, to, 1)), &m) == nil {
			t.Errorf("%s is accepted", to)
		}
	}
}

func FuzzPrediction(f *testing.F) {
	random := rand.New(rand.NewPCG(17, 2))
	for range 6 {
		message, lines := predictionMessage(random, &Frame{}, &CommandWriter{}, &StateWriter{})
		f.Add(message)
		f.Add([]byte(controlLine + lines))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		readsAgain := func(m *Message) error {
			if m.Type == TypeCommand || m.Type == TypeState || m.Type == TypeControl {
				line := AppendLine(nil, m)
				if err := new(LineDecoder).Decode(line, &Message{}); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
			}
			return nil
		}
		_, _ = newPredictionDecoder().Binary(message, readsAgain), newPredictionDecoder().Text(message, readsAgain)
	})
}
