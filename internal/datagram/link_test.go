package datagram

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

// conditions are those of both directions of a link. Its stream is as late as its datagrams at best.
type conditions struct {
	latency, jitter, streamStall Millis
	loss, repeat                 float64
	route                        Route
	// bandwidth, if set, is the datagrams' bytes a millisecond.
	bandwidth int
}

var (
	wide  = Route{Window: 40_000}
	clean = conditions{latency: 30, route: wide}
)

type transit struct {
	at       Millis
	data     []byte
	streamed bool
}

// end is an endpoint, all that it has been given to send, and all that it has read.
type end struct {
	*Endpoint
	link             *link
	other            *end
	coming           []transit
	streamAt, idleAt Millis
	written          []Record
	writtenAt        []Millis
	read             int
	// delays has how long each record took to be read here.
	delays []Millis
	// stopped has it read nothing, and mute loses all of its datagrams.
	stopped, mute                       bool
	payload, datagramBytes, streamBytes int
	// steps, if set, gets all that it is told and does.
	steps *[]step
}

type link struct {
	testing.TB
	conditions
	random *rand.Rand
	now    Millis
	a, b   *end
}

const testLimit = 1 << 20

func newLink(t testing.TB, c conditions, seed uint64) *link {
	l := &link{TB: t, conditions: c, random: rand.New(rand.NewPCG(seed, 0))}
	l.a, l.b = &end{Endpoint: New(testLimit), link: l}, &end{Endpoint: New(testLimit), link: l}
	l.a.other, l.b.other = l.b, l.a
	return l
}

// trusting returns a link whose ends have both come to trust datagrams.
func trusting(t testing.TB, c conditions, seed uint64) *link {
	l := newLink(t, c, seed)
	l.a.flush()
	l.b.flush()
	for !l.a.Trusted() || !l.b.Trusted() {
		l.run(1)
		if l.now > 60_000 {
			t.Fatal("they do not come to trust datagrams")
		}
	}
	l.run(2 * c.latency)
	return l
}

func (e *end) Datagram(data []byte) {
	l := e.link
	if len(data) > MaxSize {
		l.Fatalf("a datagram has %d bytes", len(data))
	}
	e.note(step{Datagram: data})
	e.datagramBytes += len(data)
	e.idleAt = max(e.idleAt, l.now)
	if l.bandwidth > 0 {
		e.idleAt += Millis(len(data) / l.bandwidth)
	}
	for copies := !e.mute && l.random.Float64() >= l.loss; copies; copies = l.random.Float64() < l.repeat {
		at := e.idleAt + l.latency + Millis(l.random.ExpFloat64()*float64(l.jitter))
		e.other.expect(transit{at, slices.Clone(data), false})
	}
}

func (e *end) Stream(data []byte) {
	l := e.link
	e.note(step{Stream: append([]byte{}, data...), Streamed: true})
	e.streamBytes += len(data)
	at := l.now + l.latency
	if l.random.Float64() < l.loss {
		at += l.streamStall
	}
	e.streamAt = max(e.streamAt, at)
	e.other.expect(transit{e.streamAt, slices.Clone(data), true})
}

func (e *end) expect(t transit) {
	e.coming = append(e.coming, t)
	slices.SortStableFunc(e.coming, func(a, b transit) int { return cmp.Compare(a.at, b.at) })
}

// write sends a record of a size, whose bytes follow from its place in the row.
func (e *end) write(size int) {
	r := Record{uint8(len(e.written) % 7 % 4), pattern(len(e.written), size)}
	e.written, e.writtenAt = append(e.written, r), append(e.writtenAt, e.link.now)
	e.payload += len(binary.AppendUvarint(nil, uint64(size)<<typeBits)) + size
	e.note(step{Write: []int{int(r.Type), len(e.written) - 1, size}})
	e.Write(r)
	e.flush()
}

func pattern(number, size int) (data []byte) {
	for len(data) < size {
		data = binary.BigEndian.AppendUint16(data, uint16(number+len(data)))
	}
	return data[:size]
}

func (e *end) flush() {
	l := e.link
	for !e.stopped {
		r, ok, err := e.Peek()
		if err != nil {
			l.Fatal(err)
		}
		if !ok {
			break
		}
		if want := e.other.written[e.read]; r.Type != want.Type || !bytes.Equal(r.Data, want.Data) {
			l.Fatalf("at %d ms, record %d is not the one that was written", l.now, e.read)
		}
		e.note(step{Read: []int{int(r.Type), e.read, len(r.Data)}})
		e.delays = append(e.delays, l.now-e.other.writtenAt[e.read])
		e.read++
		e.Pop()
	}
	e.note(step{Flush: []int{int(l.now), l.route.Window, l.route.Rate}, Stopped: e.stopped})
	e.Flush(l.now, l.route, e)
	e.noteState()
	if e.Due() <= l.now {
		l.Fatalf("at %d ms it is due again at once", l.now)
	}
}

func (l *link) run(duration Millis) {
	for range duration {
		l.now++
		for _, e := range []*end{l.a, l.b} {
			for len(e.coming) > 0 && e.coming[0].at <= l.now {
				t := e.coming[0]
				e.coming = e.coming[1:]
				e.note(step{Receive: append([]byte{}, t.data...), At: l.now, Streamed: t.streamed})
				e.Receive(l.now, t.data, t.streamed)
				e.flush()
			}
			if e.Due() <= l.now {
				e.flush()
			}
		}
	}
}

// play has a send frames of a size at 20 Hz, and b a small record for every third.
func (l *link) play(seconds, size int) {
	for n := range 20 * seconds {
		l.a.write(size)
		if n%3 == 0 {
			l.b.write(2)
		}
		l.run(50)
	}
}

// checkAllRead lets the link settle.
func (l *link) checkAllRead() {
	l.Helper()
	for _, e := range []*end{l.a, l.b} {
		e.stopped = false
		e.flush()
	}
	// A stream that stalls for seconds takes that long for each window.
	for end := l.now + 300_000; l.now < end && len(l.a.out.pieces)+len(l.b.out.pieces) > 0; {
		l.run(100)
	}
	for _, e := range []*end{l.a, l.b} {
		if e.read != len(e.other.written) || len(e.out.pieces) != 0 {
			l.Fatalf("it has read %d of %d records, and keeps %d pieces", e.read, len(e.other.written), len(e.out.pieces))
		}
		if sent := e.datagramBytes + e.streamBytes; e.ExtraSent != sent-e.payload {
			l.Fatalf("it counts %d extra bytes, and has sent %d for a payload of %d", e.ExtraSent, sent, e.payload)
		}
	}
}

// percentile returns a delay beyond the link's latency.
func (e *end) percentile(share float64) Millis {
	sorted := slices.Sorted(slices.Values(e.delays))
	return sorted[int(share*float64(len(sorted)-1))] - e.link.latency
}
