package nettest

import (
	"math/rand/v2"
	"time"
)

const (
	packetSize = 1500
	// headerSize is what IP and TCP, with timestamps, add to each packet.
	headerSize = 52
	// leastTimeout is the least that Linux waits before it sends a packet again.
	leastTimeout = 200 * time.Millisecond
	pauseEvery   = 5 * time.Second
)

// A direction models one direction of a link. It reads no clock: the caller says
// when bytes are sent, counted from the start of the connection, and is told when
// they arrive.
type direction struct {
	Link
	random *rand.Rand

	idleAt               time.Duration // when the wire is next free
	lastArrival          time.Duration
	pauseStart, pauseEnd time.Duration
	traceStart           time.Duration // where in the trace this connection begins
	opportunity          int           // the trace's delivery opportunity that is being filled
	bytesLeft            int           // the room left in that opportunity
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

// arrivalTime returns when the last of some bytes arrives. As in TCP, bytes never
// arrive before those that were sent earlier.
func (d *direction) arrivalTime(sent time.Duration, size int) time.Duration {
	jitter := scaled(d.Jitter, d.random.ExpFloat64())
	for {
		payload := min(size, packetSize-headerSize)
		size -= payload
		arrival := d.departureTime(sent, payload+headerSize) + d.Latency + jitter
		timeout := leastTimeout + 2*d.Latency
		for d.Loss > 0 && d.random.Float64() < d.Loss {
			arrival += timeout
			timeout = min(2*timeout, time.Minute)
		}
		d.lastArrival = max(d.lastArrival, arrival)
		if size <= 0 {
			return d.lastArrival
		}
	}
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
