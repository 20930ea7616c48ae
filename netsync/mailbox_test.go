package netsync

import (
	"testing"

	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/timeline"
)

func TestAMailboxAcknowledgesWhatLeavesIt(t *testing.T) {
	var m mailbox
	var sequence session.Sequence
	for seq := range uint64(3) {
		m.post(Message{RenderTick: float64(seq)}, receipt{timeline.Tick(seq), &sequence, seq + 1})
	}
	if dropped := m.expire(1); dropped != 1 || sequence.Acked() != 1 {
		t.Fatalf("%d were dropped and %d acknowledged, want the first", dropped, sequence.Acked())
	}
	polled := m.poll()
	m.post(Message{RenderTick: 9}, receipt{9, &sequence, 4})
	if len(polled) != 2 || polled[0].RenderTick != 1 || sequence.Acked() != 3 {
		t.Errorf("the game got %v and %d are acknowledged, want the other two", polled, sequence.Acked())
	}
}
