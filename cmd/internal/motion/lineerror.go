package motion

import "math"

// LineError returns the most by which straight lines between updates, sent an
// interval of seconds apart, can miss the paths, which turn back at the file's
// ends. A teleport's own length is no error, since no line is drawn across it.
func (m *Motion) LineError(interval float64) float64 {
	mirror := func(t float64) float64 { return m.Seconds - math.Abs(m.Seconds-math.Abs(t)) }
	worst := 0.0
	for i := range m.Tracks {
		t := &m.Tracks[i]
		for _, s := range t.Samples {
			// A kink between two updates can cost twice what it does in the middle.
			before, after := mirror(s.Time-interval/2), mirror(s.Time+interval/2)
			if leg := t.Leg(s.Time); t.Leg(before) == leg && t.Leg(after) == leg {
				middle := t.At(before).Position.Add(t.At(after).Position).Mul(0.5)
				worst = max(worst, 2*middle.Sub(s.Position).Len())
			}
		}
		worst = max(worst, t.wayBesideTeleports(interval))
	}
	return worst
}

// wayBesideTeleports returns the furthest that the entity goes in the interval
// before or after a teleport. A client draws it standing for that long.
func (t *Track) wayBesideTeleports(interval float64) (furthest float64) {
	for _, arrival := range t.Teleports {
		for _, span := range [][2]float64{{math.Nextafter(arrival, 0), arrival - interval}, {arrival, arrival + interval}} {
			if t.Leg(span[0]) == t.Leg(span[1]) {
				furthest = max(furthest, t.At(span[0]).Position.Sub(t.At(span[1]).Position).Len())
			}
		}
	}
	return furthest
}
