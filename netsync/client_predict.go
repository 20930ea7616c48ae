package netsync

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/control"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Misprediction is a state that a client had predicted otherwise than the server made it.
type Misprediction struct {
	// Command is the last that the server had run, and ID the entity's network id.
	Command int64
	ID      uint64
	// Field is the first that differs, as in "Body.Position[0]" or "Runner.Ammo".
	Field             string
	Predicted, Actual float64
	// Cause is one of:
	//   - "server": the server's game changed the entity.
	//   - "stall": commands or snapshots were held up past the grace, or a connection was lost.
	//   - "control": the client gained or lost an entity.
	//   - "refused": the server dropped a command as too early, or moved its stamps.
	//   - "move": the client has just followed its player to another worker, which had sent it other waypoints.
	//   - "impure": the step gave another result when the client ran it again. Actual is that result.
	//   - "unknown": the step is pure here, and the server's is not the same.
	Cause string
}

// String describes it in a sentence.
func (m Misprediction) String() string {
	if m == (Misprediction{}) {
		return "none"
	}
	return fmt.Sprintf("after command %d, %s of entity %d was predicted as %v and was %v, with the cause %q", m.Command, m.Field, m.ID, m.Predicted, m.Actual, m.Cause)
}

// prediction is what a client has once it predicts.
type prediction struct {
	*control.Client
	// drawnAt is the time of the last frame, and now that of the one under way.
	drawnAt, now time.Duration
	words        []int64
	// warned says that a misprediction with no known cause has been logged.
	warned bool
}

// Predict has a client run a step function at once for the entities that it controls, ahead of the
// server, whose [Simulate] must have the same. Call it before the client's first Update.
//
// [systems.Granted] lists such an entity, and [systems.Revoked] its loss. In between, the client writes its
// Transform, its Container and its component S, and the game gives it input with [SetInput].
func Predict[S, I any](c *Client, step func(step *Step, state *S, input I)) error {
	if c == nil {
		return errors.New("the client is nil")
	}
	if c.greeted {
		return errors.New("the client has had waypoints that a step could not see: call Predict before it connects")
	}
	rule, err := newRule(c.world.Arche, step)
	if err != nil {
		return err
	}
	if c.prediction.Client == nil {
		c.prediction.Client = control.NewClient(&c.world, c.system, c.receiver)
		c.prediction.Mispredicted, c.receiver.BeforeDrawing = c.mispredicted, c.drawPredicted
	}
	c.tap.Predicts = true
	return c.prediction.Rules.Add(rule)
}

// SetInput sets the input for an entity that the client controls, until it is set again. Call it before the
// client's Update, in each frame or whenever a key changes. A boolean that has been true for however
// short a time is true in a command.
func SetInput[I any](c *Client, e ecs.Entity, input I) error {
	p := &c.prediction
	var pawn *predict.PredictedPawn
	var rule *control.Rule
	if p.Client != nil {
		pawn, rule = p.Find(e)
	}
	if pawn == nil {
		return fmt.Errorf("entity %v is not one that the client controls", systems.ID(e))
	}
	if given := reflect.TypeFor[I](); rule.InputBinding.Go != given {
		return fmt.Errorf("the input for %s is a %v, and not a %v", rule.State.Name, rule.InputBinding.Go, given)
	}
	*(*I)(rule.InputValue) = input // the type has just been checked
	p.words = slices.Grow(p.words[:0], len(pawn.Input))[:len(pawn.Input)]
	var err error
	rule.InputBinding.Read(rule.InputValue, p.words, nil, func(part int, value float64) {
		err = fmt.Errorf("%s is %v: it must be finite, and within 2^50 steps of its precision", rule.Input.Path(part), value)
	})
	if err == nil {
		predict.Clamp(rule.Input, p.words)
		p.SetInput(pawn, p.words)
	}
	return err
}

// Controlled returns the entities that the client's commands move.
func (c *Client) Controlled() []ecs.Entity { return slices.Collect(c.prediction.Entities) }

func (c *Client) drawPredicted(renderTick float64) {
	p := &c.prediction
	p.Draw(renderTick, (p.now - p.drawnAt).Seconds())
	p.drawnAt = p.now
}

func (c *Client) sendCommands() {
	p := &c.prediction
	if p.Client == nil {
		return
	}
	if c.tap.Listener != nil && len(p.Pawns) > 0 {
		c.tap.Listener.Commanded(p.Newest())
	}
	if p.Due() {
		c.conn.beginMessage(0)
		p.Send(&c.conn.frame)
		c.conn.sendMessage()
	}
}

func (c *Client) mispredicted(m *wire.Misprediction) {
	told := Misprediction{m.Number, m.ID, m.Field, m.Predicted, m.Actual, m.Cause}
	c.stats.Mispredictions++
	c.stats.LastMisprediction = told
	_ = c.receiver.Apply(&wire.Message{Type: wire.TypeMisprediction, Misprediction: m}) // that only records it
	if m.Cause != predict.Impure && m.Cause != predict.Unknown {
		return
	}
	c.stats.Unexplained++
	if !c.prediction.warned {
		c.prediction.warned = true
		c.config.Logger.Warn("a step function is not pure, or is not the server's: this is not logged again", "misprediction", told.String())
	}
}
