package send

import (
	"math"
	"slices"
	"testing"
)

func TestACrowdArrivesNearestFirstAndInTheOrderOfItsUpdates(t *testing.T) {
	t.Run("standing", func(t *testing.T) { testCrowd(t, 0) })
	t.Run("drifting", func(t *testing.T) { testCrowd(t, 0.05) })
}

// testCrowd has each distance swing by a share of itself, from send to send.
func testCrowd(t *testing.T, swing float64) {
	const count = 2 * leastCrowd
	r := newRig()
	var crowd []Index
	for id := range uint64(count) {
		crowd = append(crowd, r.spawn(1+id))
	}
	distanceOf := func(id uint64) float64 { return float64(1 + id*7919%count) }
	c := r.join(1, crowd...)
	c.budget.Bulk, c.Distance = 4000, func(i Index) float64 {
		id := r.Entities.ID(i)
		return distanceOf(id) * (1 + swing*math.Sin(float64(id)+float64(r.tick)))
	}
	move := func() {
		for _, i := range crowd {
			r.put(i, float64(r.tick))
		}
	}

	var arrived []uint64
	seen, farthest := map[uint64]bool{}, 0.0
	for range 40 {
		r.send(move)
		for _, m := range c.got {
			if seen[m.ID] {
				continue
			}
			seen[m.ID], arrived = true, append(arrived, m.ID)
			farthest = max(farthest, distanceOf(m.ID))
			if farthest*(1-swing) > 1.125*distanceOf(m.ID)*(1+swing) {
				t.Fatalf("an entity at %v came after one at %v", distanceOf(m.ID), farthest)
			}
		}
	}

	var updated []uint64
	for _, m := range c.got {
		updated = append(updated, m.ID)
	}
	if len(arrived) != count || !slices.Equal(updated, arrived) {
		t.Errorf("%d of %d arrived, and their %d updates are not in that order", len(arrived), count, len(updated))
	}
}
