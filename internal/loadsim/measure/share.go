package measure

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// MaxShares bounds the processes that share one load.
const MaxShares = 256

// Share is what one of several processes adds to its JSON, so that their results can merge.
type Share struct {
	// Number counts from 1, up to Of.
	Number int `json:"number"`
	Of     int `json:"of"`
	// Began is when its time started to count, by its machine's clock.
	Began time.Time `json:"began"`
	Rules []Rule    `json:"rules"`
	Tally *Tally    `json:"tally"`
}

// Merge gives the result of a whole load, from that of each share. Its percentiles are of all the samples together.
func Merge(shares []*Result) (*Result, error) {
	shares = slices.SortedFunc(slices.Values(shares), func(a, b *Result) int { return cmp.Compare(a.Share.Number, b.Share.Number) })
	if err := checkComplete(shares); err != nil {
		return nil, err
	}
	start := slices.MinFunc(shares, func(a, b *Result) int { return a.Share.Began.Compare(b.Share.Began) }).Share.Began
	tally, clients := &Tally{}, 0
	// All ran together from lastStart to firstEnd.
	lastStart, firstEnd, lastEnd, clientSeconds := 0.0, shares[0].Share.Began.Sub(start).Seconds()+shares[0].Seconds, 0.0, 0.0
	for _, share := range shares {
		later := share.Share.Began.Sub(start)
		tally.Merge(share.Share.Tally, later)
		clients += share.Clients
		clientSeconds += float64(share.Clients) * share.Seconds
		end := later.Seconds() + share.Seconds
		lastStart, firstEnd, lastEnd = max(lastStart, later.Seconds()), min(firstEnd, end), max(lastEnd, end)
	}
	r := NewResult(tally, clients, Ratio(clientSeconds, float64(clients)).Value)
	for _, share := range shares {
		r.absorb(share)
	}
	r.Judge()
	if together := firstEnd - lastStart; together < lastEnd/2 {
		r.OK = false
		r.Note("The shares ran together for %.1f of %.1f s, so the server did not carry them all: start them at once, on machines whose clocks agree.", max(together, 0), lastEnd)
	}
	return r, nil
}

func checkComplete(shares []*Result) error {
	count := shares[0].Share.Of
	for n, share := range shares {
		switch s := share.Share; {
		case s.Of != count:
			return fmt.Errorf("there are shares of %d and of %d: merge those of one load", count, s.Of)
		case s.Number <= n:
			return fmt.Errorf("share %d/%d is given twice", s.Number, count)
		case s.Number > n+1:
			return fmt.Errorf("share %d/%d is missing", n+1, count)
		}
	}
	if len(shares) < count {
		return fmt.Errorf("share %d/%d is missing", len(shares)+1, count)
	}
	return nil
}

// absorb takes what a share has beside its tally. Where the shares' rules differ, the strictest holds.
func (r *Result) absorb(share *Result) {
	for _, rule := range share.Share.Rules {
		n := slices.IndexFunc(r.Rules, func(known Rule) bool { return known.Name == rule.Name })
		if n < 0 {
			r.Rules = append(r.Rules, rule)
		} else if rule.Unless == "" && (r.Rules[n].Unless != "" || rule.Limit.Value < r.Rules[n].Limit.Value) {
			r.Rules[n] = rule
		}
	}
	for _, note := range share.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	r.Entities = max(r.Entities, share.Entities)
	r.Interrupted, r.GeneratorLimited = r.Interrupted || share.Interrupted, r.GeneratorLimited || share.GeneratorLimited
	r.ServerCores = r.ServerCores.Max(share.ServerCores)
}
