package nettest

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	packetSize = 1500
	// headerSize is what IP and TCP, with timestamps, add to each packet.
	headerSize = 52
	maxPayload = packetSize - headerSize
	// leastTimeout is the least that Linux waits before it sends a packet again.
	leastTimeout = 200 * time.Millisecond
	pauseEvery   = 5 * time.Second
	// datagramHeader is what IP, UDP and QUIC add to a datagram.
	datagramHeader  = 60
	longestHoldBack = 30 * time.Millisecond
)

// A direction models one direction of a link. It reads no clock: the caller says
// when a message is sent, counted from the start of the connection, and asks when
// the oldest one arrives.
//
// A lost packet is repaired as Linux does it: soon after a later packet reveals the
// gap, and otherwise after a timeout. So a message's arrival is not known when it
// is sent, and may come forward with a later one.
type direction struct {
	Link
	random *rand.Rand

	inFlight []packet
	taken    int    // the packets before those
	losses   []loss // that no later packet has revealed
	losing   bool   // the last packet was lost
	lastSent time.Duration
	room     int // the bytes that would still fit in the last packet

	lastDatagram   packet
	datagramJitter time.Duration

	idleAt               time.Duration // when the wire is next free
	lastArrival          time.Duration
	pauseStart, pauseEnd time.Duration
	traceStart           time.Duration // where in the trace this connection begins
	opportunity          int           // the trace's delivery opportunity that is being filled
	bytesLeft            int           // the room left in that opportunity
}

type packet struct {
	departure, arrival time.Duration
	endsMessage        bool
}

type loss struct {
	number  int           // of the packet, counted from the start of the connection
	due     time.Duration // when it would have arrived
	retries time.Duration // the timeouts after repairs that are lost too
}

// directions returns the link's two directions.
func (l Link) directions(seed uint64) (down, up *direction) {
	down = &direction{Link: l, random: rand.New(rand.NewPCG(seed, 1)), opportunity: -1}
	up = &direction{Link: l, random: rand.New(rand.NewPCG(seed, 2))}
	up.Trace = nil
	if l.Trace != nil {
		down.traceStart = time.Duration(down.random.Int64N(int64(l.Trace.length())))
	}
	return down, up
}

// send puts a message on its way. It reports whether that has revealed a loss, so
// that an earlier message may now arrive sooner.
func (d *direction) send(now time.Duration, size int) (revealed bool) {
	jitter := scaled(d.Jitter, d.random.ExpFloat64())
	// Messages that are written together, as a snapshot and its ping are, share a
	// packet. They are lost together, and so cannot reveal each other's loss.
	shared := now == d.lastSent && size <= d.room && len(d.inFlight) > 0
	d.lastSent = now
	for {
		payload := min(size, maxPayload)
		size -= payload
		onWire := payload + headerSize
		if shared {
			onWire = payload
		}
		departure := d.departureTime(now, onWire)
		arrival := departure + d.Latency + jitter
		if shared {
			d.room -= payload
		} else {
			d.room = maxPayload - payload
			if d.lose() {
				arrival = d.awaitRepair(arrival)
			} else if len(d.losses) > 0 {
				d.reveal(arrival)
				revealed = true
			}
		}
		d.inFlight = append(d.inFlight, packet{departure, arrival, size <= 0})
		if size <= 0 {
			return revealed
		}
	}
}

// setBandwidth has what is still queued leave at the new rate.
func (d *direction) setBandwidth(now time.Duration, bitsPerSecond float64) {
	was := d.Bandwidth
	d.Bandwidth = bitsPerSecond
	if was == 0 {
		return
	}
	factor := 0.0
	if bitsPerSecond > 0 {
		factor = was / bitsPerSecond
	}
	sooner := func(departure time.Duration) time.Duration { return scaled(max(departure-now, 0), 1-factor) }
	for n := range d.inFlight {
		p := &d.inFlight[n]
		p.arrival, p.departure = p.arrival-sooner(p.departure), p.departure-sooner(p.departure)
	}
	d.idleAt -= sooner(d.idleAt)
}

func (d *direction) lose() bool {
	chance := d.Loss
	if d.Burst > 0 && d.losing {
		chance = 1 - 1/d.Burst
	} else if d.Burst > 0 {
		chance = d.Loss / (1 - d.Loss) / d.Burst
	}
	d.losing = d.Loss > 0 && d.random.Float64() < chance
	return d.losing
}

