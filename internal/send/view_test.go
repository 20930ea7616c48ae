package send

import (
	"math"
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// The client here is a store that has been given everything that was decoded.
func TestAViewIsWhatAStoreMakesOfAllThatWasSent(t *testing.T) {
	for _, divisor := range []int{1, 3} {
		for n, curve := range []interp.Curve{interp.Linear, interp.Smooth, interp.Smooth} {
			r := newRigWith(20, timeline.Ticks(n/2*5), wire.Declaration{Name: "v"})
			ship, rider, moveCrowd := r.spawn(1), r.spawn(2), r.crowd()
			c := r.join(divisor, ship, rider)
			store, _ := interp.NewStore(&interp.Config{SendRate: 20, Curve: curve, Extrapolation: interp.NoExtrapolation})
			variable, _ := store.Declare("v", interp.Number, interp.Simulation)
			for range 120 {
				r.send(func() {
					tick := float64(r.tick)
					moveCrowd()
					r.Values.Offer(0, rider, &Reading{Value: interp.NumberValue(math.Floor(tick / 7)), Tick: r.tick, WithPose: true})
					r.offerByEitherPath(ship, 10*math.Sin(min(tick, 90)/5), false)
					if int(tick)/25%2 == 0 {
						r.put(rider, math.Floor(tick/4))
					} else {
						r.do(c, "2 boards 1 at 3")
					}
				})
				for _, m := range c.got {
					id := interp.ID{Index: uint32(m.ID)}
					m.Pose.Tick, m.Pose.Container = m.Tick, interp.ID{Index: uint32(m.Container)}
					if m.HasPose {
						_ = store.Push(id, &m.Pose)
					}
					for _, v := range m.Vars {
						_ = variable.Push(id, m.Tick, v.Value, m.Pose.Marks&interp.Rest)
					}
				}
				for back := timeline.Tick(0.3); back < 30 && back+10 < r.tick; back += 1.7 {
					view := c.Rewind(r.tick-back, curve)
					got, container, ok := view.Sample(rider)
					want := store.Sample(interp.ID{Index: 2}, float64(view.Tick))
					if !ok || got.Transform != want.Transform || uint32(container) != want.Container.Index {
						t.Fatalf("1/%d, %v: at %v it is %+v in %d, want %+v", divisor, curve, view.Tick, got, container, want)
					}
					value, _ := view.Value(rider, 0)
					if want, _ := variable.Sample(interp.ID{Index: 2}, float64(view.Tick)); value != want {
						t.Fatalf("1/%d: at %v the value is %v, want %v", divisor, view.Tick, value, want)
					}
				}
			}
		}
	}
}

func TestAViewHasWhatWasInSightAndNotMovedByTheClient(t *testing.T) {
	r := newRig()
	left, removed, moved := r.spawn(1), r.spawn(2), r.spawn(3)
	c := r.join(1, left, removed, moved)
	for _, i := range []Index{moved, removed} {
		c.Loans.Grant(i, 0, 2)
		c.Loans.End(i, 4)
	}
	c.Loans.Take(moved, 0) // the other was revoked before the client had taken it
	for range 10 {
		r.send(func() {
			c.wants[left] = r.tick < 6
			if r.tick == 8 {
				r.remove(removed)
			}
			for _, i := range []Index{left, removed, moved} {
				if r.Entities.Alive(i) {
					r.put(i, float64(r.tick))
				}
			}
		})
	}
	for tick, want := range map[timeline.Tick][]Index{1: {1, 2, 3}, 3: {1, 2}, 4.5: {1, 2, 3}, 5: {2, 3}, 8: {3}} {
		view := c.Rewind(tick, interp.Linear)
		if got := slices.Sorted(view.Seen()); !slices.Equal(got, want) || view.Saw(left) != slices.Contains(want, left) {
			t.Errorf("at tick %v it saw %v, want %v", tick, got, want)
		}
	}
}

// A client at a slower rate gets the last point of a removed entity with its despawn.
func TestAViewHasTheLastPointAtASlowerRate(t *testing.T) {
	r := newRig()
	i := r.spawn(1)
	c := r.join(4, i)
	for range 13 {
		r.send(func() {
			if r.tick < 7 {
				r.put(i, float64(r.tick))
			} else if r.tick == 7 {
				r.remove(i)
			}
		})
	}
	view := c.Rewind(5.5, interp.Linear)
	if got, _, ok := view.Sample(i); !ok || got.Transform.Position[0] != 5.5 {
		t.Errorf("it is at %v (%v), want 5.5, on its way to its last point", got.Transform.Position, ok)
	}
}

func TestAViewOfTheSameTickSeesWhatALaterSendBrings(t *testing.T) {
	r := newRig()
	ship, rider := r.spawn(1), r.spawn(2)
	c := r.join(1, ship, rider)
	r.send(func() { r.do(c, "1 to 0"); r.do(c, "2 boards 1 at 0") })
	// The ship's next point is late, as a forwarded one can be.
	for _, want := range []float64{0, 5} {
		r.send(func() {
			if want > 0 {
				r.put(ship, 10)
			}
		})
		view := c.Rewind(1, interp.Linear)
		if got, _, _ := view.Sample(rider); got.Transform.Position[0] != want {
			t.Errorf("the rider is at %v, want %v", got.Transform.Position, want)
		}
	}
}

func TestANewEntityInheritsNothingWithAnIndex(t *testing.T) {
	r := newRig()
	ship, rider := r.spawn(1), r.spawn(2)
	c := r.join(1, ship, rider)
	r.send(func() { r.do(c, "1 to 0"); r.do(c, "2 boards 1 at 0") })
	c.Loans.Grant(ship, 0, 0)
	c.Loans.Take(ship, 0)
	r.remove(ship)
	for len(r.freed) == 0 {
		r.send(func() {})
	}
	heir := r.spawn(3)
	r.send(func() { r.put(heir, 7) })
	if view := c.Rewind(r.tick, interp.Linear); heir != ship || !view.Saw(heir) || r.Container(rider) != None {
		t.Errorf("the client saw it: %v, and the old ship's rider is in %d", view.Saw(heir), r.Container(rider))
	}
}
