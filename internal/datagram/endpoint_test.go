package datagram

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

var seeds = flag.Uint64("seeds", 20, "how many random links to try")

func TestEveryRecordArrivesOnceAndInOrderWhateverTheLinkDoes(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := trusting(t, clean, seed)
			pick := func(values ...int) int { return values[l.random.IntN(len(values))] }
			for range 30 {
				l.conditions = conditions{
					latency: Millis(pick(1, 30, 75, 400)), jitter: Millis(pick(0, 5, 100)), streamStall: Millis(pick(200, 3000)),
					loss: float64(pick(0, 2, 10, 50)) / 100, repeat: float64(pick(0, 30)) / 100, route: Route{Window: pick(0, 2500, 40_000, 40_000, 1<<20)},
				}
				for _, e := range []*end{l.a, l.b} {
					e.mute, e.stopped = pick(0, 0, 0, 0, 1) == 1, pick(0, 0, 0, 0, 1) == 1
					e.flush()
				}
				for range l.random.IntN(40) {
					[]*end{l.a, l.b}[pick(0, 1)].write(pick(0, 1, 30, 300, 300, maxPiece-2, maxPiece, 5000, 5000*pick(1, 1, 1, 1, 150)))
					l.run(Millis(pick(0, 1, 16, 50, 200)))
				}
			}
			l.checkAllRead()
		})
	}
}

func TestNumbersAndCountersWrapRound(t *testing.T) {
	l := trusting(t, conditions{latency: 3, loss: 0.02, streamStall: 200, route: Route{Window: 1 << 20}}, 1)
	for range numbers + 1000 {
		l.a.write(1)
		l.run(1)
	}
	l.checkAllRead()
	if !l.a.Trusted() || l.b.Dropped != 0 {
		t.Errorf("it has given datagrams up, or dropped %d", l.b.Dropped)
	}
}

func TestACleanLinkCostsLittleAndRepeatsNothing(t *testing.T) {
	l := trusting(t, clean, 1)
	l.play(30, 300)
	l.checkAllRead()
	if sent := l.a.datagramBytes + l.a.streamBytes; float64(sent) > 1.03*300*600 || l.a.streamBytes > 100 || l.b.percentile(1) != 0 {
		t.Errorf("it has sent %d bytes, %d of them on the stream, and one record was %d ms late", sent, l.a.streamBytes, l.b.percentile(1))
	}
}

func TestItRepeatsAsMuchAsTheLossCallsFor(t *testing.T) {
	for _, c := range []struct{ loss, least, most float64 }{{0.0001, 1, 1.1}, {0.01, 1.8, 2.2}, {0.05, 2.8, 3.2}} {
		l := trusting(t, conditions{latency: 75, loss: c.loss, streamStall: 240, route: wide}, 1)
		l.play(200, 300)
		l.checkAllRead()
		if copies := float64(l.a.datagramBytes) / (300 * 4000); copies < c.least || copies > c.most || l.b.percentile(0.99) > 55 {
			t.Errorf("at a loss of %v it sends %.2f copies, and 1%% of records are %d ms late", c.loss, copies, l.b.percentile(0.99))
		}
		l.loss = 0
		l.play(100, 300)
		before := l.a.datagramBytes
		l.play(1, 300)
		if l.a.datagramBytes-before > 20*315 {
			t.Errorf("100 s after a loss of %v has ended, it still repeats", c.loss)
		}
	}
}

func TestItSendsNoCopiesBeyondARate(t *testing.T) {
	l := trusting(t, conditions{latency: 75, loss: 0.05, streamStall: 240, route: Route{Window: 40_000, Rate: 10_000}}, 1)
	l.play(60, 300)
	if l.a.datagramBytes > 60*10_000 {
		t.Errorf("it sends %d bytes a second", l.a.datagramBytes/60)
	}
}

func TestCopiesStopOnALinkThatIsTooNarrowForThem(t *testing.T) {
	l := trusting(t, conditions{latency: 40, loss: 0.02, streamStall: 150, route: wide, bandwidth: 9}, 1)
	l.play(300, 300)
	if l.a.datagramBytes > 300*7000 || l.b.percentile(0.8) > 100 {
		t.Errorf("it sends %d bytes a second, and a fifth of the records are %d ms late", l.a.datagramBytes/300, l.b.percentile(0.8))
	}
}

