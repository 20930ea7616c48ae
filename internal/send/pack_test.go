package send

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

func (r *rig) emit(from *client, name string, size int) {
	event := Event{Message: &wire.Message{Type: wire.TypeEvent, Tick: float64(r.tick), Name: name, Data: make([]byte, size)}}
	if from != nil {
		event.From = from.Reader
	}
	r.Events.Add(event)
}

// labels returns the kinds and event names of the last snapshot, with the sizes of their payloads.
func (c *client) labels() string {
	var list []string
	for _, m := range c.got {
		if label := fmt.Sprint(m.Name, len(m.Data)); m.Name != "" && (len(list) == 0 || list[len(list)-1] != label) {
			list = append(list, label)
		}
	}
	return strings.Join(list, " ")
}

// sendEach runs a send for each of the wanted snapshots, and calls first in the first.
func (r *rig) sendEach(t *testing.T, c *client, first func(), want ...string) {
	t.Helper()
	for n, labels := range want {
		r.send(func() {
			if n == 0 {
				first()
			}
		})
		expect(t, fmt.Sprint("send ", n), c.labels(), labels)
	}
}

func TestKeyframesThatDoNotFitGoNearestFirst(t *testing.T) {
	r := newRig()
	c := r.join(1)
	c.budget.Bulk, c.Distance = 150, func(i Index) float64 { return []float64{0, 30, 10, 40, 20}[i] }
	r.sendEach(t, c, func() {
		for id, kind := range []string{"a", "b", "c", "d"} {
			i := r.Add(uint64(id+1), kind, make([]byte, 100))
			r.put(i, 0)
			c.wants[i] = true
		}
	}, "b100 d100", "a100 c100", "")
}

func TestSpawnDataComesAgainOnlyIfItWasNotRead(t *testing.T) {
	r := newRig()
	c := r.join(1)
	add := func(id uint64, kind string) func() {
		return func() {
			i := r.Add(id, kind, make([]byte, 100))
			r.put(i, 0)
			c.wants[i] = true
		}
	}
	r.sendEach(t, c, add(1, "read"), "read100")
	r.sendEach(t, c, add(2, "lost"), "lost100")
	r.sendEach(t, c, func() { c.Resume(0) }, "lost100")
	r.sendEach(t, c, func() { c.Resume(2) }, "")
	expect(t, "resuming", c.heard(), "1@0 x=0, 2@1 x=0")
}

func TestALargePayloadGoesInPartsAndOthersPassIt(t *testing.T) {
	r := newRig()
	c, neighbour := r.join(1), r.join(1)
	c.budget.Bulk, c.budget.Parts = 400, true
	r.sendEach(t, c, func() {
		r.emit(neighbour, "map", 1000)
		r.emit(neighbour, "after", 0)
	}, "")
	r.sendEach(t, c, func() { r.emit(nil, "hit", 4) }, "hit4", "map1000 after0")
	r.sendEach(t, c, func() {
		i := r.Add(1, "ship", make([]byte, 600))
		r.put(i, 0)
		c.wants[i] = true
	}, "", "ship600")
}

func TestTheGamesEventsGoFirstAndNeighboursTakeTurns(t *testing.T) {
	r := newRig()
	c, chatty, quiet := r.join(1), r.join(1), r.join(1)
	c.budget.Bulk = 150
	r.sendEach(t, c, func() {
		for n := range 6 {
			r.emit(chatty, "chat", 100+n)
		}
		r.emit(quiet, "hello", 100)
	}, "chat100 chat101")
	r.sendEach(t, c, func() { r.emit(nil, "score", 100) }, "chat102 hello100 score100", "chat103 chat104", "chat105")
}

func TestADespawnDoesNotWaitForEvents(t *testing.T) {
	r := newRig()
	i := r.spawn(1)
	c := r.join(1, i)
	r.send(func() { r.put(i, 0) })
	c.budget.Bulk = -eventGrace
	r.send(func() {
		r.emit(nil, "waits", 0)
		r.remove(i)
	})
	expect(t, "a send with no room", c.heard(), "despawn 1@1")
}

func TestOneNeighbourCannotFillAReadersQueue(t *testing.T) {
	r := newRig()
	c, chatty, quiet := r.join(1), r.join(1), r.join(1)
	r.Events.RelayLimit, c.stalled = 4000, true
	r.send(func() {
		for n := range 100 {
			r.emit(chatty, "chat", 500+n)
		}
		r.emit(quiet, "hello", 0)
	})
	c.stalled = false
	r.sendEach(t, c, func() {}, "chat500 chat501 hello0")
	if c.Queue.Bytes() > 100 {
		t.Errorf("%d bytes count against the reader", c.Queue.Bytes())
	}
}

func TestWhatHasArrivedIsKeptUntilItIsOld(t *testing.T) {
	for read, want := range map[timeline.Present]string{0: "lost", 1: "c0 d0", 2: "d0"} {
		r := newRig()
		c := r.join(1)
		for _, name := range []string{"a", "b", "c", "d"} {
			r.send(func() { r.emit(nil, name, 0) })
		}
		before := c.Queue.Bytes()
		c.Queue.Arrived(2, 2, 1000)
		if c.Queue.Bytes() != before/4 {
			t.Errorf("one of four messages takes %d of %d bytes", c.Queue.Bytes(), before)
		}
		got := "lost"
		if !c.Queue.Lost(read) {
			r.send(func() { c.Resume(read) })
			got = c.labels()
		}
		expect(t, fmt.Sprint("resuming after ", read), got, want)
	}
}
