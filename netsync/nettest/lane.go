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

// A lane is one direction of a link. It knows no clock: it is told when bytes
// are sent, counted from the start of the connection, and says when they arrive.
type lane struct {
	Link
	dice *rand.Rand

	idle, last           time.Duration // when the wire is free, and the latest arrival
	pauseStart, pauseEnd time.Duration
	traceStart           time.Duration // where in the trace this connection begins
	chance, room         int           // the trace's chance in use, and the bytes left in it
}

// lanes returns the link's two directions.
func (l Link) lanes(seed uint64) (down, up *lane) {
	down = &lane{Link: l, dice: rand.New(rand.NewPCG(seed, 1)), chance: -1}
	up = &lane{Link: l, dice: rand.New(rand.NewPCG(seed, 2))}
	if up.Trace = nil; l.Trace != nil {
		down.traceStart = time.Duration(down.dice.Int64N(int64(l.Trace.length())))
	}
	return down, up
}

// carry returns when the last of some bytes arrives. It is never before the
// arrival of those sent earlier.
func (l *lane) carry(sent time.Duration, size int) time.Duration {
	jitter := scaled(l.Jitter, l.dice.ExpFloat64())
	for more := true; more; more = size > 0 {
		payload := min(size, packetSize-headerSize)
		size -= payload
		arrival := l.depart(sent, payload+headerSize) + l.Latency + jitter
		for timeout := leastTimeout + 2*l.Latency; l.Loss > 0 && l.dice.Float64() < l.Loss; timeout = min(2*timeout, time.Minute) {
			arrival += timeout
		}
		l.last = max(l.last, arrival)
	}
	return l.last
}

// depart returns when a packet has left the sender's queue.
func (l *lane) depart(sent time.Duration, size int) time.Duration {
	at := max(sent, l.idle)
	for l.Pause > 0 && at >= l.pauseEnd {
		l.pauseStart = l.pauseEnd + scaled(pauseEvery, 0.5+l.dice.Float64())
		l.pauseEnd = l.pauseStart + scaled(l.Pause, 0.5+l.dice.Float64())
	}
	if at >= l.pauseStart && at < l.pauseEnd {
		at = l.pauseEnd
	}
	if l.Bandwidth > 0 {
		at += scaled(time.Second, 8*float64(size)/l.Bandwidth)
	}
	if l.Trace != nil {
		// Packets that wait together share a chance, as they do in Mahimahi.
		if first := l.Trace.firstFrom(l.traceStart + at); first > l.chance {
			l.chance, l.room = first, packetSize
		}
		if l.room -= size; l.room < 0 {
			l.chance, l.room = l.chance+1, l.room+packetSize
		}
		at = l.Trace.at(l.chance) - l.traceStart
	}
	l.idle = at
	return at
}

func scaled(d time.Duration, factor float64) time.Duration {
	return time.Duration(float64(d) * factor)
}