func TestCopiesGoOnOverARouteThatHasGrownLonger(t *testing.T) {
	l := trusting(t, conditions{latency: 20, loss: 0.02, streamStall: 150, route: wide}, 1)
	l.play(20, 300)
	l.latency = 80
	l.play(10, 300)
	before := l.a.datagramBytes
	l.play(30, 300)
	if l.a.datagramBytes-before < 30*20*590 {
		t.Errorf("it sends %d bytes a frame", (l.a.datagramBytes-before)/600)
	}
}

func TestWhatDoesNotFitTheWindowGoesOnTheStream(t *testing.T) {
	l := trusting(t, conditions{latency: 75, route: Route{Window: 5000}}, 1)
	l.play(10, 4000)
	l.checkAllRead()
	if most := (5000 + MaxSize) * 10_000 / (150 + quicAckDelay); l.a.datagramBytes > most || l.a.datagramBytes < most/2 || l.b.percentile(1) != 0 {
		t.Errorf("%d bytes went in datagrams, of %d that could, and one record was %d ms late", l.a.datagramBytes, most, l.b.percentile(1))
	}
}

func TestALargeRecordIsNoLargerABurstThanTheQueuesHold(t *testing.T) {
	l := trusting(t, conditions{latency: 5, route: Route{Window: 1 << 20}}, 1)
	before := l.a.counter
	l.a.write(100_000)
	if l.a.counter-before > 21 || l.a.counter-before < 15 {
		t.Errorf("it sends %d datagrams at once", l.a.counter-before)
	}
	l.checkAllRead()
}

func TestTheSameAckGoesOnTheStreamOnce(t *testing.T) {
	l := newLink(t, clean, 1)
	l.b.mute = true
	l.b.Receive(0, nil, true)
	for counter := range 100 {
		l.b.Receive(0, append((&header{count: 1, counter: counter, number: window - 1}).appendTo(nil), 1), false)
		l.b.flush()
	}
	if l.b.streamBytes != 0 {
		t.Errorf("it has put %d bytes on the stream", l.b.streamBytes)
	}
}

func TestItGoesBackToTheStreamAndReturns(t *testing.T) {
	for name, mute := range map[string][2]bool{"both": {true, true}, "down": {true, false}, "up": {false, true}} {
		l := trusting(t, clean, 1)
		l.play(12, 300)
		l.a.mute, l.b.mute = mute[0], mute[1]
		l.play(10, 300)
		if l.a.Trusted() || l.b.Trusted() {
			t.Errorf("%s: one still trusts datagrams", name)
		}
		if late := l.b.percentile(1); late > doubtAfter+ackDelay {
			t.Errorf("%s: a record was %d ms late", name, late)
		}
		l.a.mute, l.b.mute = false, false
		l.play(10, 300)
		if !l.a.Trusted() || !l.b.Trusted() {
			t.Errorf("%s: one has not returned to datagrams", name)
		}
		l.checkAllRead()
	}
}

func TestWithNoAnswerItNeverNumbersAndProbesEverLess(t *testing.T) {
	l := newLink(t, clean, 1)
	l.b.mute = true
	l.a.flush()
	l.run(600_000)
	if l.a.Numbered() || l.a.streamBytes != 0 || l.a.counter > 10*trialProbes {
		t.Errorf("it has sent %d probes, and %d bytes on the stream", l.a.counter, l.a.streamBytes)
	}
}

func TestAPathThatLosesHalfIsNotTrusted(t *testing.T) {
	l := newLink(t, conditions{latency: 30, loss: 0.5, route: wide}, 1)
	l.a.flush()
	l.b.flush()
	l.run(10_000)
	if l.a.Numbered() || l.a.loss.judged == 0 {
		t.Error("it has switched, or has heard nothing")
	}
}

func TestAnswersOnTheStreamProveNothingOfDatagrams(t *testing.T) {
	for _, streamed := range []bool{false, true} {
		e := New(testLimit)
		e.Flush(0, wide, discard{t})
		for counter := range enoughAnswers {
			e.Receive(10, (&header{kind: kindAnswer, counter: counter}).appendTo(nil), streamed)
		}
		if e.Trusted() == streamed {
			t.Errorf("on the stream: %v, trusted: %v", streamed, e.Trusted())
		}
	}
}

