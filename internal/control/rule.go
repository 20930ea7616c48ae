package control

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/schema"
)

// Rule is a step function, and the component that holds its state in one world.
type Rule struct {
	predict.Rule
	Binding   *schema.Binding
	Component ecs.ID
	// InputBinding reads and writes the value at InputValue, which the step function gets a copy of.
	InputBinding *schema.Binding
	InputValue   unsafe.Pointer

	value schema.Value
	// misused says that a fault of the step has been reported.
	misused bool
}

// Write stores the game's own part of a state in a component of the rule's.
func (r *Rule) Write(component unsafe.Pointer, state []int64) {
	r.value = schema.Value{Type: r.State, Words: state}
	r.Binding.Write(component, &r.value, nil, nil)
}

// Rules are those of one server or client.
type Rules []*Rule

// Add refuses a second rule of one name.
func (r *Rules) Add(rule *Rule) error {
	switch {
	case r.named(rule.State.Name) != nil:
		return fmt.Errorf("a step function for a state called %s is registered already", rule.State.Name)
	case len(*r) == schema.MaxTypes:
		return fmt.Errorf("there are %d step functions already, which is the most", schema.MaxTypes)
	}
	*r = append(*r, rule)
	return nil
}

func (r Rules) named(name string) *Rule {
	if n := slices.IndexFunc(r, func(rule *Rule) bool { return rule.State.Name == name }); n >= 0 {
		return r[n]
	}
	return nil
}

func (r Rules) of(pawn *predict.Pawn) *Rule {
	return r[slices.IndexFunc(r, func(rule *Rule) bool { return &rule.Rule == pawn.Rule })]
}

// firstMisuse returns the error for a step's fault, or nil if its rule has had one reported.
func (r Rules) firstMisuse(pawn *predict.Pawn, err error) error {
	rule := r.of(pawn)
	if rule.misused {
		return nil
	}
	rule.misused = true
	return fmt.Errorf("the step function for %s is at fault, which is not reported again: %w", rule.State.Name, err)
}
