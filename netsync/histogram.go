package netsync

import (
	"iter"
	"slices"
	"time"
)

// bucketBounds has six bounds to a power of ten.
var bucketBounds = func() (bounds [29]time.Duration) {
	copy(bounds[:], []time.Duration{100e3, 150e3, 200e3, 300e3, 500e3, 700e3})
	for i := 6; i < len(bounds); i++ {
		bounds[i] = 10 * bounds[i-6]
	}
	return bounds
}()

// Histogram counts lengths of time in buckets from 100 µs to 5 s.
type Histogram struct {
	// Count is how many there were, with those beyond the last bucket, and Sum their total.
	Count uint64
	Sum   time.Duration

	buckets [len(bucketBounds)]uint64
}

// Buckets yields each bucket's upper bound, from the least, and how many were at or
// below it.
func (h Histogram) Buckets() iter.Seq2[time.Duration, uint64] {
	return func(yield func(time.Duration, uint64) bool) {
		var total uint64
		for i, count := range h.buckets {
			total += count
			if !yield(bucketBounds[i], total) {
				return
			}
		}
	}
}

func (h *Histogram) observe(d time.Duration) {
	h.Count++
	h.Sum += d
	if i, _ := slices.BinarySearch(bucketBounds[:], d); i < len(h.buckets) {
		h.buckets[i]++
	}
}
