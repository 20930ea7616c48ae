package netsync

import (
	"testing"

	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/timeline"
)

func TestAMailboxAcknowledgesOnlyWhatIsPolled(t *testing.T) {
	var m mailbox
	var sequence session.Sequence
	for seq := range uint64(3) {
		m.post(Message{RenderTick: float64(seq)}, receipt{timeline.Tick(seq), &sequence, seq + 1})
	}
	told := 0
	if dropped := m.expire(1, func(*Peer) { told++ }); dropped != 1 || told != 1 || sequence.Acked() != 0 {
		t.Fatalf("%d were dropped, %d told of and %d acknowledged, want 1, 1 and 0", dropped, told, sequence.Acked())
	}
	polled := m.poll()
	m.post(Message{RenderTick: 9}, receipt{9, &sequence, 4})
	if len(polled) != 2 || polled[0].RenderTick != 1 || sequence.Acked() != 3 {
		t.Errorf("the game got %v and %d are acknowledged, want the other two", polled, sequence.Acked())
	}
}
