package send

import (
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

func (r *rig) putAboard(i, container Index, x float64) {
	point := r.point(interp.Waypoint{Tick: float64(r.tick), Position: [3]float64{x}})
	point.Container, point.Carrier = r.Entities.ID(container), container
	r.Entities.Carry(container)
	r.Log.Offer(i, point, false)
}

// hoist has a late rider get off a boat, which then boards a ship and goes out of sight with it.
func hoist(shipWasInSight, shipMayBeSeen bool) (r *rig, c *client, boat, ship Index) {
	r = newRig()
	rider, boat, ship := r.spawn(1), r.spawn(2), r.spawn(3)
	c = r.join(1, rider, boat)
	c.slowed[rider], c.wants[ship] = 4, shipWasInSight
	c.MaySee = func(Index) bool { return shipMayBeSeen }
	for range 40 {
		r.send(func() {
			r.put(ship, 500)
			r.put(boat, float64(r.tick))
			r.putAboard(rider, boat, float64(r.tick))
		})
	}
	c.wants[boat], c.wants[ship] = false, false
	r.send(func() {
		r.remove(rider)
		r.putAboard(boat, ship, 1)
	})
	return r, c, boat, ship
}

func TestAContainerThatIsKeptForALatePassengerBringsItsOwnContainer(t *testing.T) {
	for _, wasInSight := range []bool{false, true} {
		r, c, boat, ship := hoist(wasInSight, true)
		if !c.Slots.Has(boat) || !c.Slots.Has(ship) || strings.Contains(c.heard(), "despawn 3") {
			t.Fatalf("the client has %v and heard %s, want the boat and its ship", &c.Slots, c.heard())
		}
		for range 20 {
			r.send(func() {})
		}
		if c.Slots.Len() != 0 {
			t.Errorf("the client still has %v", &c.Slots)
		}
	}
}

func TestAKeptContainerDoesNotRevealOneThatTheGameHides(t *testing.T) {
	if _, c, boat, ship := hoist(false, false); !c.Slots.Has(boat) || c.Slots.Has(ship) {
		t.Errorf("the client has %v, want only the boat", &c.Slots)
	}
}

func TestAnIDIsNotFreeUntilALateStayHasEnded(t *testing.T) {
	r := newRig()
	walker := r.spawn(1)
	c := r.join(1, walker)
	c.slowed[walker] = 8
	for range 90 {
		r.send(func() { r.put(walker, float64(r.tick)) })
	}
	if free := c.FreeFrom(walker); free != timeline.Never {
		t.Fatalf("an entity that has never left is free from %v", free)
	}
	c.wants[walker] = false
	r.send(func() {})
	if len(c.got) != 1 || c.FreeFrom(walker) != timeline.Tick(c.got[0].Tick) {
		t.Errorf("the client heard %s, and the id is free from %v", c.heard(), c.FreeFrom(walker))
	}
}
