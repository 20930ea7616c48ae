package predict

import (
	"slices"

	"github.com/driftless/driftless/internal/schema"
)

// mostPresses bounds the presses of one button that wait for commands.
const mostPresses = 4

// Latch holds the input that a game has set, and keeps a press that falls between two steps.
type Latch struct {
	rule   *Rule
	wanted []int64
	// pressed counts, for each boolean, the times that it has turned true since a command last had it.
	pressed []uint8
	// fresh says that one has done so since the last command.
	fresh bool
}

func newLatch(rule *Rule) Latch {
	return Latch{rule: rule, wanted: make([]int64, len(rule.Input.Parts)), pressed: make([]uint8, len(rule.Input.Parts))}
}

// Set takes the input from now on. It reports whether a boolean has turned true.
func (l *Latch) Set(input []int64) (presses bool) {
	for part, word := range input {
		if l.rule.Input.Parts[part].Kind == schema.Bool && word > l.wanted[part] {
			most := uint8(1)
			if slices.Contains(l.rule.Presses, part) {
				most = mostPresses
			}
			l.pressed[part], presses = min(l.pressed[part]+1, most), true
		}
		l.wanted[part] = word
	}
	l.fresh = l.fresh || presses
	return presses
}

// peek fills in the input that the next command would have.
func (l *Latch) peek(input []int64) {
	copy(input, l.wanted)
	for _, part := range l.rule.Presses {
		input[part] = 0
	}
	for part, count := range l.pressed {
		if count > 0 {
			input[part] = 1
		}
	}
}

// take is peek for a command that is made.
func (l *Latch) take(input []int64) {
	l.peek(input)
	l.fresh = false
	for part, count := range l.pressed {
		l.pressed[part] = max(count, 1) - 1
	}
}

// drop forgets the presses that wait.
func (l *Latch) drop() {
	clear(l.pressed)
	l.fresh = false
}
