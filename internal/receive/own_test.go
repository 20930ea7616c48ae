package receive

import (
	"fmt"
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// newCrowd returns a rig that has drawn the ids from 1 to n at tick 10.
func newCrowd(t testing.TB, n int, options *Options) rig {
	r := newRig(t, options)
	r.sendCrowd(n, 10)
	r.FrameAt(10)
	return r
}

func (r rig) sendCrowd(n int, tick float64) {
	m := wire.Message{Type: wire.TypeWaypoint, Tick: tick, HasPose: true, Pose: interp.Waypoint{Rotation: interp.ZUp.Yaw(0)}}
	for m.ID = 1; m.ID <= uint64(n); m.ID++ {
		if err := r.Apply(&m); err != nil {
			r.Fatal(err)
		}
	}
}

func (r rig) setOwned(owned bool, ids ...uint64) {
	for _, id := range ids {
		e, _ := r.Entity(id)
		if err := r.Own(e, owned); err != nil {
			r.Fatal(err)
		}
	}
}

func TestTheOwnedListFollowsGrantsReturnsAndDespawns(t *testing.T) {
	r := newCrowd(t, 5, nil)
	r.setOwned(true, 1, 2, 3, 4, 5)
	r.setOwned(false, 1, 5, 3)
	r.setOwned(true, 1)
	r.send(&wire.Message{Type: wire.TypeDespawn, ID: 4, Tick: 11})
	r.FrameAt(11)
	var ids []uint64
	for _, l := range r.owned {
		ids = append(ids, l.id)
	}
	slices.Sort(ids)
	if !slices.Equal(ids, []uint64{1, 2}) {
		t.Errorf("the owned ids are %v, want 1 and 2", ids)
	}
}

func BenchmarkOwnEveryEntity(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				r := newCrowd(b, n, nil)
				b.StartTimer()
				for id := range uint64(n) {
					r.setOwned(true, id+1)
				}
			}
		})
	}
}

func BenchmarkLateWaypointsWithHistory(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := newCrowd(b, n, &Options{Rewind: true})
			for b.Loop() {
				r.sendCrowd(n, 5)
			}
		})
	}
}
