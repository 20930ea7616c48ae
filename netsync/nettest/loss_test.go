package nettest

import (
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/racetest"
)

// commonestDelay returns the commonest transit of the messages that began a stall.
func commonestDelay(took []time.Duration, latency time.Duration) (commonest time.Duration) {
	counts := map[time.Duration]int{}
	for i := 1; i < len(took); i++ {
		if d := took[i].Round(ms); took[i-1] == latency && d > latency {
			counts[d]++
			if counts[d] > counts[commonest] {
				commonest = d
			}
		}
	}
	return commonest
}

func TestALossThatNothingRevealsWaitsForTheTimeout(t *testing.T) {
	took := transitsEvery(2*time.Second, Link{Latency: 30 * ms, Loss: 0.1}, 1, 200)
	slices.Sort(took)
	// Each repair of a packet waits twice as long as the one before.
	if got, want := slices.Compact(took), []time.Duration{30 * ms, 290 * ms, 810 * ms, 1850 * ms}; !slices.Equal(got, want) {
		t.Errorf("the transits are %v, want %v", got, want)
	}
}

func TestWhatRevealsALoss(t *testing.T) {
	for name, c := range map[string]struct {
		size int
		want time.Duration
	}{"a ping in the same packet": {8, 290 * ms}, "a packet right behind": {maxPayload, 105 * ms}} {
		down, _ := Link{Latency: 30 * ms, Loss: 0.02}.directions(1)
		var took []time.Duration
		for sent := time.Duration(0); sent < time.Hour; sent += 2 * time.Second {
			down.send(sent, 100)
			down.send(sent, c.size)
			took = append(took, down.nextArrival()-sent)
			down.take()
			down.take()
		}
		if got := commonestDelay(took, 30*ms); got != c.want {
			t.Errorf("with %s, a lost message takes %v, want %v", name, got, c.want)
		}
	}
}

func TestTheHarnessRepairsALossWhenTheNextSnapshotRevealsIt(t *testing.T) {
	r := newRelay(t, 1)
	_, _, took := r.join(Link{Latency: 30 * ms, Loss: 0.02})
	r.Run(time.Minute)
	if commonestDelay(*took, 30*ms) != 155*ms {
		t.Errorf("a lost snapshot takes %v", commonestDelay(*took, 30*ms))
	}
}

func TestAWrappedConnectionRepairsALossWhenTheNextWriteRevealsIt(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		const count = 1000
		raw, server := net.Pipe()
		client, start := Link{Latency: 30 * ms, Loss: 0.02}.wrap(raw, 1), time.Now()
		defer client.Close()
		go func() {
			for range count {
				_, _ = server.Write([]byte{0})
				time.Sleep(50 * ms)
			}
		}()
		took := make([]time.Duration, count)
		for i := range took {
			if _, err := io.ReadFull(client, make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			took[i] = time.Since(start) - time.Duration(i)*50*ms
		}
		time.Sleep(time.Second) // for the writer to end
		if got := commonestDelay(took, 30*ms); got != 155*ms {
			t.Errorf("a lost write takes %v", got)
		}
	})
}