func TestAFloodOfProbesGetsOneTrialsAnswers(t *testing.T) {
	l := newLink(t, clean, 1)
	for counter := range 10 * trialProbes {
		l.a.Receive(0, (&header{kind: kindProbe, counter: counter}).appendTo(nil), false)
	}
	l.a.flush()
	if answers := len(l.b.coming) - 1; answers != trialProbes { // one is its own probe
		t.Errorf("it sends %d answers", answers)
	}
}

func TestAPathThatKeepsFailingIsTriedEverLessOften(t *testing.T) {
	var p proof
	var now Millis
	for _, step := range []struct{ lasts, pause Millis }{{100, firstPause}, {100, 2 * firstPause}, {100, 4 * firstPause}, {lastingTrust, 0}} {
		for range enoughAnswers {
			p.probe(now)
			p.answer(now, 0)
		}
		now += step.lasts
		p.doubt(now)
		if pause := p.due() - now; pause != step.pause {
			t.Fatalf("after trust for %d ms it pauses for %d, want %d", step.lasts, pause, step.pause)
		}
		now = p.due()
	}
}

func TestWordThatTheFirstPieceIsHeldDoesNotPutItsResendOff(t *testing.T) {
	var o outbox
	o.write(Record{Data: []byte("unread")})
	o.cut(0, window)
	due := o.missingAt(0)
	if sample := o.acknowledge(100, 0, 0, []byte{1}); sample != Never || o.missingAt(0) != due {
		t.Errorf("it takes a round trip of %d ms, and resends at %d in place of %d", sample, o.missingAt(0), due)
	}
}

func TestADatagramThatIsOnlyLateIsNoLoss(t *testing.T) {
	var l lossMeter
	for first := 0; first < 1000; first += 10 {
		for _, n := range []int{1, 2, 3, 4, 5, 0, 6, 7, 8, 9} {
			l.arrive(first + n)
		}
	}
	if l.repeats() != 0 {
		t.Errorf("it has measured a loss of %d in a million", l.share)
	}
}

func TestAReaderThatHasStoppedFreesTheWindowThoughItsAckIsLost(t *testing.T) {
	for name, route := range map[string]Route{"by datagram": {Window: 1 << 20}, "on the stream": {Window: 1}} {
		l := trusting(t, conditions{latency: 30, route: route}, 1)
		l.b.stopped = true
		for range 3 {
			l.a.write(300)
			l.run(5)
		}
		l.run(120)
		// It reads the first and says so, and then reads the rest in silence.
		_, _, _ = l.b.Peek()
		l.b.Pop()
		l.b.read++
		l.b.flush()
		l.run(140)
		l.b.mute, l.b.stopped = true, false
		l.b.flush()
		l.run(110)
		l.b.mute = false
		l.run(2000)
		if len(l.a.out.pieces) != 0 {
			t.Errorf("%s: it still waits for %d pieces", name, len(l.a.out.pieces))
		}
	}
}

func TestFinishEndsWithAMessageThatAStoppedReaderCannotTake(t *testing.T) {
	l := trusting(t, clean, 1)
	l.play(1, 300)
	l.run(500)
	before := l.a.streamBytes
	l.a.Finish(l.now, l.a)
	if l.a.streamBytes == before {
		t.Error("with nothing unacknowledged, it sends nothing before the close")
	}
}

func TestTheStreamIsNeverIdleForLong(t *testing.T) {
	l := trusting(t, clean, 1)
	for range 5 {
		before := l.a.streamBytes
		l.play(6, 30)
		if l.a.streamBytes == before {
			t.Fatal("it has been idle for 6 s")
		}
	}
}

func TestFinishLeavesNothingToDatagrams(t *testing.T) {
	l := trusting(t, clean, 1)
	l.a.mute = true
	l.a.write(300)
	l.a.write(window * MaxSize)
	l.a.Finish(l.now, l.a)
	l.run(clean.latency)
	if l.b.read != 2 {
		t.Errorf("it has read %d records", l.b.read)
	}
}

