package observe

import (
	"testing"
	"time"
)

const ms = time.Millisecond

// longestStall plays two seconds of 20 snapshots and 100 frames a second, drawn so many ticks behind.
// For 400 ms from the first second on, the snapshots wait or the frames do.
func longestStall(behind float64, snapshotsWait, framesWait bool) (longest stall) {
	var p pulse
	next := 0
	for now := time.Duration(0); now < 2*time.Second; now += 10 * ms {
		held := now >= time.Second && now < 1400*ms
		for ; time.Duration(next)*50*ms <= now && (!held || !snapshotsWait); next++ {
			p.snapshot(float64(next), now, 20, 20)
		}
		if held && framesWait {
			continue
		}
		if s := p.frame(&Frame{Now: now, Tick: 20*now.Seconds() - behind, Ticking: true}); s.length > longest.length {
			longest = s
		}
	}
	return longest
}

func TestASilenceIsAStallOnlyIfItRunsTheBufferDry(t *testing.T) {
	if got, want := longestStall(2, true, false), (stall{from: time.Second, length: 400 * ms}); got != want {
		t.Errorf("two ticks behind: got %+v, want %+v", got, want)
	}
	if got := longestStall(12, true, false); got != (stall{}) {
		t.Errorf("twelve ticks behind: got %+v", got)
	}
}

func TestAGapBetweenFramesIsTheClientsOwnStall(t *testing.T) {
	for _, snapshotsWait := range []bool{false, true} {
		if got, want := longestStall(2, snapshotsWait, true), (stall{from: time.Second, length: 400 * ms, own: true}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