// loseAgain is for a repair, which comes long after the burst.
func (d *direction) loseAgain() bool { return d.random.Float64() < d.Loss }

// sendDatagram returns when each copy of a datagram arrives. It shares the link with the messages.
func (d *direction) sendDatagram(now time.Duration, size int) (arrivals []time.Duration) {
	departure := d.departureTime(now, size+datagramHeader)
	if d.lose() {
		return nil
	}
	// As messages do, those that leave together share their jitter, and a queue keeps its order.
	if now != d.lastDatagram.departure {
		d.lastDatagram.departure, d.datagramJitter = now, scaled(d.Jitter, d.random.ExpFloat64())
	}
	d.lastDatagram.arrival = max(d.lastDatagram.arrival, departure+d.Latency+d.datagramJitter)
	for again := true; again; again = len(arrivals) == 1 && d.random.Float64() < d.Repeat {
		arrival := d.lastDatagram.arrival
		if d.random.Float64() < d.Reorder {
			arrival += scaled(longestHoldBack, d.random.Float64())
		}
		arrivals = append(arrivals, arrival)
	}
	return arrivals
}

// awaitRepair notes that the next packet is lost, and returns when it arrives if
// no later packet reveals that. A repair that is lost too waits for a timeout, and
// each timeout is twice the last.
func (d *direction) awaitRepair(due time.Duration) time.Duration {
	l := loss{number: d.taken + len(d.inFlight), due: due}
	timeout := leastTimeout + 2*d.Latency
	for d.loseAgain() {
		l.retries += timeout
		timeout = min(2*timeout, time.Minute)
	}
	d.losses = append(d.losses, l)
	return due + l.retries + timeout
}

// reveal repairs the losses before a packet that has got through. Word of the gap
// takes half a round trip, the sender allows a quarter of one for reordering, and
// the repair takes another half.
func (d *direction) reveal(arrival time.Duration) {
	for _, l := range d.losses {
		if i := l.number - d.taken; i >= 0 {
			repaired := max(arrival, l.due) + scaled(2*d.Latency, 1.25) + l.retries
			d.inFlight[i].arrival = min(d.inFlight[i].arrival, repaired)
		}
	}
	d.losses = d.losses[:0]
}

// nextArrival returns when the oldest message on its way arrives, unless a later
// [direction.send] brings that forward. As in TCP, it waits for those before it.
func (d *direction) nextArrival() time.Duration {
	arrival := d.lastArrival
	for _, p := range d.inFlight {
		arrival = max(arrival, p.arrival)
		if p.endsMessage {
			break
		}
	}
	return arrival
}

// take forgets the oldest message on its way.
func (d *direction) take() {
	d.lastArrival = d.nextArrival()
	count := 1 + slices.IndexFunc(d.inFlight, func(p packet) bool { return p.endsMessage })
	d.inFlight = d.inFlight[count:]
	d.taken += count
}

// departureTime returns when a packet has left the sender's queue.
func (d *direction) departureTime(sent time.Duration, size int) time.Duration {
	at := max(sent, d.idleAt)
	for d.Pause > 0 && at >= d.pauseEnd {
		d.pauseStart = d.pauseEnd + scaled(pauseEvery, 0.5+d.random.Float64())
		d.pauseEnd = d.pauseStart + scaled(d.Pause, 0.5+d.random.Float64())
	}
	if at >= d.pauseStart && at < d.pauseEnd {
		at = d.pauseEnd
	}
	if d.Bandwidth > 0 {
		at += scaled(time.Second, 8*float64(size)/d.Bandwidth)
	}
	if d.Trace != nil {
		// Packets that wait together share an opportunity, as they do in Mahimahi.
		if first := d.Trace.firstFrom(d.traceStart + at); first > d.opportunity {
			d.opportunity = first
			d.bytesLeft = packetSize
		}
		d.bytesLeft -= size
		if d.bytesLeft < 0 {
			d.opportunity++
			d.bytesLeft += packetSize
		}
		at = d.Trace.at(d.opportunity) - d.traceStart
	}
	d.idleAt = at
	return at
}

func scaled(d time.Duration, factor float64) time.Duration {
	return time.Duration(float64(d) * factor)
}
