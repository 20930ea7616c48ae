package motion

import (
	"fmt"
	"math"
	"strconv"
)

// Rounding is coarse if its step is over either of these shares.
const (
	coarseOfExtent = 0.02 // of the largest track's extent
	coarseOfStride = 0.1  // of the way that entities usually go in a second
)

// finestPrecision is the least that a run accepts.
const finestPrecision = 1e-6

// PrecisionWarning returns a warning if positions that are rounded to a step of
// precision lose the shape of the paths, and else "". A run cannot show that by
// its errors, which are small in the file's units however large those are.
func (m *Motion) PrecisionWarning(precision float64) string {
	extent, stride := m.size()
	if extent == 0 {
		return ""
	}
	limit := coarseOfExtent * extent
	beside := fmt.Sprintf("a path that is %.3g across", extent)
	if stride > 0 {
		limit = min(limit, coarseOfStride*stride)
		beside += fmt.Sprintf(" and moves about %.3g at a time", stride)
	}
	if precision <= limit {
		return ""
	}
	remedy := "write the positions in a smaller unit"
	if fine := math.Pow10(int(math.Floor(math.Log10(limit)))); fine >= finestPrecision {
		remedy = "give --precision " + strconv.FormatFloat(fine, 'f', -1, 64) + " or less"
	}
	if m.mayBeDegrees() {
		remedy += ", or if x and y are degrees name them with --columns lon=COLUMN,lat=COLUMN"
	}
	return fmt.Sprintf("a precision of %v is coarse beside %s, so rounding hides its shape: %s", precision, beside, remedy)
}

// size returns the extent of the largest track, and how far entities usually go
// in a second, or between samples that are further apart. Each stretch counts by
// its length, so rests do not.
func (m *Motion) size() (extent, stride float64) {
	var lengths, squares float64
	for i := range m.Tracks {
		t := &m.Tracks[i]
		extent = max(extent, t.extent())
		from := t.Samples[0]
		for _, s := range t.Samples[1:] {
			if t.Leg(s.Time) != t.Leg(from.Time) {
				from = s
			} else if s.Time-from.Time >= 1 {
				length := s.Position.Sub(from.Position).Len()
				lengths, squares, from = lengths+length, squares+length*length, s
			}
		}
	}
	if lengths == 0 {
		return extent, 0
	}
	return extent, squares / lengths
}

// mayBeDegrees reports positions that could be a small part of the globe.
func (m *Motion) mayBeDegrees() bool {
	low, high := m.Bounds()
	far := max(-low[0], -low[1], high[0], high[1])
	return !m.fromDegrees && far <= 360 && high.Sub(low).Vec2().Len() < far/10
}
