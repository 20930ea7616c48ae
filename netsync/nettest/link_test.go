package nettest

import (
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/racetest"
)

const ms = time.Millisecond

func TestParseLink(t *testing.T) {
	for text, want := range map[string]Link{
		"LOSSY, loss = 2 %": {Latency: 30 * ms, Jitter: 2 * ms, Loss: 0.02},
		"latency=40ms,jitter=0.01s,loss=0.25,bandwidth=2Mbit/s,pause=1s": {Latency: 40 * ms, Jitter: 10 * ms, Loss: 0.25, Bandwidth: 2e6, Pause: time.Second},
	} {
		if got, err := ParseLink(text); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"dialup": "clean, wifi", "latency=40": "40ms", "lag=1s": "latency, jitter", "loss=1": "100%",
		"loss=nan": "loss", "jitter=-1ms": "jitter", "bandwidth=5": "at least", "wifi,mobile": "not a figure",
	} {
		if _, err := ParseLink(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", text, err, want)
		}
	}
}

func TestACapitalBInABandwidthMeansBytes(t *testing.T) {
	for bits, texts := range map[float64][]string{
		2e6:  {"2mbps", "2Mbps", "2Mbit", "2MBit/s", "2MBIT", "2MBPS", "2Mb/s", "2M", "2000000bps"},
		16e6: {"2MBps", "2MB/s", "2 MB", "2000kBps", "2000000Bps"},
	} {
		for _, text := range texts {
			if got, err := ParseLink("Bandwidth=" + text); got.Bandwidth != bits || err != nil {
				t.Errorf("%s is %v bit/s, want %v: %v", text, got.Bandwidth, bits, err)
			}
		}
	}
}

// arrivalTime sends a message that no other follows, and returns when it arrives.
func (d *direction) arrivalTime(sent time.Duration, size int) time.Duration {
	d.send(sent, size)
	d.take()
	return d.lastArrival
}

// transits sends a small message every 50 ms, and returns how long each took.
func transits(l Link, seed uint64, n int) []time.Duration { return transitsEvery(50*ms, l, seed, n) }

func transitsEvery(interval time.Duration, l Link, seed uint64, n int) []time.Duration {
	down, _ := l.directions(seed)
	took := make([]time.Duration, n)
	for i := range took {
		down.send(time.Duration(i)*interval, 100)
	}
	for i := range took {
		down.take()
		took[i] = down.lastArrival - time.Duration(i)*interval
	}
	return took
}

func TestALossStallsWhatFollows(t *testing.T) {
	took := transits(Link{Latency: 30 * ms, Loss: 0.01}, 1, 100_000)
	first := slices.Index(took, 155*ms) // an interval and 1.25 round trips late
	if want := []time.Duration{155 * ms, 105 * ms, 55 * ms, 30 * ms}; first < 0 || !slices.Equal(took[first:first+4], want) {
		t.Errorf("from the first loss, at %d, the transits are not %v", first, want)
	}
	if lost := len(slices.DeleteFunc(took, func(d time.Duration) bool { return d != 155*ms })); lost < 850 || lost > 1150 {
		t.Errorf("%d of 100000 were lost, want about 1000", lost)
	}
}

func TestJitterHasItsMeanAndFollowsTheSeed(t *testing.T) {
	link := Link{Latency: 20 * ms, Jitter: 5 * ms}
	took := transits(link, 7, 20_000)
	var sum time.Duration
	for _, d := range took {
		sum += d
	}
	if mean := sum.Seconds() / 20; math.Abs(mean-25) > 0.2 || slices.Min(took) < 20*ms {
		t.Errorf("the mean is %.2f ms and the least %v, want 25 and 20", mean, slices.Min(took))
	}
	if !slices.Equal(took, transits(link, 7, 20_000)) || slices.Equal(took, transits(link, 8, 20_000)) {
		t.Error("the transits do not follow from the seed")
	}
}

