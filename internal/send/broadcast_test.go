package send

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/wire"
)

func TestAReaderThatIsAwayHoldsBroadcastsAsRunsAndGetsThemInOrder(t *testing.T) {
	r := newRig()
	c := r.join(1)
	r.send(func() {})
	read := c.Sent()
	c.Suspend()
	c.stalled = true

	var want []string
	size := 0
	for n := range 300 {
		r.send(func() {
			for k := range 3 {
				event := Event{Message: &wire.Message{Type: wire.TypeEvent, Tick: float64(r.tick), Name: fmt.Sprint(n, ".", k)}}
				if n == 100 && k == 1 {
					event.Only = c.Reader
				}
				r.Events.Add(event)
				want, size = append(want, event.Message.Name), size+NoticeSize+len(event.Message.Name)
			}
		})
	}
	if len(c.Queue.due) != 3 || c.Queue.Bytes() != size {
		t.Errorf("it holds %d notices of %d bytes, want two runs with its own event between, and %d bytes", len(c.Queue.due), c.Queue.Bytes(), size)
	}

	c.Resume(read)
	c.stalled = false
	r.send(func() {})
	var got []string
	for _, m := range c.got {
		got = append(got, m.Name)
	}
	expect(t, "resuming", strings.Join(got, " "), strings.Join(want, " "))
	c.Queue.Acknowledge(c.Sent())
	if c.Queue.Bytes() != 0 {
		t.Errorf("%d bytes are left after the acknowledgement", c.Queue.Bytes())
	}
}

func TestAReaderThatIsAwayKeepsTheNewestOfWhatOthersSaid(t *testing.T) {
	r := newRig()
	r.Events.RelayLimit = 5 * (NoticeSize + 1)
	talker, c := r.join(1), r.join(1)
	r.send(func() {})
	read := c.Sent()
	c.Suspend()
	c.stalled = true
	say := func(from *client, name string) {
		r.Events.Add(Event{From: from.Reader, Message: &wire.Message{Type: wire.TypeEvent, Name: name}})
	}
	for _, name := range strings.Split("abcdefg", "") {
		r.send(func() { say(talker, name) })
	}
	r.send(func() { say(c, "x") })
	if len(c.Queue.due) > 0 {
		t.Errorf("it holds %d notices", len(c.Queue.due))
	}
	r.Events.RelayLimit = 1 << 20
	say(talker, "h")
	c.Resume(read)
	c.stalled = false
	r.send(func() {})
	expect(t, "resuming", c.heard(), "event 0@0 d, event 0@0 e, event 0@0 f, event 0@0 g, event 0@0 h")
}
