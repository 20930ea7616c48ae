package predict

import (
	"reflect"
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

const stepRate = 60

type pad struct {
	Speed int8
	Held  bool
	Tap   bool `net:"press"`
}

// counting returns a rule whose state is the steps that have run, and the sum of their speeds.
func counting(t *testing.T) *Rule {
	state, err := schema.BindStepped(reflect.TypeFor[struct{ Steps, Travel int }](), "count")
	if err != nil {
		t.Fatal(err)
	}
	input, err := schema.BindStepped(reflect.TypeFor[pad](), "input")
	if err != nil {
		t.Fatal(err)
	}
	return &Rule{State: state.Type, Input: input.Type, Presses: input.Presses(), Run: func(_ *Step, state, input []int64) {
		state[0]++
		state[1] += input[0]
	}}
}

// hosted is a host with one pawn, in an empty world.
type hosted struct {
	*Host
	pawn  *HostedPawn
	sight Sight
}

func newHosted(t *testing.T) *hosted {
	stepper, world := &Stepper{Seconds: 1.0 / stepRate}, &Tape{}
	world.Clear()
	stepper.View.Configure(&interp.Config{TickRate: 20, SendRate: 20})
	h := &hosted{Host: NewHost(stepRate, stepper), sight: Sight{Sent: world, Truth: world, Newest: 100}}
	h.pawn = h.Add(1, "", counting(t))
	h.causes = 0
	return h
}

func (h *hosted) take(number, speed int64, horizon float64) error {
	return h.Take(&wire.Command{Number: number, Stamp: wire.Stamp{Horizon: horizon}, Inputs: []wire.Word{{Control: 1, Value: speed}}}, &h.sight)
}

func (h *hosted) want(t *testing.T, steps, travel int64, causes wire.Causes) {
	t.Helper()
	if got := h.pawn.State[BodyParts:]; got[0] != steps || got[1] != travel || h.causes != causes {
		t.Fatalf("%d steps went %d, with the causes %b: want %d, %d and %b", got[0], got[1], h.causes, steps, travel, causes)
	}
}

func TestARepeatedCommandRunsOnceAndSkippedOnesAreIdle(t *testing.T) {
	h := newHosted(t)
	h.Pass(0.5)
	for _, number := range []int64{1, 2, 2, 1, 6} {
		_ = h.take(number, 10, 0)
	}
	h.want(t, 6, 30, 0)
}

func TestNoCommandRunsFarAheadOfTheClock(t *testing.T) {
	h := newHosted(t)
	h.Pass(1)
	for number := range int64(600) {
		_ = h.take(number+1, 1, 0)
	}
	const most = stepRate + mostEarly*stepRate + 2
	h.want(t, most, most, 0)
	h.Pass(0.5)
	_ = h.take(most+10, 1, 0)
	h.want(t, most+10, most+1, wire.Refused)
}

func TestAfterTheGraceItIdlesUntilTheClientHasHeard(t *testing.T) {
	h := newHosted(t)
	h.Pass(Grace)
	h.Wait(&h.sight)
	h.want(t, 0, 0, 0)
	h.Pass(0.5)
	h.Wait(&h.sight)
	h.Report(&wire.Frame{}, 50)
	_ = h.take(31, 7, 49)
	h.want(t, 30, 0, 0)
	_ = h.take(90, 7, 50)
	h.want(t, 90, 7, wire.Stalled)
}

func TestAStampNeitherFallsNorPassesTheNewestSnapshot(t *testing.T) {
	h := newHosted(t)
	h.Pass(1)
	for number, stamp := range []struct{ claimed, used float64 }{{40, 40}, {30, 40}, {500, 100}} {
		_ = h.take(int64(number)+1, 0, stamp.claimed)
		if h.stamp.Horizon != stamp.used {
			t.Errorf("a horizon of %v was used as %v, want %v", stamp.claimed, h.stamp.Horizon, stamp.used)
		}
	}
	h.want(t, 3, 0, wire.Refused)
}

func TestAWordThatItsPartCannotHoldIsAnError(t *testing.T) {
	for _, word := range []wire.Word{{Part: 2, Value: -1}, {Part: 1, Value: 2}, {Part: 3}} {
		h := newHosted(t)
		h.Pass(1)
		word.Control = 1
		if err := h.Take(&wire.Command{Number: 1, Inputs: []wire.Word{word}}, &h.sight); err == nil {
			t.Errorf("%+v was taken", word)
		}
		h.want(t, 0, 0, 0)
	}
}

func TestAStampsTickNeitherFallsNorLeavesItsBounds(t *testing.T) {
	h := newHosted(t)
	h.sight.Oldest = 30
	h.Pass(1)
	const horizon = 50
	for number, tick := range []struct{ claimed, used float64 }{{10, 30}, {45, 45}, {40, 45}, {500, horizon + 20*longestStarving}} {
		_ = h.Take(&wire.Command{Number: int64(number) + 1, Stamp: wire.Stamp{Tick: tick.claimed, Horizon: horizon}}, &h.sight)
		if h.stamp.Tick != tick.used {
			t.Errorf("a tick of %v was used as %v, want %v", tick.claimed, h.stamp.Tick, tick.used)
		}
	}
	h.want(t, 4, 0, wire.Refused)
}

func TestAClientThatStopsReadingStepsAgainstThePresent(t *testing.T) {
	h, truth := newHosted(t), &Tape{}
	truth.Clear()
	truth.Add(&wire.Message{ID: 2, Tick: 90, HasPose: true, Pose: interp.Waypoint{Rotation: interp.ZUp.Yaw(0), Marks: interp.Rest}})
	h.sight.Truth, h.sight.Oldest, h.sight.Present = truth, 70, wire.Stamp{Tick: 99, Horizon: 100}
	var saw []bool
	h.pawn.Rule.Run = func(step *Step, _, _ []int64) {
		_, ok := step.View().Sample(2)
		saw = append(saw, ok)
	}
	h.Pass(1)
	_ = h.take(1, 0, 69)
	h.want(t, 0, 0, wire.Stalled)
	_ = h.take(2, 0, 70)
	if !slices.Equal(saw, []bool{true, false}) {
		t.Errorf("the steps saw what the client was never sent: %v, want only the one whose horizon is too old to", saw)
	}
}

func TestALongPauseOfTheServerIsNotMadeUpFor(t *testing.T) {
	h := newHosted(t)
	h.Pass(3600)
	h.Wait(&h.sight)
	h.want(t, History*stepRate, 0, wire.Stalled)
}

func TestNoStepsAreSavedUpWhileNothingIsControlled(t *testing.T) {
	h := newHosted(t)
	h.Remove(h.pawn)
	h.Pass(Grace)
	h.pawn = h.Add(1, "", counting(t))
	for number := range int64(stepRate) {
		_ = h.take(number+1, 0, 0)
	}
	h.want(t, 0, 0, wire.Reassigned)
	_ = h.take(Grace*stepRate+1, 0, 0)
	h.want(t, 1, 0, wire.Reassigned)
}
