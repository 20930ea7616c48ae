package datagram

import "slices"

const (
	// packetCost is what QUIC adds to a datagram, and quicAckDelay how long it may hold an acknowledgement back.
	packetCost, quicAckDelay = 32, 25
	second                   = 1000
)

// room keeps account of what has been sent lately, to stay inside the congestion window.
type room struct {
	// recent has the datagrams of the last round trip, and inFlight is their cost.
	recent   []sending
	inFlight int
	// demand is about the bytes of fresh pieces in the second before demandAt.
	demand   int
	demandAt Millis
}

type sending struct {
	at   Millis
	cost int
}

// age forgets what the other end's QUIC will have acknowledged.
func (r *room) age(now, roundTrip Millis) {
	old := 0
	for ; old < len(r.recent) && r.recent[old].at+roundTrip+quicAckDelay <= now; old++ {
		r.inFlight -= r.recent[old].cost
	}
	r.recent = slices.Delete(r.recent, 0, old)
}

func (r *room) sent(now Millis, size int) {
	r.recent = append(r.recent, sending{now, size + packetCost})
	r.inFlight += size + packetCost
}

// want takes a fresh piece.
func (r *room) want(now Millis, size int) {
	kept := max(second-int(now-r.demandAt), 0)
	r.demand, r.demandAt = r.demand*kept/second+size+packetCost, now
}

// affordable returns how many more copies of each piece to try for. A congestion window grows only while it is
// filled, so the first copy takes whatever room there is.
func (r *room) affordable(route Route, roundTrip Millis) int {
	copiesAt := func(rate int) int { return max(rate/max(r.demand, 1)-1, 0) }
	copies := max(copiesAt(route.Window*second/int(roundTrip+quicAckDelay)), 1)
	if route.Rate > 0 {
		return min(copies, copiesAt(route.Rate))
	}
	return copies
}
