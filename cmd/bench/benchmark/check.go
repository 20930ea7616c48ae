package benchmark

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// trail is a slot's last waypoints, oldest first.
type trail struct {
	points [64]waypoint
	n      int
}

func (t *trail) add(tick float64, p interp.Pose) {
	if t.n == len(t.points) {
		t.n = copy(t.points[:], t.points[t.n/2:])
	}
	t.points[t.n] = waypoint{tick, p.Position, p.Rotation}
	t.n++
}

// at follows the straight line through the two waypoints nearest to a tick.
func (t *trail) at(tick float64) (interp.Pose, bool) {
	if t.n < 2 || tick < t.points[0].tick {
		return interp.Pose{}, false
	}
	i := 1
	for i+1 < t.n && t.points[i].tick <= tick {
		i++
	}
	a, b := t.points[i-1], t.points[i]
	share := (tick - a.tick) / (b.tick - a.tick)
	turn := b.rotation.Mul(a.rotation.Conjugate())
	part := mgl64.QuatRotate(2*math.Atan2(turn.V.Len(), turn.W)*share, turn.V.Normalize())
	return interp.Pose{Position: a.position.Add(b.position.Sub(a.position).Mul(share)), Rotation: part.Mul(a.rotation)}, true
}

func (w *workload) expected(slot int32) (interp.Pose, bool) {
	if w.rests(slot) {
		return w.poses[slot], w.probes[slot].n > 0 && w.probes[slot].points[0].tick <= w.renderTick
	}
	pose, ok := w.probes[slot].at(w.renderTick)
	if ship := w.shipOf(slot); ship >= 0 && ok {
		outer, _ := w.expected(ship)
		pose = interp.Pose{Position: outer.Position.Add(outer.Rotation.Rotate(pose.Position)), Rotation: outer.Rotation.Mul(pose.Rotation)}
	}
	return pose, ok
}

// check holds what a variant has drawn to poses worked out apart from all of
// them, so that a fast wrong answer cannot win.
func (w *workload) check(v variant, slack float64) error {
	checked := 0
	for slot := range w.probes {
		want, ok := w.expected(slot)
		if !ok {
			continue
		}
		got := v.transform(slot)
		distance := got.Position.Sub(want.Position).Len()
		angle := 2 * min(got.Rotation.Sub(want.Rotation).Len(), got.Rotation.Add(want.Rotation).Len())
		if !(distance <= slack && angle <= slack) {
			return fmt.Errorf("entity %d is drawn %.3g units and %.3g rad from where it should be", slot, distance, angle)
		}
		checked++
	}
	if checked == 0 {
		return errors.New("no pose could be checked")
	}
	return nil
}