func TestBadDatagramsAreDroppedAndCounted(t *testing.T) {
	l := trusting(t, clean, 1)
	l.play(1, 300)
	l.run(500)
	next := header{kind: kindPieces, count: 1, counter: l.b.loss.next, number: l.b.in.next, ack: l.b.out.first}
	with := func(change func(*header), body ...byte) []byte {
		h := next
		change(&h)
		return append(h.appendTo(nil), body...)
	}
	same := func(*header) {}
	for name, data := range map[string][]byte{
		"empty": {}, "short": {1, 2, 3}, "no piece": with(same), "too large": with(same, make([]byte, MaxSize)...),
		"a length past the end": with(func(h *header) { h.count = 2 }, 0, 9, 1), "half a length": with(func(h *header) { h.count = 2 }, 1),
		"a probe with a body": with(func(h *header) { h.kind, h.count = kindProbe, 0 }, 1), "three repeats": with(func(h *header) { h.repeats = 3 }, 1),
		"too many bits": with(func(h *header) { h.kind, h.count = kindAck, 0 }, make([]byte, 65)...),
		"repeated":      with(func(h *header) { h.counter-- }, 1), "a far counter": with(func(h *header) { h.counter += farAhead }, 1),
		"a far piece": with(func(h *header) { h.number += window }, 1), "an ack of nothing": with(func(h *header) { h.ack++ }, 1),
	} {
		before := l.b.Dropped
		l.b.Receive(l.now, data, false)
		if l.b.Dropped != before+1 || len(l.b.in.waiting) != 0 {
			t.Errorf("%s: it is not dropped", name)
		}
	}
	l.play(1, 300)
	l.checkAllRead()
}

func TestABadRecordIsAnError(t *testing.T) {
	for want, body := range map[error][]byte{ErrTooLarge: {0x94, 0x03}, ErrMalformed: slices.Repeat([]byte{0x80}, maxPrefix)} {
		e := New(100)
		e.Receive(0, nil, true)
		e.Receive(0, append((&header{count: 1}).appendTo(nil), body...), true)
		if _, _, err := e.Peek(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// discard checks only the size of what is sent.
type discard struct{ testing.TB }

func (d discard) Stream(data []byte) { d.Datagram(data) }
func (d discard) Datagram(data []byte) {
	if len(data) > MaxSize {
		d.Fatalf("it sends %d bytes at once", len(data))
	}
}

// FuzzEndpoint reads its input as messages, each after a byte of flags and a byte of length.
func FuzzEndpoint(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		script := []byte{1, 0}
		for counter := range 60 {
			h := header{kind: kind(random.IntN(4)), counter: counter, number: random.IntN(8), ack: random.IntN(4), repeats: random.IntN(3)}
			var body []byte
			if h.kind == kindPieces {
				h.count, body = 1, pattern(random.IntN(9), 1+random.IntN(6))
			}
			data := append(h.appendTo(nil), body...)
			script = append(append(script, byte(random.IntN(256)), byte(len(data))), data...)
		}
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		const limit = 2000
		e, now := New(limit), Millis(0)
		for len(script) >= 2 {
			flags, size := script[0], min(int(script[1]), len(script)-2)
			now += Millis(flags >> 3)
			e.Receive(now, script[2:2+size], flags&1 != 0)
			script = script[2+size:]
			for flags&2 == 0 {
				if _, ok, _ := e.Peek(); !ok {
					break
				}
				e.Pop()
			}
			if flags&4 != 0 && e.Numbered() {
				e.Write(Record{Data: make([]byte, 10*size)})
			}
			e.Flush(now, wide, discard{t})
			if len(e.in.waiting) > window || len(e.out.pieces) > window || len(e.in.bytes) > limit+maxPrefix+2*MaxSize || e.Due() <= now {
				t.Fatalf("it holds %d and %d pieces and %d bytes, and is due at %d", len(e.in.waiting), len(e.out.pieces), len(e.in.bytes), e.Due()-now)
			}
		}
	})
}

// wire hands each datagram straight to the other end.
type wire struct {
	to  *Endpoint
	now Millis
}

func (w *wire) Datagram(data []byte) { w.to.Receive(w.now, data, false) }
func (w *wire) Stream(data []byte)   { w.to.Receive(w.now, data, true) }

func TestASteadyStreamAllocatesNothing(t *testing.T) {
	l := trusting(t, clean, 1)
	down, up, frame := &wire{l.b.Endpoint, l.now}, &wire{l.a.Endpoint, l.now}, Record{Data: make([]byte, 300)}
	read := 0
	allocations := testing.AllocsPerRun(1000, func() {
		down.now, up.now = down.now+50, up.now+50
		l.a.Write(frame)
		l.a.Flush(down.now, wide, down)
		if _, ok, _ := l.b.Peek(); ok {
			l.b.Pop()
			read++
		}
		l.b.Flush(up.now, wide, up)
	})
	if allocations != 0 || read < 1000 {
		t.Errorf("it allocates %v times a frame, and has read %d", allocations, read)
	}
}
