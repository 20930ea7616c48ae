package session_test

import (
	"testing"

	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
)

func payloads(messages []wire.Message) (all string) {
	for _, m := range messages {
		all += string(m.Data)
	}
	return all
}

func TestAnOutboxKeepsCopiesUntilTheyAreAcked(t *testing.T) {
	var o session.Outbox
	data := make([]byte, 1)
	for i := range uint64(4) {
		data[0] = "abcd"[i]
		if m, err := o.Add(wire.Message{Data: data}); err != nil || m.Seq != i+1 {
			t.Fatalf("message %d is %+v: %v", i+1, m, err)
		}
	}
	o.Ack(2)
	o.Ack(1)
	if all, missed := payloads(o.After(0)), payloads(o.After(3)); all != "cd" || missed != "d" || o.Acked() != 2 {
		t.Errorf("it keeps %q, would repeat %q, and has %d acked", all, missed, o.Acked())
	}
	o.Clear()
	if m, _ := o.Add(wire.Message{}); m.Seq != 5 || len(o.After(0)) != 1 {
		t.Errorf("in a new session it keeps %+v", o.After(0))
	}
}

func TestAFullOutboxRefusesAndSpendsNoNumber(t *testing.T) {
	var o session.Outbox
	for i := range 300 {
		if _, err := o.Add(wire.Message{}); (err != nil) != (i >= 256) {
			t.Fatalf("message %d gave %v", i+1, err)
		}
	}
	o.Ack(1)
	if m, err := o.Add(wire.Message{}); err != nil || m.Seq != 257 {
		t.Errorf("with room again it gave %+v, %v", m, err)
	}
}
