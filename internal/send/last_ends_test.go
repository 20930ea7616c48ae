package send

import (
	"testing"

	"github.com/driftless/driftless/internal/timeline"
)

func TestAnIDsLastEndOutlastsACrowdThatIsForgotten(t *testing.T) {
	var ends lastEnds
	for id := range uint64(1000) {
		ends.note(id, lastEnd{at: 10})
	}
	ends.note(7, lastEnd{20, 3})
	ends.forget(20)
	if kept, gone := ends.of(7), ends.of(8); kept != (lastEnd{20, 3}) || gone.at != timeline.Never || ends.most != 1 {
		t.Errorf("it has %v and %v, with room for %d", kept, gone, ends.most)
	}
}

func TestEndsThatComeAndGoSteadilyAllocateNothing(t *testing.T) {
	var ends lastEnds
	var now timeline.Tick
	var id uint64
	pass := func() {
		for range 1000 {
			now++
			for range 20 {
				id++
				ends.note(id, lastEnd{at: now})
			}
			ends.forget(now - keyframeDepth)
		}
	}
	pass()
	if allocs := testing.AllocsPerRun(10, pass); allocs != 0 {
		t.Errorf("a thousand sends allocate %v times", allocs)
	}
}
