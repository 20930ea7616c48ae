package predict

import (
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/wire"
)

// Rule is a game's step function, for states and inputs that are words.
type Rule struct {
	// State has the rule's name.
	State, Input *schema.Type
	// Presses lists the input's parts that are true for one command at a time.
	Presses []int
	// Run steps the game's own part of a state.
	Run func(step *Step, state, input []int64)
}

// Field names a part of a whole state.
func (r *Rule) Field(part int) string {
	if part < BodyParts {
		return "Body." + bodyPartNames[part]
	}
	return r.State.Path(part - BodyParts)
}

// Value returns what a word of a whole state stands for.
func (r *Rule) Value(part int, word int64) float64 {
	if part < BodyParts {
		return float64(word) * gridOf(part)
	}
	if p := &r.State.Parts[part-BodyParts]; p.Kind.IsFloat() {
		return p.Float(word)
	}
	return float64(word)
}

// Clamp keeps a type's integers within what the wire and JavaScript hold.
func Clamp(t *schema.Type, words []int64) {
	for n, word := range words {
		if t.Parts[n].Kind == schema.Uint && word < 0 {
			word = wire.MaxWord
		}
		words[n] = min(max(word, -wire.MaxWord), wire.MaxWord)
	}
}

// admits reports whether a word from outside is one that a part can have.
func admits(t *schema.Type, part uint32, word int64) bool {
	if int(part) >= len(t.Parts) {
		return false
	}
	p := &t.Parts[part]
	return p.Holds(word) && (p.Kind != schema.Bool || word == 0 || word == 1) && (p.Kind != schema.Uint || word >= 0)
}

// Pawn is an entity that a client's commands move.
type Pawn struct {
	// Control numbers it among those that the client has had, and ID is its network id.
	Control uint32
	ID      uint64
	Kind    string
	Rule    *Rule
	// State is as of the last step, and Input is for the next.
	State, Input []int64
}

func newPawn(control uint32, id uint64, rule *Rule) Pawn {
	return Pawn{Control: control, ID: id, Rule: rule, State: make([]int64, BodyParts+len(rule.State.Parts)), Input: make([]int64, len(rule.Input.Parts))}
}

// appendChanges lists the words in which a pawn's values differ from those that were sent, and notes them as sent.
func appendChanges(list []wire.Word, control uint32, sent, values []int64) []wire.Word {
	for part, value := range values {
		if value != sent[part] {
			list = append(list, wire.Word{Control: control, Part: uint32(part), Value: value})
			sent[part] = value
		}
	}
	return list
}

// Difference is the first part in which two states of a pawn differ.
type Difference struct {
	Pawn          *Pawn
	Part          int
	First, Second int64
}

func firstDifference(pawn *Pawn, first, second []int64) (Difference, bool) {
	for part := range first {
		if first[part] != second[part] {
			return Difference{pawn, part, first[part], second[part]}, true
		}
	}
	return Difference{}, false
}

// ring holds one row of words for each of the latest commands.
type ring struct {
	words       []int64
	width, rows int64
}

func newRing(width, rows int) ring {
	return ring{make([]int64, width*rows), int64(width), int64(rows)}
}

// at takes a command's number, which may be a little below 0.
func (r *ring) at(number int64) []int64 {
	start := (number + r.rows) % r.rows * r.width
	return r.words[start : start+r.width]
}
