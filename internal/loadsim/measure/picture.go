package measure

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// maxGaps bounds the gaps that a picture lists.
const maxGaps = 256

// Picture is what an observer found in its frames.
type Picture struct {
	Sightings Sightings `json:"sightings"`
	// Delay is summed over the Frames, in milliseconds, and so is InSight.
	Frames  uint64  `json:"frames"`
	Delay   float64 `json:"delay"`
	InSight uint64  `json:"in_sight"`
	// Depth sums the waypoints that waited ahead of each of the Moving samples.
	Depth  uint64 `json:"depth"`
	Moving uint64 `json:"moving"`

	Crossings int `json:"crossings"`
	Teleports int `json:"teleports"`

	// Errors is in units, Starved in percent, and Delays in milliseconds. Shortfalls is the depth
	// negated, so that its peaks are where the buffer ran lowest.
	Errors     Peaks `json:"errors"`
	Starved    Peaks `json:"starved"`
	Delays     Peaks `json:"delays"`
	Shortfalls Peaks `json:"shortfalls"`
	// Gaps are the longest stretches with no frames, in order.
	Gaps    []Span  `json:"gaps"`
	Moments Moments `json:"moments"`
}

// Span is in seconds from the start.
type Span struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// AddGap lists a gap that is later than the others. If there are too many, the shortest goes.
func (p *Picture) AddGap(gap Span) {
	p.Gaps = append(p.Gaps, gap)
	if len(p.Gaps) > maxGaps {
		shortest := slices.MinFunc(p.Gaps, func(a, b Span) int { return cmp.Compare(a.To-a.From, b.To-b.From) })
		p.Gaps = slices.DeleteFunc(p.Gaps, func(gap Span) bool { return gap == shortest })
	}
}

// merge keeps the gaps of one observer alone. Of two, one drew where the other did not.
func (p *Picture) merge(other *Picture, later time.Duration) {
	if p.Frames == 0 && later == 0 {
		p.Gaps = other.Gaps
	} else if other.Frames > 0 {
		p.Gaps = nil
	}
	p.Sightings.merge(other.Sightings)
	p.Frames += other.Frames
	p.Delay += other.Delay
	p.InSight += other.InSight
	p.Depth += other.Depth
	p.Moving += other.Moving
	p.Crossings += other.Crossings
	p.Teleports += other.Teleports
	p.Errors.merge(&other.Errors, later)
	p.Starved.merge(&other.Starved, later)
	p.Delays.merge(&other.Delays, later)
	p.Shortfalls.merge(&other.Shortfalls, later)
	for _, m := range other.Moments {
		p.Moments = p.Moments.withShared(m.delayed(later.Seconds()))
	}
}

func (m Moment) delayed(seconds float64) Moment {
	delay := func(steps []Step) (delayed []Step) {
		for _, step := range steps {
			step.Time += seconds
			delayed = append(delayed, step)
		}
		return delayed
	}
	m.Time += seconds
	if t := m.Trail; t != nil {
		m.Trail = &Trail{delay(t.True), delay(t.Received), delay(t.Drawn)}
	}
	return m
}

// Sightings sums up samples. A sample is one entity in one frame.
type Sightings struct {
	Samples uint64 `json:"samples"`
	Starved uint64 `json:"starved"`
	// The rest is of the samples that have been Compared with a true place.
	Compared    uint64  `json:"compared"`
	Glitches    uint64  `json:"glitches"`
	Squares     float64 `json:"squares"`
	Worst       Figure  `json:"worst"`
	WorstSteady Figure  `json:"worst_steady"`
	WorstAngle  Figure  `json:"worst_angle"`
}

func (s *Sightings) merge(other Sightings) {
	s.Samples += other.Samples
	s.Starved += other.Starved
	s.Compared += other.Compared
	s.Glitches += other.Glitches
	s.Squares += other.Squares
	s.Worst, s.WorstSteady, s.WorstAngle = s.Worst.Max(other.Worst), s.WorstSteady.Max(other.WorstSteady), s.WorstAngle.Max(other.WorstAngle)
}

// Accuracy compares what the observer drew with the true paths at the same render tick.
type Accuracy struct {
	Samples  uint64 `json:"samples"`
	ErrorRMS Figure `json:"error_rms"`
	ErrorMax Figure `json:"error_max"`
	// The steady figures leave out samples that were starved, being corrected
	// or skipped by the server, so they show the product's error and not the link's.
	SteadyErrorMax Figure `json:"steady_error_max"`
	SteadyAngleMax Figure `json:"steady_angle_max"`
	StarvedPercent Figure `json:"starved_percent"`
	GlitchPercent  Figure `json:"glitch_percent"`
}

// Accuracy works out the figures.
func (s *Sightings) Accuracy() Accuracy {
	rms := Ratio(s.Squares, float64(s.Compared))
	rms.Value = math.Sqrt(max(rms.Value, 0))
	return Accuracy{
		Samples: s.Samples, ErrorRMS: rms, ErrorMax: s.Worst, SteadyErrorMax: s.WorstSteady, SteadyAngleMax: s.WorstAngle,
		StarvedPercent: Ratio(s.Starved, s.Samples).Times(100), GlitchPercent: Ratio(s.Glitches, s.Compared).Times(100),
	}
}
