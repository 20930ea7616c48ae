package replay_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// disorder makes valid lines that no sane sender would: a few ids that board
// each other, despawn and come back, with ticks out of order.
func disorder(dice *rand.Rand) string {
	var b strings.Builder
	pick := func(from ...any) any { return from[dice.IntN(len(from))] }
	vector := func() string { return fmt.Sprintf("[%d,%d,%d]", dice.IntN(19)-9, dice.IntN(19)-9, dice.IntN(19)-9) }
	line := func(format string, args ...any) { fmt.Fprintf(&b, `{"type":`+format+"}\n", args...) }
	line(`"config","curve":%q,"extrapolate":%q,"history":%v,"snap_distance":%v,"vars":{"a":"angle"}`,
		pick("linear", "smooth"), pick("estimated", "reported"), pick(0, 0.2, 1), pick(0, 8))
	now := 0.0
	for range 900 {
		id, tick := 1+dice.IntN(6), now+pick(0.0, 1.0, 1.0, 2.0, 3.0, 0.5, -1.0, -4.0, 1e-9).(float64)
		switch n := dice.IntN(100); {
		case n < 55:
			line(`"waypoint","id":%d,"tick":%v,"pos":%s,"yaw":%v,"container":%d,"rest":%v,"teleport":%v%s`,
				id, tick, vector(), 6*dice.Float64(), max(dice.IntN(16)-8, 0), dice.IntN(7) == 0, dice.IntN(20) == 0,
				pick("", "", `,"vel":`+vector(), `,"world_vel":`+vector(), `,"scale":`+vector(), `,"vars":{"a":2}`))
		case n < 58:
			line(`"waypoint","id":%d,"tick":%v,"vars":{"a":1}`, id, tick)
		case n < 64:
			line(`"despawn","id":%d,"tick":%v`, id, tick)
		case n < 65:
			line(`"shift","delta":%s`, vector())
		case n < 72:
			line(`"rewind","render_tick":%v`, now-10*dice.Float64())
		default:
			now += float64(dice.IntN(8)) / 4
			if dice.IntN(100) == 0 {
				now += 300
			}
			line(`"frame","render_tick":%v`, now)
		}
	}
	return b.String()
}

// checkSound holds every frame to what is true whatever the input.
func checkSound(t *testing.T, frames []object) {
	t.Helper()
	for _, frame := range frames {
		last := 0.0
		for _, entity := range frame["entities"].([]any) {
			e, length := entity.(object), 0.0
			for _, part := range e["rot"].([]any) {
				n, _ := part.(float64)
				length += n * n
			}
			if e["id"].(float64) <= last || math.Abs(length-1) > 1e-3 || strings.Contains(fmt.Sprint(e["pos"], e["scale"]), "nil") {
				t.Fatalf("entity %v is listed twice or has no finite pose in %v", e["id"], frame)
			}
			last = e["id"].(float64)
		}
	}
}

func TestDisorderGivesSoundFrames(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			got := play(t, disorder(rand.New(rand.NewPCG(seed, 0))), nil)
			if got.err != nil || got.skipped > 0 || !strings.Contains(got.out, `"container"`) {
				t.Fatalf("the error is %v, and the log:\n%s", got.err, got.log)
			}
			checkSound(t, parse(t, got.out))
		})
	}
}
