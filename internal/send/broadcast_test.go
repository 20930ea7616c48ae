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
	if c.Queue.Acknowledge(c.Sent()); c.Queue.Bytes() != 0 {
		t.Errorf("%d bytes are left after the acknowledgement", c.Queue.Bytes())
	}
}
