package datagram

import "slices"

const (
	// packetCost is what QUIC adds to a datagram, and quicAckDelay how long it may hold an acknowledgement back.
	packetCost, quicAckDelay = 32, 25
	second                   = 1000
	// At most a burst goes within burstTime. The queues on the way, in QUIC and in a browser, hold about 32 datagrams.
	burst, burstTime = 20 * (MaxSize + packetCost), 10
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

// left returns the bytes that may go now.
func (r *room) left(now Millis, route Route) int {
	left := burst
	for n := len(r.recent) - 1; n >= 0 && r.recent[n].at > now-burstTime; n-- {
		left -= r.recent[n].cost
	}
	return min(left, route.Window-r.inFlight)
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
