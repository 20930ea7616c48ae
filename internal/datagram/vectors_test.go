package datagram

import (
	"bytes"
	"encoding/json"
	"flag"
	"hash/crc32"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "write the vectors that the browser client is held to")

const vectorsPath = "../../testdata/wire/datagrams.jsonl"

// step is one thing that an endpoint is told or does. A record is its type, and the arguments of pattern.
type step struct {
	Write    []int  `json:"write,omitempty"`
	Read     []int  `json:"read,omitempty"`
	Receive  []byte `json:"receive,omitzero"`
	At       Millis `json:"at,omitempty"`
	Streamed bool   `json:"streamed,omitempty"`
	// Flush has the time and the route. The records have all been read before it, unless it is Stopped.
	Flush   []int `json:"flush,omitempty"`
	Stopped bool  `json:"stopped,omitempty"`
	Finish  bool  `json:"finish,omitempty"`
	// What it sends is kept as Sent: its size and its checksum.
	Datagram, Stream []byte `json:"-"`
	Sent             []int  `json:"sent,omitempty"`
	// State has Due, or -1, and then Trusted and Dropped.
	State []int `json:"state,omitempty"`
}

func (e *end) note(s step) {
	if e.steps == nil {
		return
	}
	if sent := append(bytes.Clone(s.Datagram), s.Stream...); s.Datagram != nil || s.Stream != nil {
		s.Sent = []int{len(sent), int(crc32.ChecksumIEEE(sent))}
	}
	*e.steps = append(*e.steps, s)
}

func (e *end) noteState() {
	due, trusted := int(e.Due()), 0
	if e.Due() == Never {
		due = -1
	}
	if e.Trusted() {
		trusted = 1
	}
	e.note(step{State: []int{due, trusted, e.Dropped}})
}

// eventfulLife takes an endpoint through each of its rules.
func eventfulLife(t *testing.T) (steps []step) {
	l := newLink(t, conditions{latency: 40, jitter: 6, repeat: 0.03, streamStall: 200, route: wide}, 1)
	l.now = numbers - 200
	l.a.steps = &steps
	l.a.flush()
	l.b.flush()
	l.run(500)
	for n, change := range []func(){
		func() {}, func() { l.loss = 0.02 }, func() { l.loss = 0.25 }, func() { l.loss, l.route.Rate = 0.1, 9000 },
		func() { l.route = Route{Window: 2500} }, func() { l.b.mute = true }, func() { l.b.mute, l.loss, l.route = false, 0.05, wide },
		func() {}, func() { l.latency = 90 }, func() {}, func() {}, func() {}, func() {}, func() {}, func() {}, func() { l.latency = 130 }, func() {},
		func() { l.a.stopped = true }, func() { l.a.stopped = false }, func() { l.b.stopped = true },
		func() { l.b.stopped = false }, func() { l.route = Route{} }, func() { l.route = wide },
	} {
		change()
		for frame := range 16 {
			l.a.write([]int{0, 200, 40, 2500}[l.random.IntN(4)])
			if frame%2 == 0 {
				l.b.write(l.random.IntN(40) + 1200*(frame/14)*(n%2))
			}
			l.run(Millis(l.random.IntN(100)))
		}
		l.a.expect(transit{l.now, pattern(n*4567, n+2), false})
	}
	l.run(10_000)
	l.a.write(40_000)
	l.a.note(step{Finish: true, At: l.now})
	l.a.Finish(l.now, l.a)
	return steps
}

func TestTheVectorsAreWhatAnEndpointDoes(t *testing.T) {
	var text bytes.Buffer
	for _, s := range eventfulLife(t) {
		if err := json.NewEncoder(&text).Encode(s); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		if err := os.WriteFile(vectorsPath, text.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	kept, err := os.ReadFile(vectorsPath)
	if err != nil || !bytes.Equal(bytes.ReplaceAll(kept, []byte("\r"), nil), text.Bytes()) {
		t.Errorf("the vectors differ (%v): if that is meant, run this test with -update, and change datagram-*.js to match", err)
	}
}
