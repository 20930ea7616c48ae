package ws_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/ws"
)

// end is a line with a receiver that notes what arrives.
type end struct {
	ws.Line
	mu   sync.Mutex
	got  []string
	full bool
}

func newEnd() *end {
	e := &end{}
	e.Init(e)
	return e
}

func (e *end) Receive(p ws.Packet, _ time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.full {
		return false
	}
	e.got = append(e.got, describe(p))
	return true
}

func (e *end) setFull(full bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.full = full
}

func (e *end) received() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.got)
}

func (e *end) takeAll() (taken []string) {
	for {
		p, ok := e.Take()
		if !ok {
			return taken
		}
		taken = append(taken, describe(p))
	}
}

func describe(p ws.Packet) string {
	return fmt.Sprintf("%s %s", [...]string{"binary", "text", "ping", "pong", "close"}[p.Type], p.Data)
}

func packet(t ws.Type, data string) ws.Packet { return ws.Packet{Type: t, Data: []byte(data)} }

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func TestAQueueKeepsCopiesThatOutlastLaterPushes(t *testing.T) {
	var q ws.Queue
	p := packet(ws.Text, "one")
	q.Push(p, time.Unix(1, 0))
	copy(p.Data, "two")
	first, at, _ := q.Pop()
	q.Push(p, time.Unix(2, 0))
	if string(first.Data) != "one" || at.Unix() != 1 || q.Len() != 1 {
		t.Errorf("it gave %q at %v, and has %d", first.Data, at, q.Len())
	}
	if n := testing.AllocsPerRun(100, func() { q.Pop(); q.Push(p, at) }); n != 0 {
		t.Errorf("a steady queue allocates %v times", n)
	}
}

func TestRecycleLetsGoOfWhatABurstLeft(t *testing.T) {
	if cap(ws.Recycle(make([]byte, 10, 1000), 100)) != 0 || cap(ws.Recycle(make([]byte, 900, 1000), 100)) != 1000 {
		t.Error("it did not keep just the slice that was well used")
	}
}

func TestTheFirstCloseIsTheLastPacket(t *testing.T) {
	e := newEnd()
	e.Send(packet(ws.Text, "before"))
	e.Close(4000, strings.Repeat("é", 100))
	e.Close(4001, "again")
	e.Send(packet(ws.Text, "after"))
	e.Put(packet(ws.Text, "late"), time.Time{})
	expect(t, e.takeAll(), "text before", "close "+strings.Repeat("é", 61))
	expect(t, e.received())
	if e.Closed().Code != 4000 {
		t.Errorf("it closed with %+v", e.Closed())
	}
}

func TestPingsAreAnsweredUntilTooManyAnswersWait(t *testing.T) {
	e := newEnd()
	for range 1000 {
		e.Put(packet(ws.Ping, "7"), time.Time{})
	}
	if !e.Congested() {
		t.Error("it is not congested")
	}
	expect(t, e.takeAll(), slices.Repeat([]string{"pong 7"}, 256)...)
}

func TestOnlyMessagesAreConvertedAndCounted(t *testing.T) {
	e := newEnd()
	e.SetConverter(func(p ws.Packet) ws.Packet { return ws.Packet{Type: ws.Text, Data: bytes.Repeat(p.Data, 2)} })
	e.Send(packet(ws.Binary, "ab"), packet(ws.Ping, "1"))
	expect(t, e.takeAll(), "text abab", "ping 1")
	e.Put(packet(ws.Binary, "abc"), time.Time{})
	e.Put(packet(ws.Pong, "1"), time.Time{})
	e.setFull(true)
	if e.Put(packet(ws.Binary, "no room"), time.Time{}) {
		t.Error("a full receiver took a message")
	}
	if sent, received := e.Traffic(); sent != 4 || received != 3 {
		t.Errorf("it sent %d bytes and received %d", sent, received)
	}
}