func TestPausesComeAboutEveryFiveSeconds(t *testing.T) {
	took, pauses := transits(Link{Pause: 200 * ms}, 1, 20_000), 0
	for i := 1; i < len(took); i++ {
		if took[i-1] == 0 && took[i] > 0 {
			pauses++
		}
	}
	if pauses < 175 || pauses > 210 || slices.Max(took) > 300*ms {
		t.Errorf("%d pauses in 1000 s, the longest %v", pauses, slices.Max(took))
	}
}

func TestBandwidthQueues(t *testing.T) {
	down, _ := Link{Bandwidth: 120_000}.directions(1) // ten full packets a second
	if a, b := down.arrivalTime(0, 3*1448), down.arrivalTime(ms, 1448); a != 300*ms || b != 400*ms {
		t.Errorf("three packets and one more arrive at %v and %v", a, b)
	}
}

func TestATraceGivesItsChancesAndRepeats(t *testing.T) {
	trace, err := ReadTrace(strings.NewReader("\uFEFFtime\r\n# a comment\r\n10\r\n\r\n\"10\"\r\n100\r\n40\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	down, up := Link{Trace: trace}.directions(1)
	down.traceStart = 0
	for i, c := range []struct {
		sent    time.Duration
		size    int
		arrival time.Duration
	}{{0, 1448, 10}, {0, 100, 10}, {1, 100, 10}, {2, 1448, 40}, {41, 1, 100}, {100, 1, 100}, {101, 3 * 1448, 140}, {1041, 1, 1100}} {
		if got := down.arrivalTime(c.sent*ms, c.size); got != c.arrival*ms {
			t.Errorf("message %d arrives at %v, want %v", i, got, c.arrival*ms)
		}
	}
	if got := up.arrivalTime(ms, 1); got != ms {
		t.Errorf("the way up took until %v", got)
	}
	for text, want := range map[string]string{"": "empty", "0\n": "empty", "1\n2\nx3\n": "line 3", "1\n-2\n": "line 2", "\x00\x01\x02\x03": "not a text file"} {
		if _, err := ReadTrace(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", text, err, want)
		}
	}
}

func TestAWrappedConnectionDelaysBothWaysAndDeliversBeforeItCloses(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		raw, server := net.Pipe()
		client, start := Link{Latency: 40 * ms}.wrap(raw, 1), time.Now()
		rest := make(chan []byte, 1)
		go func() {
			_, _ = io.CopyN(server, server, 4)
			all, _ := io.ReadAll(server)
			rest <- all
		}()
		_, _ = client.Write([]byte("ping"))
		echo := make([]byte, 4)
		if _, err := io.ReadFull(client, echo); err != nil || string(echo) != "ping" || time.Since(start) != 80*ms {
			t.Errorf("got %q, %v after %v", echo, err, time.Since(start))
		}
		_, _ = client.Write([]byte("bye"))
		client.Close()
		if got := <-rest; string(got) != "bye" {
			t.Errorf("the last words were %q", got)
		}
	})
}

func FuzzReadTrace(f *testing.F) {
	f.Add("0\n0\n3\n12\n")
	f.Fuzz(func(t *testing.T, text string) {
		if trace, err := ReadTrace(strings.NewReader(text)); err == nil && slices.Min(transits(Link{Trace: trace}, 1, 50)) < 0 {
			t.Error("a message arrived before it was sent")
		}
	})
}

func FuzzParseLink(f *testing.F) {
	f.Add("mobile,loss=0")
	f.Add("latency=40ms,jitter=10ms,loss=1%,bandwidth=2Mbit,pause=100ms")
	f.Fuzz(func(t *testing.T, text string) {
		link, err := ParseLink(text)
		if err != nil {
			return
		}
		down, _ := link.directions(1)
		if arrival := down.arrivalTime(time.Second, 1000); arrival < time.Second+link.Latency {
			t.Fatalf("over %+v a message sent at 1s arrives at %v", link, arrival)
		}
	})
}
