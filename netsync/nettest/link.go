package nettest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Link describes a connection between a client and a server. Its figures hold
// for each direction by itself. The zero value delivers at once.
type Link struct {
	// Latency is the least time that a message takes, one way.
	Latency time.Duration
	// Jitter is the mean of a random extra delay. It is distributed
	// exponentially, as the wait in a queue is: mostly short, sometimes long.
	Jitter time.Duration
	// Loss is the share of packets that are lost, from 0 to 0.5. A lost packet holds
	// up all later ones until it is repaired. As in Linux, it comes 1.25 round trips
	// after the next packet that gets through, or at the latest 200 ms and a round
	// trip late. A repair that is lost too waits for that timeout.
	Loss float64
	// Bandwidth is in bits a second. Zero is unlimited.
	Bandwidth float64
	// Pause is the mean length of a stall that comes about every five seconds,
	// as when a radio scans for other stations.
	Pause time.Duration
	// Trace limits the traffic from the server to the client to a recorded capacity.
	Trace *Trace
	// Burst is the mean number of packets that are lost in a row, up to 100. With 0, each is lost by itself.
	Burst float64

	// Datagrams has a harness's client and server use datagrams too, as package webtransport does. They
	// meet all of the above, but one that is lost holds up no other.
	Datagrams bool
	// Reorder is the share of datagrams that are held back for up to 30 ms, and Repeat the share that come twice. Each is from 0 to 0.5.
	Reorder, Repeat float64
}

const (
	maxLinkDelay = 10 * time.Second
	maxLoss      = 0.5
	minBandwidth = 1000
	maxBurst     = 100
)

// ErrUnknownLink is the cause when a link's name is none of the known ones.
var ErrUnknownLink = errors.New("the names are clean, wifi, mobile and lossy")

func namedLink(name string) (Link, error) {
	const ms = time.Millisecond
	switch name {
	case "clean":
		return Link{Latency: 30 * ms, Jitter: ms / 2}, nil
	case "wifi":
		return Link{Latency: 20 * ms, Jitter: 7 * ms, Pause: 75 * ms}, nil
	case "mobile":
		return Link{Latency: 45 * ms, Jitter: 15 * ms, Pause: 150 * ms, Loss: 0.002, Bandwidth: 4e6}, nil
	case "lossy":
		return Link{Latency: 30 * ms, Jitter: 2 * ms, Loss: 0.01}, nil
	}
	return Link{}, fmt.Errorf("no link is called %q: %w", name, ErrUnknownLink)
}

// ParseLink reads a name, some figures, or a name and the figures that differ:
//
//	wifi
//	latency=40ms,jitter=10ms,loss=1%,bandwidth=2Mbit,pause=100ms
//	mobile,loss=0
//	lossy,burst=3,reorder=1%,repeat=1%
//
// The names are clean, wifi, mobile and lossy. Case matters only in a bandwidth: 2Mbit and 2Mbps are
// bits a second, and 2MB/s and 2MBps are bytes.
func ParseLink(text string) (Link, error) {
	var l Link
	for i, part := range strings.Split(text, ",") {
		key, value, isFigure := strings.Cut(part, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		value = strings.ReplaceAll(value, " ", "")
		var err error
		switch {
		case isFigure:
			err = l.set(key, value)
		case i == 0:
			l, err = namedLink(key)
		default:
			err = fmt.Errorf("%q in a link is not a figure such as latency=40ms", part)
		}
		if err != nil {
			return Link{}, err
		}
	}
	return l, l.Validate()
}

func (l *Link) set(key, written string) (err error) {
	value, example := strings.ToLower(written), "40ms"
	switch key {
	case "latency":
		l.Latency, err = time.ParseDuration(value)
	case "jitter":
		l.Jitter, err = time.ParseDuration(value)
	case "pause":
		l.Pause, err = time.ParseDuration(value)
	case "loss", "reorder", "repeat":
		example = "1% or 0.01"
		share := map[string]*float64{"loss": &l.Loss, "reorder": &l.Reorder, "repeat": &l.Repeat}[key]
		*share, err = parseScaled(value, map[string]float64{"%": 0.01})
	case "burst":
		example = "3"
		l.Burst, err = strconv.ParseFloat(value, 64)
	case "bandwidth":
		example = "500kbit or 2Mbit"
		l.Bandwidth, err = parseBandwidth(written)
	default:
		return fmt.Errorf("a link has no %q: its figures are latency, jitter, loss, bandwidth, pause, burst, reorder and repeat", key)
	}
	if err != nil {
		return fmt.Errorf("the link's %s is %q: write it as %s", key, written, example)
	}
	return nil
}

// parseBandwidth returns bits a second. A capital B means bytes, unless it starts "bit", or "BPS", which is all in capitals.
func parseBandwidth(text string) (float64, error) {
	number := strings.ToLower(text)
	inBytes := strings.Contains(text, "B") && !strings.Contains(number, "bit") && !strings.Contains(text, "BPS")
	for _, unit := range []string{"/s", "bit", "bps", "b"} {
		number = strings.TrimSuffix(number, unit)
	}
	rate, err := parseScaled(number, map[string]float64{"k": 1e3, "m": 1e6, "g": 1e9})
	if inBytes {
		rate *= 8
	}
	return rate, err
}

func parseScaled(text string, scales map[string]float64) (float64, error) {
	for suffix, scale := range scales {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			v, err := strconv.ParseFloat(number, 64)
			return v * scale, err
		}
	}
	return strconv.ParseFloat(text, 64)
}

// Validate returns an error that names the first figure out of range.
func (l Link) Validate() error {
	delays := []time.Duration{l.Latency, l.Jitter, l.Pause}
	if i := slices.IndexFunc(delays, func(d time.Duration) bool { return d < 0 || d > maxLinkDelay }); i >= 0 {
		return fmt.Errorf("the link's %s is %v: it must be from 0 to %v", []string{"latency", "jitter", "pause"}[i], delays[i], maxLinkDelay)
	}
	shares := []float64{l.Loss, l.Reorder, l.Repeat}
	if i := slices.IndexFunc(shares, func(share float64) bool { return !(share >= 0 && share <= maxLoss) }); i >= 0 {
		return fmt.Errorf("the link's %s is %v%%: it must be from 0 to %v%%", []string{"loss", "reorder", "repeat"}[i], 100*shares[i], 100*maxLoss)
	}
	if l.Burst != 0 && !(l.Burst >= 1 && l.Burst <= maxBurst) {
		return fmt.Errorf("the link's burst is %v: it must be 0, or from 1 to %d", l.Burst, maxBurst)
	}
	if l.Trace != nil && len(l.Trace.opportunities) == 0 {
		return errors.New("the link's trace is empty: get one from ReadTrace, or leave it nil")
	}
	if l.Bandwidth != 0 && !(l.Bandwidth >= minBandwidth) {
		return fmt.Errorf("the link's bandwidth is %v bit/s: it must be 0, for no limit, or at least %v", l.Bandwidth, minBandwidth)
	}
	return nil
}
