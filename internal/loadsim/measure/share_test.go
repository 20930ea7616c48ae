package measure

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// share has ten clients for ten seconds, and has been through JSON.
func share(t *testing.T, number, of int, later time.Duration, latencies map[time.Duration]int) *Result {
	tally := &Tally{Counted: Counts{Down: 1000 * uint64(number)}}
	for latency, count := range latencies {
		for range count {
			tally.Latency.Record(time.Second, latency)
		}
	}
	tally.Picture.Moments = Moments{{Time: 1, Stall: float64(number), Cause: Link, Trail: &Trail{Drawn: []Step{{Time: 1}}}}}
	r := NewResult(tally, 10, 10)
	r.Share = &Share{Number: number, Of: of, Began: time.Unix(1e9, 0).Add(later), Tally: tally, Rules: []Rule{{Name: "latency_p99_ms", Limit: Of(float64(50 * number))}}}
	text, err := json.Marshal(r)
	read := &Result{}
	if err != nil || json.Unmarshal(text, read) != nil {
		t.Fatal(err, string(text))
	}
	return read
}

func TestSharesMergeByTheirSamplesAndNotByTheirPercentiles(t *testing.T) {
	const ms = time.Millisecond
	r, err := Merge([]*Result{share(t, 2, 2, 2*time.Second, map[time.Duration]int{900 * ms: 5}), share(t, 1, 2, 0, map[time.Duration]int{10 * ms: 900, 40 * ms: 95})})
	if err != nil {
		t.Fatal(err)
	}
	if !r.OK || r.Checks[0].Limit != 50 || r.Clients != 20 || math.Abs(r.LatencyP99.Value-40) > 0.1 || math.Abs(r.LatencyMax.Value-900) > 1 || r.BytesDown != Of(15) {
		t.Errorf("%+v", r)
	}
	if first := r.Tally.Picture.Moments[0]; first.Time != 3 || first.Trail.Drawn[0].Time != 3 {
		t.Errorf("the later share's moment is %+v", first)
	}
}

func TestSharesThatDidNotRunTogetherFail(t *testing.T) {
	quick := map[time.Duration]int{0: 1}
	r, err := Merge([]*Result{share(t, 1, 2, 0, quick), share(t, 2, 2, 8*time.Second, quick)})
	if err != nil || r.OK || !strings.Contains(strings.Join(r.Notes, ""), "together for 2.0 of 18.0 s") {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestOnlyAWholeLoadMerges(t *testing.T) {
	for want, numbers := range map[string][][2]int{
		"share 2/3 is missing": {{1, 3}, {3, 3}}, "share 2/2 is missing": {{1, 2}}, "share 1/2 is given twice": {{1, 2}, {1, 2}}, "shares of 2 and of 3": {{1, 2}, {2, 3}},
	} {
		var shares []*Result
		for _, n := range numbers {
			shares = append(shares, share(t, n[0], n[1], 0, nil))
		}
		if _, err := Merge(shares); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAStallOfTheServerThatEachShareSawIsListedOnce(t *testing.T) {
	first, second := share(t, 1, 2, 0, nil), share(t, 2, 2, time.Second, nil)
	first.Share.Tally.Picture.Moments = Moments{{Time: 3, Stall: 610, Error: 1, Cause: Server}, {Time: 7, Stall: 200, Cause: Server}}
	second.Share.Tally.Picture.Moments = Moments{{Time: 2.25, Stall: 600, Error: 2, Cause: Server}, {Time: 6, Stall: 100, Cause: Link}}
	r, err := Merge([]*Result{first, second})
	want := Moments{{Time: 3.25, Stall: 610, Error: 2, Cause: Server}, {Time: 7, Stall: 200, Cause: Server}, {Time: 7, Stall: 100, Cause: Link}}
	if err != nil || !slices.Equal(r.Moments, want) {
		t.Errorf("%+v, %v", r.Moments, err)
	}
}

func TestARuleThatOnlyOneShareSkipsStillHolds(t *testing.T) {
	for skipping := range 2 {
		slow := map[time.Duration]int{time.Second: 1}
		shares := []*Result{share(t, 1, 2, 0, slow), share(t, 2, 2, 0, slow)}
		shares[skipping].Share.Rules = []Rule{NewRule("latency_p99_ms", "max-latency", nil)}
		r, err := Merge(shares)
		if err != nil || r.OK || !slices.Equal(r.Failures(), []string{"latency_p99_ms"}) {
			t.Errorf("with no limit in share %d: %+v, %v", skipping+1, r, err)
		}
	}
}
