package nettest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/driftless/driftless/internal/textfile"
)

// Trace is the recorded capacity of a link. It repeats when it runs out.
type Trace struct {
	// opportunities are the times at which one packet may cross, in order.
	opportunities []time.Duration
}

const (
	maxTraceLine   = 4096
	maxTraceLines  = 20_000_000
	maxTraceLength = 24 * time.Hour
)

// ReadTrace reads a trace in Mahimahi's format: on each line, the millisecond
// at which one packet of 1,500 bytes may cross. Blank lines, lines that start
// with #, and a title on the first line are passed over.
func ReadTrace(r io.Reader) (*Trace, error) {
	if r == nil {
		return nil, errors.New("the trace's reader is nil: pass an open file")
	}
	lines := textfile.NewReader(r, maxTraceLine)
	var opportunities []time.Duration
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			opportunities, err = appendOpportunity(opportunities, line, lines.Number())
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", max(lines.Number(), 1), err)
		}
	}
	slices.Sort(opportunities)
	if len(opportunities) == 0 || opportunities[len(opportunities)-1] == 0 {
		return nil, errors.New("the trace is empty: it needs a time later than 0 ms")
	}
	return &Trace{opportunities}, nil
}

func appendOpportunity(opportunities []time.Duration, line []byte, number int) ([]time.Duration, error) {
	if number > maxTraceLines {
		return nil, fmt.Errorf("a trace has at most %d lines", maxTraceLines)
	}
	line = bytes.Trim(line, " \t\",;")
	if len(line) == 0 || line[0] == '#' || number == 1 && !bytes.ContainsAny(line, "0123456789") {
		return opportunities, nil
	}
	ms, err := strconv.ParseFloat(string(line), 64)
	if err != nil || !(ms >= 0 && ms <= float64(maxTraceLength.Milliseconds())) {
		return nil, fmt.Errorf("%.40q is not a time from 0 to %d ms: a Mahimahi trace has one on each line", line, maxTraceLength.Milliseconds())
	}
	return append(opportunities, time.Duration(ms*float64(time.Millisecond))), nil
}

func (t *Trace) length() time.Duration { return t.opportunities[len(t.opportunities)-1] }

// at returns the time of an opportunity. Their numbers run on as the trace repeats.
func (t *Trace) at(opportunity int) time.Duration {
	return time.Duration(opportunity/len(t.opportunities))*t.length() + t.opportunities[opportunity%len(t.opportunities)]
}

// firstFrom returns the first opportunity at or after a time.
func (t *Trace) firstFrom(from time.Duration) int {
	laps := max(from-1, 0) / t.length()
	i, _ := slices.BinarySearch(t.opportunities, from-laps*t.length())
	return int(laps)*len(t.opportunities) + i
}
