package predict

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// This file is what a predictor does with the server's word.

// The causes of a misprediction that the server cannot know.
const (
	// Impure is a step that gave another result when it was run again.
	Impure = "impure"
	// Unknown is a step that is pure, but is not the server's, or read something that differs there.
	Unknown = "unknown"
)

// maxDeclared bounds the controls that a server may declare between two frames.
const maxDeclared = 4 * wire.MaxControls

// Declare takes a control, with the client's rule of that name.
func (p *Predictor) Declare(c *wire.Control, rule *Rule) error {
	if !rule.State.Equal(c.State) || !rule.Input.Equal(c.Input) || !slices.Equal(rule.Presses, c.Presses) {
		return fmt.Errorf("the state or the input of %s has other fields or tags at the server: both ends need the same step function", c.State.Name)
	}
	if len(p.declared) == 0 {
		p.pacer.rate, p.Stepper.Seconds = c.StepRate, 1/c.StepRate
		p.history = make([]made, int(History*c.StepRate)+4)
	}
	if c.StepRate != p.pacer.rate || len(p.declared) == maxDeclared {
		return fmt.Errorf("the server declares a control at %v steps a second, beside %d at %v", c.StepRate, len(p.declared), p.pacer.rate)
	}
	if known := p.declared[c.Number]; known != nil {
		clear(known.told)
		return nil
	}
	pawn := &PredictedPawn{Pawn: newPawn(c.Number, c.ID, rule), Latch: newLatch(rule)}
	pawn.Kind, pawn.told, pawn.sent = c.Kind, slices.Clone(pawn.State), slices.Clone(pawn.Input)
	pawn.states, pawn.inputs = newRing(len(pawn.State), len(p.history)), newRing(len(pawn.Input), len(p.history))
	p.declared[c.Number] = pawn
	return nil
}

// Hear takes a state, which the next frame reconciles.
func (p *Predictor) Hear(s *wire.State) error {
	for _, control := range s.Controls {
		if p.declared[control] == nil {
			return fmt.Errorf("a state has the control %d, which has not been declared", control)
		}
	}
	for _, word := range s.Words {
		pawn := p.declared[word.Control]
		if pawn == nil || int(word.Part) >= len(pawn.told) || word.Part >= BodyParts && !admits(pawn.Rule.State, word.Part-BodyParts, word.Value) {
			return fmt.Errorf("a state sets part %d of control %d to %d, which has not been declared so", word.Part, word.Control, word.Value)
		}
		pawn.told[word.Part] = word.Value
	}
	controls, causes := append(p.report.Controls[:0], s.Controls...), p.report.Causes|s.Causes
	p.report, p.heard = *s, true
	p.report.Controls, p.report.Causes, p.report.Words = controls, causes, nil
	p.Ledger.cancel(s.Number, 0)
	return nil
}

func (p *Predictor) reconcile() {
	s := &p.report
	// It starts afresh from a state that follows from no commands of its own.
	afresh := len(p.Pawns) == 0 || s.Idle && !p.waiting || s.Number > p.newest || s.Number < p.acked
	differs := p.compare(min(max(s.Number, p.acked), p.newest), afresh)
	changed := p.reassign()
	p.heard, p.waiting, p.acked, s.Causes = false, s.Idle, s.Number, 0
	if afresh {
		p.Ledger.doubt()
		p.pacer.set(s)
		p.newest, p.sent = s.Number, s.Number
	}
	if afresh || p.pacer.hear(s) {
		p.resumeAt, p.drawnClock = p.current(), p.pacer.clock
	}
	if !differs && !changed && !afresh {
		return
	}
	p.Broken = true
	for _, pawn := range p.Pawns {
		copy(pawn.State, pawn.told)
	}
	// The server may have answered steps that the frames have yet to get through.
	for number := max(min(p.current()-1, s.Number), s.Number-2); number <= s.Number; number++ {
		p.keep(number)
	}
	p.replay(p.newest, func(number int64) bool {
		p.keep(number)
		return true
	})
}

// replay runs the commands after the last that was answered, up to a number, with no effects.
// It stops once after is false.
func (p *Predictor) replay(until int64, after func(number int64) bool) {
	p.Stepper.Muted = true
	for number := p.acked + 1; number <= until; number++ {
		stamped := number
		for p.madeAt(stamped).skipped {
			stamped++
		}
		p.Stepper.View.Aim(&p.madeAt(stamped).Stamp)
		p.run(number)
		if !after(number) {
			break
		}
	}
	p.Stepper.Muted = false
}

// compare reports whether the server's state differs from the one predicted for a command, and tells why.
func (p *Predictor) compare(number int64, afresh bool) bool {
	for _, pawn := range p.Pawns {
		d, differs := firstDifference(&pawn.Pawn, pawn.states.at(number), pawn.told)
		if !differs || !slices.Contains(p.report.Controls, pawn.Control) {
			continue
		}
		causes := p.report.Causes | causeIf(afresh, wire.Stalled)
		m := wire.Misprediction{Number: p.report.Number, Cause: Unknown}
		for bit := len(wire.CauseNames) - 1; bit >= 0; bit-- {
			if causes&(1<<bit) != 0 {
				m.Cause = wire.CauseNames[bit]
			}
		}
		if m.Cause == Unknown {
			p.replay(number, func(again int64) bool {
				if other, differs := p.departure(again); differs {
					d, m.Number, m.Cause = other, again, Impure
				}
				return m.Cause == Unknown
			})
		}
		rule := d.Pawn.Rule
		m.ID, m.Field, m.Predicted, m.Actual = d.Pawn.ID, rule.Field(d.Part), rule.Value(d.Part, d.First), rule.Value(d.Part, d.Second)
		p.Mispredicted(&m)
		return true
	}
	return false
}

// departure compares the pawns' states with those that were kept for a command.
func (p *Predictor) departure(number int64) (Difference, bool) {
	for _, pawn := range p.Pawns {
		if d, differs := firstDifference(&pawn.Pawn, pawn.states.at(number), pawn.State); differs {
			return d, true
		}
	}
	return Difference{}, false
}

// reassign takes on the pawns that the server lists, and reports whether those have changed.
func (p *Predictor) reassign() bool {
	controls, view := p.report.Controls, &p.Stepper.View
	if len(p.declared) == len(controls) && slices.EqualFunc(p.Pawns, controls, func(pawn *PredictedPawn, control uint32) bool { return pawn.Control == control }) {
		return false
	}
	for _, pawn := range p.Pawns {
		// An entity that is given again at once has the same steps, so its effects may yet be confirmed.
		if !slices.ContainsFunc(controls, func(control uint32) bool { return p.declared[control].ID == pawn.ID }) {
			p.Ledger.cancel(-1, pawn.ID)
		}
	}
	p.Pawns, view.Pawns = nil, nil
	for control := range p.declared {
		if !slices.Contains(controls, control) {
			delete(p.declared, control)
		}
	}
	for _, control := range controls {
		pawn := p.declared[control]
		p.Pawns, view.Pawns = append(p.Pawns, pawn), append(view.Pawns, &pawn.Pawn)
	}
	return true
}
